// ONNX Runtime's side of a race of models.
import type { HostTensor } from '@tsdnn/core';
import { InferenceSession, Tensor } from 'onnxruntime-node';
import type { InputInfo } from '../model-inputs.js';
import type { Settings } from '../settings.js';
import type { Server } from '../side.js';
import { modelServer, type Tensors } from './model-server.js';

const DATA_TYPES: Readonly<Partial<Record<Tensor.Type, string>>> = {
  float32: 'f32',
  int32: 's32',
  int64: 's64',
  uint8: 'u8',
  bool: 'boolean',
};

/** Its level for errors. Warnings about a model's tidiness would break up the table. */
const LOG_LEVEL = 3;

export function onnxRuntimeServer({ threads, provider = 'cpu' }: Settings): Server {
  return modelServer(async (path) => {
    const session = await InferenceSession.create(path, {
      executionProviders: [provider],
      intraOpNumThreads: threads,
      logSeverityLevel: LOG_LEVEL,
    });
    const metadata = session.inputMetadata.filter((input) => input.isTensor);

    function bind(inputs: Tensors): () => Promise<Tensors> {
      const feeds = Object.fromEntries(
        metadata.map(({ name, type }) => [name, new Tensor(type, inputs[name].data as never, inputs[name].shape)]),
      );
      return async () => {
        const outputs = Object.entries(await session.run(feeds));
        return Object.fromEntries(outputs.map(([name, { dims, data }]) => [name, { shape: dims, data } as HostTensor]));
      };
    }
    const inputs = metadata.map(
      ({ name, type, shape }): InputInfo => ({ name, dtype: DATA_TYPES[type] ?? type, shape }),
    );
    return { inputs, bind };
  });
}

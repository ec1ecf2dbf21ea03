// ONNX Runtime's side of a race of models.
import { existsSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import type { HostTensor } from '@tsdnn/core';
import type * as OnnxRuntime from 'onnxruntime-node';
import type { InputInfo } from '../model-inputs.js';
import { onnxRuntimePackage, type Settings } from '../settings.js';
import type { Server } from '../side.js';
import { modelServer, type Tensors } from './model-server.js';

const DATA_TYPES: Readonly<Partial<Record<OnnxRuntime.Tensor.Type, string>>> = {
  float32: 'f32',
  int32: 's32',
  int64: 's64',
  uint8: 'u8',
  bool: 'boolean',
};

/** Its level for errors. Warnings about a model's tidiness would break up the table. */
const LOG_LEVEL = 3;

/** onnxruntime-web reads no files beside a model, so it is handed those that exporters write. */
function externalDataOf(path: string): OnnxRuntime.InferenceSession.SessionOptions {
  const files = [`${path}.data`, path.replace(/(\.onnx)?$/, '.data')].filter((file) => existsSync(file));
  return { externalData: files.map((file) => ({ path: basename(file), data: readFileSync(file) })) };
}

export async function onnxRuntimeServer(settings: Settings): Promise<Server> {
  const { threads, provider = 'cpu' } = settings;
  const { env, InferenceSession, Tensor }: typeof OnnxRuntime = await import(onnxRuntimePackage(settings));
  env.wasm.numThreads = threads;
  return modelServer(async (path) => {
    const session = await InferenceSession.create(path, {
      executionProviders: [provider],
      intraOpNumThreads: threads,
      logSeverityLevel: LOG_LEVEL,
      ...(provider === 'wasm' && externalDataOf(path)),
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

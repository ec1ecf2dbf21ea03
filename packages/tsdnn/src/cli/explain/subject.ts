// What is explained, with the inputs to run it on; and an ONNX model as such a subject.
import type { DataType, Engine, Shape } from '@tsdnn/core';
import type { KernelInfo } from '@tsdnn/graph';
import { loadModelFor, type ModelOptions } from '../commands/model-options.js';
import { gatherInputs, type Input, tensorsOf } from '../tensors/inputs.js';

export interface Port {
  readonly name: string;
  readonly dtype: DataType;
  readonly shape: Shape;
}

export interface Subject extends Disposable {
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
  readonly kernels: readonly KernelInfo[];
  /** It has run before, so this compiles and packs nothing. */
  run(): PromiseLike<unknown>;
}

export function portOfInput({ name, tensor: { dtype, shape } }: Input): Port {
  return { name, dtype, shape };
}

export async function openModel(engine: Engine, source: string, options: ModelOptions): Promise<Subject> {
  const model = await loadModelFor(source, engine, options);
  try {
    const inputs = await gatherInputs(model.inputs, options);
    const tensors = tensorsOf(inputs);
    const results = await model.run(tensors);
    return {
      inputs: inputs.map(portOfInput),
      outputs: Object.entries(results).map(([name, { dtype, shape }]) => ({ name, dtype, shape })),
      kernels: await model.kernels(tensors),
      run: () => model.run(tensors),
      [Symbol.dispose]: () => model.dispose(),
    };
  } catch (error) {
    model.dispose();
    throw error;
  }
}

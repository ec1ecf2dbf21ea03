// Loads ONNX models, on an engine of their own if the caller has none.
import { checkObject, type Engine } from '@tsdnn/core';
import type * as onnx from '@tsdnn/onnx';
import { openEngine } from './engines.js';

type LoadArguments = Parameters<typeof onnx.loadOnnx>;

export interface LoadOnnxOptions extends Omit<LoadArguments[1], 'engine'> {
  /** Default: `auto`, opened for this model and disposed with it. */
  readonly engine?: Engine;
}

/** `source` is a path, a URL or the model's bytes. */
export async function loadOnnx(source: LoadArguments[0], options: LoadOnnxOptions = {}): Promise<onnx.Model> {
  const { loadOnnx: load } = await import('@tsdnn/onnx');
  const { engine = await openEngine() } = checkObject('options', options);
  return load(source, { ...options, engine });
}

// The entry point for Node.
import type { Model, ModelSource } from '@tsdnn/onnx';
import { openEngine } from './engines.js';
import { type LoadOnnxOptions, loadModel } from './onnx.js';

export * from './api.js';
export { listDevices, openEngine } from './engines.js';

/** `source` is a path, a URL or the model's bytes. */
export function loadOnnx(source: ModelSource, options?: LoadOnnxOptions): Promise<Model> {
  return loadModel(openEngine, source, options);
}

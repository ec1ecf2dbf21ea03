// The entry point for browsers and their workers, which bundlers find by the export condition `browser`.
import { checkInteger, type DeviceInfo, type Engine } from '@tsdnn/core';
import type { Model, ModelSource } from '@tsdnn/onnx';
import { type LoadOnnxOptions, loadModel } from './onnx.js';
import { listDevicesOf, openEngineOf, type Platform } from './platform.js';
import { type EngineOptions, WASM, WEBGPU } from './portable-adapters.js';

export * from './api.js';

const BROWSER: Platform = {
  adapters: [WASM, WEBGPU],
  nodeOnlyNames: ['cpu', 'cuda', 'ocl', 'ze', 'sycl', 'sycl:cuda', 'sycl:ocl', 'sycl:ze'],
  checkValues: ({ threads = 1 }) => checkInteger('threads', threads, 1),
};

/** Every device that can be opened. */
export function listDevices(): Promise<DeviceInfo[]> {
  return listDevicesOf(BROWSER);
}

/** Opens `auto`, `wasm` or `webgpu`, each with an optional `:INDEX`. `auto` takes a real GPU, or else `wasm`. */
export function openEngine(name?: string, options?: EngineOptions): Promise<Engine> {
  return openEngineOf(BROWSER, name, options);
}

/** `source` is a URL, which may be relative to the page, or the model's bytes. */
export async function loadOnnx(source: ModelSource, options?: LoadOnnxOptions): Promise<Model> {
  // A request resolves its address as `fetch` would.
  return loadModel(openEngine, typeof source === 'string' ? new Request(source).url : source, options);
}

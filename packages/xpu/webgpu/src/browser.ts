// The entry point for browsers, which bundlers find by the export condition `browser`.
/// <reference types="@webgpu/types" />
export { listWebGpuDevices, openWebGpuEngine, type WebGpuEngineOptions } from './engine.js';
export { borrowGpuBuffer, gpuBufferOf } from './interop.js';

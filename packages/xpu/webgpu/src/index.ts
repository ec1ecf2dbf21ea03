/// <reference types="@webgpu/types" />
export { listWebGpuDevices, openWebGpuEngine, type WebGpuEngineOptions } from './engine.js';
export { borrowGpuBuffer, gpuBufferOf } from './interop.js';

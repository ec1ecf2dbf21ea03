/// <reference types="@webgpu/types" preserve="true" />
export { listWebGpuDevices, openWebGpuEngine, type WebGpuEngineOptions } from './engine.js';
export { borrowGpuBuffer, gpuBufferOf } from './interop.js';

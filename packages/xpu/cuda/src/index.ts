// The entry point: the adapter for NVIDIA's driver.
export type { CudaArchitecture } from './devices.js';
export { type CudaEngineOptions, listCudaDevices, openCudaEngine } from './engine.js';

export type { CudaArchitecture } from './devices.js';
export { type CudaEngineOptions, listCudaDevices, openCudaEngine } from './engine.js';

export { type CudaEngineOptions, listCudaDevices, openCudaEngine } from './engine.js';

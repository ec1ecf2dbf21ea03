// The entry point: the OpenCL adapter.
export type { OclMemory } from './addon.js';
export { listOclDevices, listOclMemories, type OclCode, type OclEngineOptions, openOclEngine } from './engine.js';

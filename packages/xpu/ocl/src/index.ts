export type { OclMemory } from './addon.js';
export { listOclDevices, listOclMemories, type OclEngineOptions, openOclEngine } from './engine.js';

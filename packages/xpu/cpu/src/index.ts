// The entry point: the adapter for x64 processors.
export { listCpuDevices, openCpuEngine } from './engine.js';
export type { CpuEngineOptions, CpuIsa, GuardPages } from './settings.js';
export { readSettings as readCpuSettings } from './settings.js';

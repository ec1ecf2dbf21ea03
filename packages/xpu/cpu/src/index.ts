export { listCpuDevices, openCpuEngine } from './engine.js';
export type { CpuEngineOptions, CpuIsa, GuardPages } from './settings.js';
export { readSettings as readCpuSettings } from './settings.js';

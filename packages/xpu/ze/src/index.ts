// The entry point: the Level Zero adapter.
export { listZeDevices, openZeEngine, type ZeEngineOptions } from './engine.js';

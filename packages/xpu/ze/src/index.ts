export { listZeDevices, openZeEngine, type ZeEngineOptions } from './engine.js';

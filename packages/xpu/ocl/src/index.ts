export { listOclDevices, type OclEngineOptions, openOclEngine } from './engine.js';

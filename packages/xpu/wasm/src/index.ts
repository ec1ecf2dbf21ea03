// The entry point: the WebAssembly adapter.
export { listWasmDevices, openWasmEngine } from './engine.js';
export type { WasmEngineOptions } from './settings.js';

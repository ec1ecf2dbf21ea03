// The entry point: SYCL's model over the native adapters.
export { type BackendName, backends, type NativeHandles } from './backends.js';
export { type BufferOptions, type HostAccessor, SyclBuffer } from './buffer.js';
export { Context } from './context.js';
export {
  cpuSelector,
  type Device,
  type DeviceSelector,
  defaultSelector,
  getDevices,
  getPlatforms,
  gpuSelector,
  type Platform,
  selectDevice,
} from './devices.js';
export { listSyclDevices, openSyclEngine, type SyclEngine, type SyclEngineOptions } from './engine.js';
export type { Accessor, Command, Handler, Pointer } from './handler.js';
export type { AccessMode } from './hazards.js';
export * from './queue.js';

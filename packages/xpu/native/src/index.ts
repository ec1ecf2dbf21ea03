// The entry point: what the adapters with an addon share.
export * from './addon.js';
export * from './backend.js';
export type { NativeDevice } from './device.js';
export * from './driver.js';

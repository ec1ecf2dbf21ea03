export * from './addon.js';
export * from './backend.js';
export type { NativeDevice } from './device.js';

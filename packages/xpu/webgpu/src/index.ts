// The entry point for Node.
export * from './browser.js';
export { listWebGpuDevices, openWebGpuEngine } from './node.js';

// The entry point for Node. Every program that uses tsdnn imports it, so the engine comes only when it is asked for.
/// <reference types="@webgpu/types" />
import type { DeviceInfo, Engine } from '@tsdnn/core';
import type { WebGpuEngineOptions } from './engine.js';

export { borrowGpuBuffer, gpuBufferOf } from './interop.js';
export type { WebGpuEngineOptions };

/** The faster GPU first. The list is empty if there is no WebGPU, or it has no adapter. */
export async function listWebGpuDevices(): Promise<DeviceInfo[]> {
  return (await import('./node.js')).listWebGpuDevices();
}

export async function openWebGpuEngine(options?: WebGpuEngineOptions): Promise<Engine> {
  return (await import('./node.js')).openWebGpuEngine(options);
}

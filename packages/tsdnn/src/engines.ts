// Lists devices, and opens engines by name, in Node.
import type { DeviceInfo, Engine } from '@tsdnn/core';
import { readCpuSettings } from '@tsdnn/cpu';
import { ADAPTERS } from './adapters.js';
import { listDevicesOf, openEngineOf, type Platform } from './platform.js';
import type { EngineOptions } from './portable-adapters.js';

const NODE: Platform = { adapters: ADAPTERS, nodeOnlyNames: [], checkValues: readCpuSettings };

/** Every device that can be opened. An adapter whose addon or driver is missing adds none. */
export function listDevices(): Promise<DeviceInfo[]> {
  return listDevicesOf(NODE);
}

/**
 * Opens `auto` or an adapter, each with an optional `:INDEX`. `auto` takes a real GPU, else `cpu`, else `wasm`, and
 * never a driver that imitates a GPU. Any other name gives that engine or an error.
 */
export function openEngine(name?: string, options?: EngineOptions): Promise<Engine> {
  return openEngineOf(NODE, name, options);
}

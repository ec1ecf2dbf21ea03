// Lists and opens devices in Node. Terminating a worker thread while it is inside Dawn aborts the whole process, so
// a worker never loads Dawn: its device lives in a process of its own.
import { createRequire } from 'node:module';
import { isMainThread } from 'node:worker_threads';
import type { DeviceInfo, Engine } from '@tsdnn/core';
import * as local from './engine.js';
import { DAWN_PACKAGE, runtimeGpu } from './gpu.js';

/** The faster GPU first. The list is empty if there is no WebGPU, or it has no adapter. */
export async function listWebGpuDevices(): Promise<DeviceInfo[]> {
  if (!needsProcess()) return local.listWebGpuDevices();
  return (await importRemote()).listRemoteDevices(deviceProgram());
}

export async function openWebGpuEngine(options: local.WebGpuEngineOptions = {}): Promise<Engine> {
  const index = local.checkEngineOptions(options);
  if (options.device !== undefined || !needsProcess()) return local.openWebGpuEngine(options);
  return (await importRemote()).openRemoteEngine(deviceProgram(), index);
}

function needsProcess(): boolean {
  if (isMainThread || runtimeGpu()) return false;
  try {
    return Boolean(createRequire(import.meta.url).resolve(DAWN_PACKAGE));
  } catch {
    // Dawn is not installed, as this thread can report by itself.
    return false;
  }
}

/** Only workers pay for importing it. */
function importRemote(): Promise<typeof import('./remote/engine.js')> {
  return import('./remote/engine.js');
}

function deviceProgram(): URL {
  return new URL('device-process.js', import.meta.url);
}

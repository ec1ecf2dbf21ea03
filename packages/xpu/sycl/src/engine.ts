// The engines named `sycl`: a backend's own engine, which is what a context runs primitives and models on.
import { checkChoice, checkInteger, checkOptions, type DeviceInfo, type Engine, UnavailableError } from '@tsdnn/core';
import { ADAPTERS, type BackendName, backends, type NativeHandles } from './backends.js';
import { type Device, describeDevice, getDevices, rankDevices, selectDevice } from './devices.js';

export interface SyclEngineOptions {
  /** Default: any. */
  readonly backend?: BackendName;
  /** In the list that `listSyclDevices` gives for that backend. Default: 0. */
  readonly index?: number;
}

export interface SyclEngine extends Engine {
  readonly device: Device;
}

/** Of one backend in its own order, or of all with the GPUs first. */
export function listSyclDevices(backend?: BackendName): DeviceInfo[] {
  return backend === undefined ? rankDevices() : getDevices(backend);
}

export async function openSyclEngine(options: SyclEngineOptions = {}): Promise<SyclEngine> {
  checkOptions('options', options, ['backend', 'index']);
  const index = checkInteger('index', options.index ?? 0);
  if (options.backend !== undefined) return openBackend(options.backend, { index });
  const devices = rankDevices();
  const device = index === 0 ? selectDevice() : devices[index];
  if (device) return openBackend(device.backend, { index: device.index });
  throw new UnavailableError(`there is no device sycl:${index}; found ${devices.length}`);
}

export async function openBackend(
  backend: BackendName,
  options: { readonly index: number } | { readonly native: NativeHandles },
): Promise<SyclEngine> {
  const engine = await ADAPTERS[checkChoice('backend', backend, backends)].open(options);
  // All that an engine makes points back at that very object, so it is renamed and not wrapped.
  return Object.assign(engine, { name: `sycl:${backend}`, device: describeDevice(backend, engine.device) });
}

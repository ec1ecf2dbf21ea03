// Platforms, devices and the selectors that choose among them.
import { checkChoice, type DeviceInfo, describeValue, InvalidArgumentError, UnavailableError } from '@tsdnn/core';
import { ADAPTERS, type BackendName, backends } from './backends.js';

export interface Device extends DeviceInfo {
  readonly backend: BackendName;
  /** Among its backend's devices. */
  readonly index: number;
}

/** One vendor's devices on one backend. */
export interface Platform {
  readonly backend: BackendName;
  readonly vendor: string;
  readonly devices: readonly Device[];
}

/** Scores a device. The highest score wins, the first of equals; a negative one rules the device out. */
export type DeviceSelector = (device: Device) => number;

export const defaultSelector: DeviceSelector = ({ kind }) => ['cpu', 'other', 'gpu'].indexOf(kind);
export const gpuSelector: DeviceSelector = ({ kind }) => (kind === 'gpu' ? 1 : -1);
export const cpuSelector: DeviceSelector = ({ kind }) => (kind === 'cpu' ? 1 : -1);

/** A backend's own description of a device, under the name that opens it through this layer. */
export function describeDevice(backend: BackendName, info: DeviceInfo): Device {
  const index = Number(info.engine.split(':').at(-1));
  return Object.freeze({ ...info, engine: `sycl:${info.engine}`, backend, index });
}

/** Of one backend, or of all. A backend whose driver is missing has none. */
export function getDevices(backend?: BackendName): Device[] {
  const names = backend === undefined ? backends : [checkChoice('backend', backend, backends)];
  return names.flatMap((name) => ADAPTERS[name].listDevices().map((info) => describeDevice(name, info)));
}

export function getPlatforms(): Platform[] {
  return backends.flatMap((backend) => {
    const all = getDevices(backend);
    const vendors = [...new Set(all.map((device) => device.vendor))];
    return vendors.map((vendor) => ({ backend, vendor, devices: all.filter((device) => device.vendor === vendor) }));
  });
}

/** The devices that `selector` accepts, from the best down. */
export function rankDevices(selector: DeviceSelector = defaultSelector): Device[] {
  if (typeof selector !== 'function') {
    throw new InvalidArgumentError(
      'selector',
      `expected a function that scores a device, got ${describeValue(selector)}`,
    );
  }
  return getDevices()
    .map((device) => ({ device, score: selector(device) }))
    .filter(({ score }) => score >= 0)
    .sort((a, b) => b.score - a.score)
    .map(({ device }) => device);
}

export function selectDevice(selector?: DeviceSelector): Device {
  const [best] = rankDevices(selector);
  if (best) return best;
  const found = getDevices().map(({ engine, name }) => `${engine} (${name})`);
  throw new UnavailableError(
    found.length > 0
      ? `the selector accepts none of ${found.join(', ')}`
      : 'there is no SYCL device; install a Level Zero, CUDA or OpenCL driver',
  );
}

// What the adapters for GPU drivers do alike when they list and open devices.
import { availableParallelism } from 'node:os';
import { checkInteger, type DeviceInfo, InvalidArgumentError, UnavailableError } from '@tsdnn/core';

/** Each build can take a hundred megabytes, and drivers serialise part of it anyway. */
const MAX_PARALLEL_BUILDS = 8;

export function countBuildThreads(): number {
  return Math.min(availableParallelism(), MAX_PARALLEL_BUILDS);
}

/** How messages speak of a driver. */
export interface Driver {
  /** As in `ocl:0`. */
  readonly engineName: string;
  readonly name: string;
  /** How to get it, in whole sentences. */
  readonly advice: string;
}

/** The devices of the addon's driver. It throws an UnavailableError with advice if there is none. */
export function findDevices<Device>({ name, advice }: Driver, list: () => Device[]): Device[] {
  let devices: Device[];
  try {
    devices = list();
  } catch (cause) {
    if (!(cause instanceof UnavailableError)) throw cause;
    throw new UnavailableError(`${name} did not open (${cause.message}). ${advice}`, { cause });
  }
  if (devices.length > 0) return devices;
  throw new UnavailableError(`${name} found no device. ${advice}`);
}

/** The `index` option, which `native` takes the place of. */
export function checkIndex({ index, native }: { readonly index?: number; readonly native?: object }): number {
  if (index === undefined || native === undefined) return checkInteger('index', index ?? 0);
  throw new InvalidArgumentError('index', 'expected none, since `native` gives the device');
}

export function deviceAt<Device extends { readonly info: DeviceInfo }>(
  { engineName }: Driver,
  devices: readonly Device[],
  index: number,
): Device {
  if (index < devices.length) return devices[index];
  throw new UnavailableError(`there is no device ${engineName}:${index}; expected one of ${nameDevices(devices)}`);
}

export function nameDevices(devices: readonly { readonly info: DeviceInfo }[]): string {
  return devices.map(({ info }) => `${info.engine} (${info.name})`).join(', ');
}

// Lists and opens OpenCL devices.
import { availableParallelism } from 'node:os';
import { checkInteger, checkOptions, type DeviceInfo, type Engine, UnavailableError } from '@tsdnn/core';
import { createNativeEngine, listIfAvailable } from '@tsdnn/native';
import { type DeviceFacts, loadAddon } from './addon.js';
import { describeDevices, type OclDevice } from './devices.js';

export interface OclEngineOptions {
  /** In the list of `listOclDevices`. Default: 0. */
  readonly index?: number;
}

/** Each build can take a hundred megabytes, and drivers serialise part of it anyway. */
const MAX_PARALLEL_BUILDS = 8;

const HOW_TO_GET_A_DRIVER =
  "Install your GPU's OpenCL driver and the loader (on Debian and Ubuntu, ocl-icd-libopencl1). " +
  'Without a GPU, `tools/with-runtimes COMMAND` in the tsdnn repository provides both.';

/** GPUs first. The list is empty if the machine lacks the addon, the loader or a driver. */
export function listOclDevices(): DeviceInfo[] {
  return listIfAvailable(findDevices).map(({ info }) => info);
}

export async function openOclEngine(options: OclEngineOptions = {}): Promise<Engine> {
  checkOptions('options', options, ['index']);
  const index = checkInteger('index', options.index ?? 0);
  const devices = findDevices();
  if (devices.length === 0) throw new UnavailableError(`OpenCL found no device. ${HOW_TO_GET_A_DRIVER}`);
  if (index >= devices.length) {
    const names = devices.map(({ info }) => `${info.engine} (${info.name})`).join(', ');
    throw new UnavailableError(`there is no device ocl:${index}; expected one of ${names}`);
  }
  const { position, info, capabilities } = devices[index];
  const native = loadAddon().open(position, Math.min(availableParallelism(), MAX_PARALLEL_BUILDS));
  return createNativeEngine('ocl', info, capabilities, native);
}

function findDevices(): OclDevice[] {
  const addon = loadAddon();
  let list: DeviceFacts[];
  try {
    list = addon.listDevices();
  } catch (cause) {
    if (!(cause instanceof UnavailableError)) throw cause;
    throw new UnavailableError(`the OpenCL loader did not open (${cause.message}). ${HOW_TO_GET_A_DRIVER}`, { cause });
  }
  return describeDevices(list);
}

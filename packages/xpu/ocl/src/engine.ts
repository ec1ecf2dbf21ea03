// Lists and opens OpenCL devices.
import { availableParallelism } from 'node:os';
import {
  checkChoice,
  checkInteger,
  checkNativeHandle,
  checkObject,
  checkOptions,
  type DeviceInfo,
  type Engine,
  InvalidArgumentError,
  PTX_BINARIES,
  UnavailableError,
  type WorkGroupCapabilities,
} from '@tsdnn/core';
import { createNativeEngine, listIfAvailable } from '@tsdnn/native';
import { type DeviceFacts, loadAddon, type OclMemory } from './addon.js';
import { describeDevices, type OclDevice } from './devices.js';

export type OclCode = 'ptx' | 'opencl-c';

export interface OclEngineOptions {
  /** In the list of `listOclDevices`. Default: 0. */
  readonly index?: number;
  /** Default: TSDNN_OCL_MEMORY, or else `usm` where the device has it, or else `buffers`. */
  readonly memory?: OclMemory;
  /** What generated kernels are written in. Default: TSDNN_OCL_CODE, or else `ptx` where the driver takes it. */
  readonly code?: OclCode;
  /** In place of `index`: native code's `cl_device_id` and `cl_context`. The engine retains the context. */
  readonly native?: { readonly device?: bigint; readonly context?: bigint };
}

const MEMORY_VARIABLE = 'TSDNN_OCL_MEMORY';
const CODE_VARIABLE = 'TSDNN_OCL_CODE';
const CODES: readonly OclCode[] = ['ptx', 'opencl-c'];
const MEMORIES: readonly OclMemory[] = ['usm', 'svm', 'buffers'];

/** Each build can take a hundred megabytes, and drivers serialise part of it anyway. */
const MAX_PARALLEL_BUILDS = 8;

/** This simulator crashes now and then when two builds are inside its compiler at once. */
const SERIAL_BUILDER = /^Oclgrind/;

const HOW_TO_GET_A_DRIVER =
  "Install your GPU's OpenCL driver and the loader (on Debian and Ubuntu, ocl-icd-libopencl1). " +
  'Without a GPU, `tools/with-runtimes COMMAND` in the tsdnn repository provides both.';

/** GPUs first. The list is empty if the machine lacks the addon, the loader or a driver. */
export function listOclDevices(): DeviceInfo[] {
  return listIfAvailable(findDevices).map(({ info }) => info);
}

/** What the `memory` option can be for the device at `index`, the default first. */
export function listOclMemories(index = 0): OclMemory[] {
  return [...deviceAt(index).memories];
}

export async function openOclEngine(options: OclEngineOptions = {}): Promise<Engine> {
  checkOptions(
    'options',
    options,
    options?.native ? ['native', 'memory', 'code'] : ['index', 'memory', 'code', 'native'],
  );
  const native = options.native === undefined ? undefined : checkObject('native', options.native);
  const context = native && checkNativeHandle('native.context', native.context);
  const device = native ? deviceWithHandle(native.device) : deviceAt(options.index ?? 0);
  const { position, info } = device;
  const capabilities = chooseCapabilities(device, options.code);
  const memory = chooseMemory(device, options.memory);
  const loadThreads = SERIAL_BUILDER.test(info.name) ? 1 : Math.min(availableParallelism(), MAX_PARALLEL_BUILDS);
  const opened = loadAddon().open(position, memory, capabilities.alignment, loadThreads, context);
  return createNativeEngine('ocl', info, capabilities, opened);
}

function deviceAt(index: number): OclDevice {
  checkInteger('index', index);
  const devices = findDevices();
  if (devices.length === 0) throw new UnavailableError(`OpenCL found no device. ${HOW_TO_GET_A_DRIVER}`);
  if (index < devices.length) return devices[index];
  const names = devices.map(({ info }) => `${info.engine} (${info.name})`).join(', ');
  throw new UnavailableError(`there is no device ocl:${index}; expected one of ${names}`);
}

function deviceWithHandle(handle: bigint | undefined): OclDevice {
  checkNativeHandle('native.device', handle);
  const device = findDevices().find((candidate) => candidate.handle === handle);
  if (device) return device;
  throw new InvalidArgumentError('native.device', 'expected the cl_device_id of a whole device that has a compiler');
}

function chooseMemory({ info, memories }: OclDevice, option: OclMemory | undefined): OclMemory {
  const argument = option === undefined ? MEMORY_VARIABLE : 'memory';
  const memory = checkChoice(argument, option ?? (process.env[MEMORY_VARIABLE] || memories[0]), MEMORIES);
  if (memories.includes(memory)) return memory;
  throw new UnavailableError(`${argument}: ${info.engine} has no ${memory}; expected one of ${memories.join(', ')}`);
}

function chooseCapabilities({ info, capabilities }: OclDevice, option: OclCode | undefined): WorkGroupCapabilities {
  const argument = option === undefined ? CODE_VARIABLE : 'code';
  const given = option ?? (process.env[CODE_VARIABLE] || undefined);
  if (given === undefined) return capabilities;
  if (checkChoice(argument, given, CODES) === 'opencl-c') {
    return { ...capabilities, features: capabilities.features.filter((feature) => feature !== PTX_BINARIES) };
  }
  if (capabilities.features.includes(PTX_BINARIES)) return capabilities;
  throw new UnavailableError(`${argument}: ${info.engine} takes no ptx; expected opencl-c`);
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

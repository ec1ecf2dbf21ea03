// Lists and opens OpenCL devices.
import {
  checkChoice,
  checkNativeHandle,
  checkObject,
  checkOptions,
  type DeviceInfo,
  type Engine,
  InvalidArgumentError,
  PTX_BINARIES,
  readSetting,
  UnavailableError,
  type WorkGroupCapabilities,
} from '@tsdnn/core';
import {
  checkIndex,
  countBuildThreads,
  createNativeEngine,
  type Driver,
  deviceAt,
  findDevices,
  listIfAvailable,
} from '@tsdnn/native';
import { loadAddon, type OclMemory } from './addon.js';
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

const CODES: readonly OclCode[] = ['ptx', 'opencl-c'];
const MEMORIES: readonly OclMemory[] = ['usm', 'svm', 'buffers'];

/** This simulator crashes now and then when two builds are inside its compiler at once. */
const SERIAL_BUILDER = /^Oclgrind/;

const OPENCL: Driver = {
  engineName: 'ocl',
  name: 'OpenCL',
  advice:
    "Install your GPU's OpenCL driver and the loader (on Debian and Ubuntu, ocl-icd-libopencl1). " +
    'Without a GPU, `tools/with-runtimes COMMAND` in the tsdnn repository provides both.',
};

/** GPUs first. The list is empty if the machine lacks the addon, the loader or a driver. */
export function listOclDevices(): DeviceInfo[] {
  return listIfAvailable(findOclDevices).map(({ info }) => info);
}

/** What the `memory` option can be for the device at `index`, the default first. */
export function listOclMemories(index = 0): OclMemory[] {
  checkIndex({ index });
  return [...deviceAt(OPENCL, findOclDevices(), index).memories];
}

export async function openOclEngine(options: OclEngineOptions = {}): Promise<Engine> {
  checkOptions('options', options, ['index', 'memory', 'code', 'native']);
  const index = checkIndex(options);
  const native = options.native === undefined ? undefined : checkObject('native', options.native);
  const context = native && checkNativeHandle('native.context', native.context);
  const device = native ? deviceWithHandle(native.device) : deviceAt(OPENCL, findOclDevices(), index);
  const { position, info } = device;
  const capabilities = chooseCapabilities(device, options.code);
  const memory = chooseMemory(device, options.memory);
  const loadThreads = SERIAL_BUILDER.test(info.name) ? 1 : countBuildThreads();
  const opened = loadAddon().open(position, memory, capabilities.alignment, loadThreads, context);
  return createNativeEngine('ocl', info, capabilities, opened);
}

function deviceWithHandle(handle: bigint | undefined): OclDevice {
  checkNativeHandle('native.device', handle);
  const device = findOclDevices().find((candidate) => candidate.handle === handle);
  if (device) return device;
  throw new InvalidArgumentError('native.device', 'expected the cl_device_id of a whole device that has a compiler');
}

function chooseMemory({ info, memories }: OclDevice, option: OclMemory | undefined): OclMemory {
  const [argument, given = memories[0]] = readSetting('memory', option, 'TSDNN_OCL_MEMORY');
  const memory = checkChoice(argument, given, MEMORIES);
  if (memories.includes(memory)) return memory;
  throw new UnavailableError(`${argument}: ${info.engine} has no ${memory}; expected one of ${memories.join(', ')}`);
}

function chooseCapabilities({ info, capabilities }: OclDevice, option: OclCode | undefined): WorkGroupCapabilities {
  const [argument, given] = readSetting('code', option, 'TSDNN_OCL_CODE');
  if (given === undefined) return capabilities;
  if (checkChoice(argument, given, CODES) === 'opencl-c') {
    return { ...capabilities, features: capabilities.features.filter((feature) => feature !== PTX_BINARIES) };
  }
  if (capabilities.features.includes(PTX_BINARIES)) return capabilities;
  throw new UnavailableError(`${argument}: ${info.engine} takes no ptx; expected opencl-c`);
}

function findOclDevices(): OclDevice[] {
  return describeDevices(findDevices(OPENCL, loadAddon().listDevices));
}

// Lists and opens CUDA devices.
import {
  checkChoice,
  checkNativeHandle,
  checkOptions,
  type DeviceInfo,
  type Engine,
  readSetting,
  UnavailableError,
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
import { loadAddon } from './addon.js';
import { ARCHITECTURES, type CudaArchitecture, type CudaDevice, describeDevices } from './devices.js';

export interface CudaEngineOptions {
  /** In the list of `listCudaDevices`. Default: 0. */
  readonly index?: number;
  /** In place of `index`: `{ context }`, with a `CUcontext` of your own that outlives the engine and its mappings. */
  readonly native?: Engine['native'];
  /** The newest instructions to use. Default: TSDNN_MAX_CUDA_ARCHITECTURE, or else the GPU's own. */
  readonly maxArchitecture?: CudaArchitecture;
}

const CUDA: Driver = {
  engineName: 'cuda',
  name: 'CUDA',
  advice: 'The cuda engine needs an NVIDIA GPU from Pascal on, and its driver in version 470 or later.',
};

/** The list is empty if the machine lacks the addon, the driver or a GPU. */
export function listCudaDevices(): DeviceInfo[] {
  return listIfAvailable(findCudaDevices).map(({ info }) => info);
}

export async function openCudaEngine(options: CudaEngineOptions = {}): Promise<Engine> {
  checkOptions('options', options, ['index', 'native', 'maxArchitecture']);
  const [index, context] = [checkIndex(options), contextOf(options)];
  const devices = findCudaDevices(architectureOf(options));
  const { device, info, capabilities } = context ? deviceOfContext(devices, context) : deviceAt(CUDA, devices, index);
  return createNativeEngine('cuda', info, capabilities, loadAddon().open(device, countBuildThreads(), context));
}

function contextOf({ native }: CudaEngineOptions): bigint | undefined {
  if (native === undefined) return undefined;
  checkOptions('native', native, ['context']);
  return checkNativeHandle('native.context', native.context);
}

function deviceOfContext(devices: readonly CudaDevice[], context: bigint): CudaDevice {
  const owner = loadAddon().findDevice(context);
  const found = devices.find(({ device }) => device === owner);
  if (found) return found;
  throw new UnavailableError(`the device of native.context is too old. ${CUDA.advice}`);
}

function architectureOf({ maxArchitecture }: CudaEngineOptions): CudaArchitecture | undefined {
  const [source, given] = readSetting('maxArchitecture', maxArchitecture, 'TSDNN_MAX_CUDA_ARCHITECTURE');
  return given === undefined ? undefined : checkChoice(source, given, Object.keys(ARCHITECTURES) as CudaArchitecture[]);
}

function findCudaDevices(newest?: CudaArchitecture): CudaDevice[] {
  const addon = loadAddon();
  return findDevices(CUDA, () => describeDevices(addon.listDevices(), newest));
}

// Lists and opens CUDA devices.
import { availableParallelism } from 'node:os';
import {
  checkChoice,
  checkInteger,
  checkNativeHandle,
  checkOptions,
  type DeviceInfo,
  type Engine,
  InvalidArgumentError,
  UnavailableError,
} from '@tsdnn/core';
import { createNativeEngine, listIfAvailable } from '@tsdnn/native';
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

const ARCHITECTURE_VARIABLE = 'TSDNN_MAX_CUDA_ARCHITECTURE';

/** Each build can take a hundred megabytes, and the driver serialises part of it anyway. */
const MAX_PARALLEL_BUILDS = 8;

const NEEDS = 'The cuda engine needs an NVIDIA GPU from Pascal on, and its driver in version 470 or later.';

/** The list is empty if the machine lacks the addon, the driver or a GPU. */
export function listCudaDevices(): DeviceInfo[] {
  return listIfAvailable(findDevices).map(({ info }) => info);
}

export async function openCudaEngine(options: CudaEngineOptions = {}): Promise<Engine> {
  checkOptions('options', options, ['index', 'native', 'maxArchitecture']);
  const index = checkInteger('index', options.index ?? 0);
  const context = contextOf(options);
  const devices = findDevices(architectureOf(options));
  const owner = context && loadAddon().findDevice(context);
  const chosen = context ? devices.find(({ device }) => device === owner) : devices[index];
  if (!chosen && (context || devices.length === 0)) throw new UnavailableError(`CUDA found no usable device. ${NEEDS}`);
  if (!chosen) {
    const names = devices.map(({ info }) => `${info.engine} (${info.name})`).join(', ');
    throw new UnavailableError(`there is no device cuda:${index}; expected one of ${names}`);
  }
  const native = loadAddon().open(chosen.device, Math.min(availableParallelism(), MAX_PARALLEL_BUILDS), context);
  return createNativeEngine('cuda', chosen.info, chosen.capabilities, native);
}

function contextOf({ index, native }: CudaEngineOptions): bigint | undefined {
  if (native === undefined) return undefined;
  if (index !== undefined) throw new InvalidArgumentError('index', 'expected none, since `native` gives the device');
  checkOptions('native', native, ['context']);
  return checkNativeHandle('native.context', native.context);
}

function architectureOf({ maxArchitecture }: CudaEngineOptions): CudaArchitecture | undefined {
  const given = maxArchitecture ?? (process.env[ARCHITECTURE_VARIABLE] || undefined);
  if (given === undefined) return undefined;
  const argument = maxArchitecture === undefined ? ARCHITECTURE_VARIABLE : 'maxArchitecture';
  return checkChoice(argument, given, Object.keys(ARCHITECTURES) as CudaArchitecture[]);
}

function findDevices(newest?: CudaArchitecture): CudaDevice[] {
  const addon = loadAddon();
  try {
    return describeDevices(addon.listDevices(), newest);
  } catch (cause) {
    if (!(cause instanceof UnavailableError)) throw cause;
    throw new UnavailableError(`the CUDA driver did not open (${cause.message}). ${NEEDS}`, { cause });
  }
}

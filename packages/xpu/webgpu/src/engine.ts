// Lists and opens WebGPU devices.
import {
  checkInteger,
  checkOptions,
  createEngine,
  type DeviceInfo,
  describeValue,
  type Engine,
  InvalidArgumentError,
  UnavailableError,
} from '@tsdnn/core';
import { WebGpuBackend } from './backend.js';
import { describeCapabilities, describeInfo, idOf, WANTED_FEATURES, WANTED_LIMITS } from './devices.js';
import { destroyAtExit } from './exit.js';
import { findGpu } from './gpu.js';
import { convertsHalvesExactly } from './half-floats.js';
import { findMatrixUnits } from './matrix-units.js';

export interface WebGpuEngineOptions {
  /** In the list of `listWebGpuDevices`. Default: 0. */
  readonly index?: number;
  /** A device of your own, instead of an index. The engine keeps to its limits and features, and never destroys it. */
  readonly device?: GPUDevice;
}

interface OpenDevice {
  readonly device: GPUDevice;
  /** In Node, only the adapter's own lists its subgroup matrices. */
  readonly adapterInfo: GPUAdapterInfo;
}

/** WebGPU has no list of adapters. These requests find a machine's fast GPU and its frugal one. */
const PREFERENCES: readonly GPUPowerPreference[] = ['high-performance', 'low-power'];

/** The faster GPU first. The list is empty if there is no WebGPU, or it has no adapter. */
export async function listWebGpuDevices(): Promise<DeviceInfo[]> {
  try {
    return (await findAdapters(PREFERENCES)).map(({ info }, index) => describeInfo(info, index));
  } catch (error) {
    if (error instanceof UnavailableError) return [];
    throw error;
  }
}

export async function openWebGpuEngine(options: WebGpuEngineOptions = {}): Promise<Engine> {
  return createEngine(await openBackend(options));
}

/** Gives the index. */
export function checkEngineOptions(options: WebGpuEngineOptions): number {
  checkOptions('options', options, ['index', 'device']);
  return checkInteger('index', options.index ?? 0);
}

export async function openBackend(options: WebGpuEngineOptions): Promise<WebGpuBackend> {
  const index = checkEngineOptions(options);
  const isBorrowed = options.device !== undefined;
  const { device, adapterInfo } = isBorrowed ? checkDevice(options) : await requestDevice(index);
  if (!isBorrowed) destroyAtExit(device);
  const info = describeInfo(device.adapterInfo, index);
  const matrixUnits = await findMatrixUnits(device, adapterInfo);
  const capabilities = describeCapabilities(device, await hasExactHalves(device, info), matrixUnits);
  return new WebGpuBackend(device, info, capabilities, isBorrowed);
}

async function hasExactHalves(device: GPUDevice, info: DeviceInfo): Promise<boolean> {
  if (!device.features.has('shader-f16')) return false;
  await using engine = createEngine(new WebGpuBackend(device, info, describeCapabilities(device, false), true));
  return await convertsHalvesExactly(engine);
}

function checkDevice({ device, index }: WebGpuEngineOptions): OpenDevice {
  if (index !== undefined) throw new InvalidArgumentError('index', 'expected either an index or a device, got both');
  if (typeof device?.createComputePipelineAsync === 'function') return { device, adapterInfo: device.adapterInfo };
  throw new InvalidArgumentError('device', `expected a GPUDevice, got ${describeValue(device)}`);
}

async function findAdapters(preferences: readonly GPUPowerPreference[]): Promise<GPUAdapter[]> {
  const gpu = await findGpu();
  const adapters = new Map<string, GPUAdapter>();
  for (const powerPreference of preferences) {
    const adapter = await gpu.requestAdapter({ powerPreference });
    if (!adapter) break;
    adapters.set(idOf(adapter.info), adapter);
  }
  if (adapters.size > 0) return [...adapters.values()];
  throw new UnavailableError('WebGPU found no adapter: there is no GPU, or its driver is missing or blocked');
}

async function requestDevice(index: number): Promise<OpenDevice> {
  const adapters = await findAdapters(PREFERENCES.slice(0, index + 1));
  if (index >= adapters.length) {
    const names = adapters
      .map(({ info }, at) => describeInfo(info, at))
      .map(({ engine, name }) => `${engine} (${name})`);
    throw new UnavailableError(`there is no device webgpu:${index}; expected one of ${names.join(', ')}`);
  }
  const adapter = adapters[index];
  try {
    const device = await adapter.requestDevice({
      requiredFeatures: WANTED_FEATURES.filter((feature) => adapter.features.has(feature)),
      requiredLimits: Object.fromEntries(WANTED_LIMITS.map((limit) => [limit, adapter.limits[limit]])),
    });
    return { device, adapterInfo: adapter.info };
  } catch (cause) {
    throw new UnavailableError(`webgpu:${index} did not open: ${cause}`, { cause });
  }
}

// Turns the driver's answers into the device list and capabilities of the engine contract.
import { type DeviceInfo, WARP_UNITS, WARPGROUP_UNITS, type WorkGroupCapabilities } from '@tsdnn/core';
import type { DeviceFacts } from './addon.js';

export interface CudaDevice {
  /** Its `CUdevice`. */
  readonly device: number;
  readonly info: DeviceInfo;
  readonly capabilities: WorkGroupCapabilities;
}

/** The generated PTX targets Pascal. */
const OLDEST_MAJOR_VERSION = 6;
const AMPERE = 8;
const HOPPER = 9;

/** CUDA 12.4 has tensor maps, warpgroup products of mixed signs, and graphs whose launches start early. */
const RECENT_DRIVER = 12_040;

/** What CUDA promises of every allocation. */
const ALIGNMENT = 256;

/** Parameters may take 4 KiB, at 8 bytes each, and half of that is left to scalars. */
const MAX_KERNEL_BUFFERS = 256;

/** The generations for which kernels differ, by their major version. */
export const ARCHITECTURES = { sm_60: OLDEST_MAJOR_VERSION, sm_80: AMPERE, sm_90: HOPPER } as const;

export type CudaArchitecture = keyof typeof ARCHITECTURES;

/** Leaves out the GPUs that are too old. Those after `newest` get its capabilities. */
export function describeDevices(list: readonly DeviceFacts[], newest?: CudaArchitecture): CudaDevice[] {
  return list
    .filter(({ majorVersion }) => majorVersion >= OLDEST_MAJOR_VERSION)
    .map((facts, index) => ({
      device: facts.device,
      info: describeInfo(facts, index),
      capabilities: describeCapabilities(
        newest && facts.majorVersion > ARCHITECTURES[newest]
          ? { ...facts, majorVersion: ARCHITECTURES[newest], minorVersion: 0 }
          : facts,
      ),
    }));
}

function describeInfo({ uuid, name, driverVersion, memoryBytes }: DeviceFacts, index: number): DeviceInfo {
  return {
    engine: `cuda:${index}`,
    id: Buffer.from(uuid).toString('hex'),
    kind: 'gpu',
    name,
    vendor: 'NVIDIA Corporation',
    driver: `CUDA ${Math.floor(driverVersion / 1000)}.${(driverVersion % 1000) / 10}`,
    memoryBytes,
  };
}

function describeCapabilities(facts: DeviceFacts): WorkGroupCapabilities {
  const isRecent = facts.driverVersion >= RECENT_DRIVER;
  // Later GPUs do not run the code of this one's own instructions.
  const hasWarpgroups = isRecent && facts.majorVersion === HOPPER && facts.minorVersion === 0;
  return {
    codeFormat: 'ptx',
    schedule: 'work-group',
    features: [
      `sm_${facts.majorVersion}${facts.minorVersion}`,
      'f64',
      'wide-vectors',
      ...(facts.majorVersion >= AMPERE ? ['special-floats', 'async-copies'] : []),
      ...(isRecent && facts.majorVersion >= HOPPER ? ['early-starts'] : []),
      ...(hasWarpgroups ? ['bulk-copies'] : []),
    ],
    computeUnits: facts.computeUnits,
    localMemoryBytes: facts.localMemoryBytes,
    alignment: ALIGNMENT,
    maxAllocationBytes: facts.memoryBytes,
    maxKernelBuffers: MAX_KERNEL_BUFFERS,
    maxGroups: [facts.maxGroupsX, facts.maxGroupsY, facts.maxGroupsZ],
    slowCompilation: true,
    maxGroupSize: facts.maxGroupSize,
    subgroupSize: facts.warpSize,
    swappingThreads: facts.warpSize,
    matrixUnits: [...(hasWarpgroups ? WARPGROUP_UNITS : []), ...(facts.majorVersion >= AMPERE ? WARP_UNITS : [])],
  };
}

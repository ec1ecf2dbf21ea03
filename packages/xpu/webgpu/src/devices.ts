// Turns what WebGPU tells of a device into the description and capabilities of the engine contract.
import type { DeviceInfo, MatrixUnit, WorkGroupCapabilities } from '@tsdnn/core';
import { MATRIX_FEATURE } from './matrix-units.js';

/** Kernels address a storage with signed 32-bit integers. */
const MAX_STORAGE_BYTES = 2 ** 31;

/** Storages are whole vectors of four words, so that a kernel can see any of them as an array of such. */
export const VECTOR_BYTES = 16;

/** Offsets are arguments of a kernel, so WebGPU's own alignment of bindings does not apply. */
const ALIGNMENT = 64;

/** Room for a primitive with the most post-ops, each with its own tensors. */
const MAX_GATHERED_BUFFERS = 128;

const USUAL_SUBGROUP_SIZE = 32;

/** WebGPU does not count compute units. These are typical of the devices whose id matches; the first counts. */
const COMPUTE_UNITS: readonly (readonly [RegExp, number])[] = [
  [/^nvidia.*\b[abh][12]00\b/, 132],
  [/^nvidia/, 48],
  [/^amd/, 32],
  [/^apple/, 16],
  [/^intel/, 8],
];
const OTHER_COMPUTE_UNITS = 4;

export const WANTED_FEATURES: readonly GPUFeatureName[] = [
  'shader-f16',
  'subgroups',
  'timestamp-query',
  MATRIX_FEATURE,
];

/** A device gets low defaults for these, unless it asks for what its adapter has. */
export const WANTED_LIMITS = [
  'maxBufferSize',
  'maxStorageBufferBindingSize',
  'maxStorageBuffersPerShaderStage',
  'maxComputeWorkgroupStorageSize',
  'maxComputeInvocationsPerWorkgroup',
  'maxComputeWorkgroupSizeX',
  'maxComputeWorkgroupSizeY',
  'maxComputeWorkgroupSizeZ',
  'maxComputeWorkgroupsPerDimension',
] as const;

function isSoftware({ isFallbackAdapter, architecture }: GPUAdapterInfo): boolean {
  return isFallbackAdapter || architecture === 'software' || architecture === 'swiftshader';
}

/**
 * Whether a store to one lane of a vector in local memory leaves the others alone. WGSL does not promise it, for
 * Metal's sake, and a page cannot tell which API lies beneath it. These devices never run under Metal.
 */
function storesLanes(info: GPUAdapterInfo): boolean {
  return info.vendor === 'nvidia' || isSoftware(info);
}

export function idOf({ vendor, architecture, device }: GPUAdapterInfo): string {
  return [vendor, architecture, device].join('/');
}

export function describeInfo(info: GPUAdapterInfo, index: number): DeviceInfo {
  return {
    engine: `webgpu:${index}`,
    id: idOf(info),
    kind: isSoftware(info) ? 'cpu' : 'gpu',
    // Browsers leave the device and the description empty.
    name: info.device || `${info.vendor} ${info.architecture}`.trim() || 'WebGPU device',
    vendor: info.vendor,
    driver: info.description || 'WebGPU',
    memoryBytes: Number.POSITIVE_INFINITY,
  };
}

export function storageLimitOf({ limits }: Pick<GPUDevice, 'limits'>): number {
  const bytes = Math.min(limits.maxBufferSize, limits.maxStorageBufferBindingSize, MAX_STORAGE_BYTES);
  return bytes - (bytes % VECTOR_BYTES);
}

export function describeCapabilities(
  { adapterInfo, features, limits }: GPUDevice,
  hasExactHalves: boolean,
  matrixUnits: readonly MatrixUnit[] = [],
): WorkGroupCapabilities {
  const { subgroupMinSize = 1, subgroupMaxSize = USUAL_SUBGROUP_SIZE } = adapterInfo;
  const groups = limits.maxComputeWorkgroupsPerDimension;
  return {
    codeFormat: 'wgsl',
    schedule: 'work-group',
    features: [
      ...WANTED_FEATURES.filter((feature) => features.has(feature)),
      ...(hasExactHalves ? ['f16'] : []),
      ...(storesLanes(adapterInfo) ? ['lane-stores'] : []),
    ],
    computeUnits: COMPUTE_UNITS.find(([pattern]) => pattern.test(idOf(adapterInfo)))?.[1] ?? OTHER_COMPUTE_UNITS,
    localMemoryBytes: limits.maxComputeWorkgroupStorageSize,
    alignment: ALIGNMENT,
    maxAllocationBytes: storageLimitOf({ limits }),
    maxKernelBuffers: limits.maxStorageBuffersPerShaderStage,
    maxGatheredBuffers: Math.max(MAX_GATHERED_BUFFERS, limits.maxStorageBuffersPerShaderStage),
    separateBuffers: true,
    maxGroups: [groups, groups, groups],
    slowCompilation: true,
    maxGroupSize: Math.min(limits.maxComputeInvocationsPerWorkgroup, limits.maxComputeWorkgroupSizeX),
    subgroupSize: Math.min(subgroupMaxSize, USUAL_SUBGROUP_SIZE),
    compactKernels: isSoftware(adapterInfo),
    swappingThreads: features.has('subgroups') ? subgroupMinSize : 1,
    matrixUnits,
  };
}

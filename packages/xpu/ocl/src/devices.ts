// Turns a driver's answers into the device list and capabilities of the engine contract.
import { type DeviceInfo, listIntelUnits, PTX_BINARIES, WARP_UNITS, type WorkGroupCapabilities } from '@tsdnn/core';
import type { DeviceFacts, OclMemory } from './addon.js';

export interface OclDevice {
  /** In the driver's own list. */
  readonly position: number;
  readonly handle: bigint;
  /** The default first. */
  readonly memories: readonly OclMemory[];
  readonly info: DeviceInfo;
  readonly capabilities: WorkGroupCapabilities;
}

const KIND_ORDER: readonly DeviceInfo['kind'][] = ['gpu', 'other', 'cpu'];

/** OpenCL has no query for these. They are the limits of NVIDIA's GPUs, the tightest known. */
const MAX_GROUPS = [2 ** 31 - 1, 65_535, 65_535] as const;

/** A buffer is a pointer and an offset. Buffers may take half of the room for parameters, leaving half to scalars. */
const PARAMETER_BYTES_PER_BUFFER = 2 * 16;

const MIN_ALIGNMENT = 64;

/** NVIDIA's driver takes PTX, whole or inline. That of the kernels needs this compute capability. */
const AMPERE = 80;

const INTEL_UNITS_EXTENSION = 'cl_intel_subgroup_matrix_multiply_accumulate';

/** Only AMD's GPUs run more threads in step, and their driver says so. Others may merely prefer larger multiples. */
const USUAL_SUBGROUP_SIZE = 32;

/** GPUs come first, so that `ocl` alone opens one if there is any. */
export function describeDevices(list: readonly DeviceFacts[]): OclDevice[] {
  return [...list.entries()]
    .sort(([, first], [, second]) => KIND_ORDER.indexOf(first.kind) - KIND_ORDER.indexOf(second.kind))
    .map(([position, facts], index) => ({
      position,
      handle: facts.handle,
      memories: listMemories(facts),
      info: describeInfo(facts, index, identify(facts, list.slice(0, position))),
      capabilities: describeCapabilities(facts),
    }));
}

/** Buffers come before SVM, since their drivers are the better tried and can check what native code lends. */
function listMemories({ hasUsm, hasSvm }: DeviceFacts): OclMemory[] {
  return [...(hasUsm ? ['usm' as const] : []), 'buffers', ...(hasSvm ? ['svm' as const] : [])];
}

/** Devices that only their order tells apart are numbered. */
function identify(facts: DeviceFacts, earlier: readonly DeviceFacts[]): string {
  const nameOf = ({ uuid, platform, name }: DeviceFacts): string =>
    uuid.some(Boolean) ? Buffer.from(uuid).toString('hex') : `${platform}: ${name.trim()}`;
  const twins = earlier.filter((other) => nameOf(other) === nameOf(facts)).length;
  return twins === 0 ? nameOf(facts) : `${nameOf(facts)} #${twins + 1}`;
}

function describeInfo(facts: DeviceFacts, index: number, id: string): DeviceInfo {
  return {
    engine: `ocl:${index}`,
    id,
    kind: facts.kind,
    name: facts.name.trim(),
    vendor: facts.vendor.trim(),
    driver: `${facts.platform} ${facts.driverVersion}`,
    memoryBytes: facts.memoryBytes,
  };
}

function describeCapabilities(facts: DeviceFacts): WorkGroupCapabilities {
  const preferred = Math.min(facts.preferredGroupMultiple || USUAL_SUBGROUP_SIZE, USUAL_SUBGROUP_SIZE);
  const extensions = facts.extensions.split(' ');
  const takesPtx = facts.nvidiaVersion >= AMPERE;
  return {
    codeFormat: 'opencl-c',
    schedule: 'work-group',
    features: [
      ...extensions.flatMap((name) => (name === 'cl_khr_fp64' ? [name, 'f64'] : name || [])),
      'wide-vectors',
      ...(takesPtx ? [`sm_${facts.nvidiaVersion}`, 'special-floats', 'async-copies', PTX_BINARIES] : []),
    ],
    computeUnits: facts.computeUnits,
    localMemoryBytes: facts.localMemoryBytes,
    alignment: Math.max(MIN_ALIGNMENT, facts.alignmentBits / 8),
    maxAllocationBytes: facts.maxAllocationBytes,
    maxKernelBuffers: Math.floor(facts.maxParameterBytes / PARAMETER_BYTES_PER_BUFFER),
    maxGroups: MAX_GROUPS,
    slowCompilation: true,
    maxGroupSize: facts.maxGroupSize,
    subgroupSize: Math.min(facts.warpSize || preferred, facts.maxGroupSize),
    ...(takesPtx && { swappingThreads: facts.warpSize, matrixUnits: WARP_UNITS }),
    ...(extensions.includes(INTEL_UNITS_EXTENSION) && { matrixUnits: listIntelUnits(facts.subgroupSizes) }),
  };
}

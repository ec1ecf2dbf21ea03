// Turns a driver's answers into the device description and capabilities of the engine contract.
import { type DeviceInfo, listIntelUnits, type WorkGroupCapabilities } from '@tsdnn/core';
import type { DeviceFacts } from './addon.js';

const INTEL = 0x8086;

/** A buffer is a pointer and an offset. Buffers may take half of the room for arguments, leaving half to scalars. */
const ARGUMENT_BYTES_PER_BUFFER = 2 * 16;

/** Intel's compiler chooses a width for each kernel. This one is the usual choice, and all its GPUs have it. */
const USUAL_SUBGROUP_SIZE = 16;

export function describeInfo(facts: DeviceFacts, index: number): DeviceInfo {
  const digits = Buffer.from(facts.uuid).toString('hex');
  return {
    engine: `ze:${index}`,
    id: digits.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
    kind: facts.kind,
    name: facts.name.trim(),
    vendor: facts.vendorId === INTEL ? 'Intel' : `PCI vendor 0x${facts.vendorId.toString(16)}`,
    driver: `Level Zero 0x${facts.driverVersion.toString(16)}`,
    memoryBytes: facts.memoryBytes,
  };
}

export function describeCapabilities(facts: DeviceFacts): WorkGroupCapabilities {
  const { subgroupSizes } = facts;
  return {
    codeFormat: 'spirv',
    schedule: 'work-group',
    features: facts.hasDoubles ? ['f64'] : [],
    computeUnits: Math.max(facts.subslices, 1),
    localMemoryBytes: facts.localMemoryBytes,
    alignment: facts.alignment,
    maxAllocationBytes: Math.min(facts.maxAllocationBytes, facts.memoryBytes),
    maxKernelBuffers: Math.floor(facts.maxArgumentBytes / ARGUMENT_BYTES_PER_BUFFER),
    maxGroups: facts.maxGroups,
    slowCompilation: true,
    maxGroupSize: facts.maxGroupSize,
    subgroupSize: subgroupSizes.includes(USUAL_SUBGROUP_SIZE) ? USUAL_SUBGROUP_SIZE : Math.max(1, ...subgroupSizes),
    matrixUnits: facts.hasMatrixUnits ? listIntelUnits(subgroupSizes) : [],
  };
}

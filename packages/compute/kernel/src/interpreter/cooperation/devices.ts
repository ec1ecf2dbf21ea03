// The kinds of device with matrix units that the interpreter imitates.
import { type FactorType, listIntelUnits, type MatrixUnit, WARP_UNITS, WARPGROUP_UNITS } from '@tsdnn/core';
import { COOPERATIVE_FEATURES } from '../../ir/cooperative-operations.js';
import { OPTIONAL_FEATURES } from '../../ir/operations.js';

/** An H100, an A100, WebGPU's subgroup matrices, and Intel's GPUs with subgroups from 16 and from 8 threads. */
export const MATRIX_DEVICE_KINDS = ['warpgroup', 'warp', 'opaque', 'columns', 'eight-columns'] as const;

export type MatrixDevice = (typeof MATRIX_DEVICE_KINDS)[number];

interface Imitation {
  readonly units: readonly MatrixUnit[];
  readonly features: readonly string[];
  readonly defaults: {
    readonly localMemoryBytes?: number;
    readonly hasFeatures?: boolean;
    readonly subgroupSize?: number;
    readonly swappingThreads: number;
  };
}

const KIB = 1024;
const { asyncCopies, bulkCopies } = COOPERATIVE_FEATURES;

function opaqueUnit(types: FactorType[], terms: number): MatrixUnit {
  const shape = { threads: 32, rows: 16, terms, columns: 16, maxColumns: 16 };
  return { types, mixesTypes: false, ...shape, layout: 'opaque', isAsynchronous: false };
}

function intelDevice(threads: number): Imitation {
  const defaults = { localMemoryBytes: 64 * KIB, subgroupSize: 16, swappingThreads: 1 };
  return { units: listIntelUnits([threads]), features: [], defaults };
}

export const MATRIX_DEVICES: Readonly<Record<MatrixDevice, Imitation>> = {
  warpgroup: {
    units: [...WARPGROUP_UNITS, ...WARP_UNITS],
    features: [asyncCopies, bulkCopies],
    defaults: { localMemoryBytes: 227 * KIB, hasFeatures: true, swappingThreads: 32 },
  },
  warp: {
    units: WARP_UNITS,
    features: [asyncCopies],
    defaults: { localMemoryBytes: 163 * KIB, hasFeatures: true, swappingThreads: 32 },
  },
  opaque: {
    units: [opaqueUnit(['f16'], 16), opaqueUnit(['s8', 'u8'], 32)],
    features: [OPTIONAL_FEATURES.f16],
    defaults: { swappingThreads: 32 },
  },
  columns: intelDevice(16),
  'eight-columns': intelDevice(8),
};

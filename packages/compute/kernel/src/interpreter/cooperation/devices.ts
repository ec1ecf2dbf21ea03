// The kinds of device with matrix units that the interpreter imitates.
import { type FactorType, type MatrixUnit, WARP_UNITS, WARPGROUP_UNITS } from '@tsdnn/core';
import { COOPERATIVE_FEATURES } from '../../ir/cooperative-operations.js';
import { OPTIONAL_FEATURES } from '../../ir/operations.js';

/** An H100, an A100, WebGPU's subgroup matrices, and an Intel GPU. */
export const MATRIX_DEVICE_KINDS = ['warpgroup', 'warp', 'opaque', 'columns'] as const;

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

function unitOf(
  layout: MatrixUnit['layout'],
  threads: number,
  rows: number,
  types: FactorType[],
  terms: number,
): MatrixUnit {
  const mixesTypes = layout !== 'opaque';
  return { types, mixesTypes, threads, rows, terms, columns: 16, maxColumns: 16, layout, isAsynchronous: false };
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
    units: [unitOf('opaque', 32, 16, ['f16'], 16), unitOf('opaque', 32, 16, ['s8', 'u8'], 32)],
    features: [OPTIONAL_FEATURES.f16],
    defaults: { swappingThreads: 32 },
  },
  columns: {
    units: [
      unitOf('columns', 16, 8, ['f16'], 16),
      unitOf('columns', 16, 8, ['bf16'], 16),
      unitOf('columns', 16, 8, ['s8', 'u8'], 32),
    ],
    features: [],
    defaults: { localMemoryBytes: 64 * KIB, subgroupSize: 16, swappingThreads: 1 },
  },
};

// Subgroup matrices, an experimental feature, as the matrix units of the engine contract.
import { bitsOf, type MatrixUnit } from '@tsdnn/core';

export const MATRIX_FEATURE = 'chromium-experimental-subgroup-matrix' as GPUFeatureName;

interface MatrixConfiguration {
  readonly componentType: string;
  readonly resultComponentType: string;
  readonly M: number;
  readonly N: number;
  readonly K: number;
}

type Component = 'f16' | 's8' | 'u8';

/** Kernels keep factors in arrays of vectors, so a matrix can start only at a multiple of this. */
const ALIGNMENT_BITS = 128;

/** By the types of the factors and of their sums, which are never narrower than 32 bits. */
const FACTOR_TYPES: Readonly<Record<string, Component>> = { 'f16 f32': 'f16', 'i8 i32': 's8', 'u8 u32': 'u8' };

/** The largest shape of each type. Kernels must know how many threads share a matrix, so that number may not vary. */
export function listMatrixUnits(info: GPUAdapterInfo): MatrixUnit[] {
  const { subgroupMinSize, subgroupMaxSize: threads } = info;
  if (!threads || threads !== subgroupMinSize) return [];
  const { subgroupMatrixConfigs = [] } = info as { subgroupMatrixConfigs?: Iterable<MatrixConfiguration> };
  const smallestFirst = [...subgroupMatrixConfigs].sort((a, b) => a.M * a.N * a.K - b.M * b.N * b.K);
  const units = new Map<Component, MatrixUnit>();
  for (const { componentType, resultComponentType, M: rows, N: columns, K: terms } of smallestFirst) {
    const type = FACTOR_TYPES[`${componentType} ${resultComponentType}`];
    const shape = { threads, rows, terms, columns, maxColumns: columns };
    if (!type || Math.min(rows, columns, terms) * bitsOf(type) < ALIGNMENT_BITS) continue;
    units.set(type, { types: [type], mixesTypes: false, ...shape, layout: 'opaque', isAsynchronous: false });
  }
  return [...units.values()];
}

/** The units of the adapter of `info`, if its device has them and reads their loads as the WGSL emitter spells them. */
export async function findMatrixUnits(device: GPUDevice, info: GPUAdapterInfo): Promise<MatrixUnit[]> {
  const listed = device.features.has(MATRIX_FEATURE) ? listMatrixUnits(info) : [];
  const units = listed.filter(({ types }) => types[0] !== 'f16' || device.features.has('shader-f16'));
  if (units.length === 0) return [];
  device.pushErrorScope('validation');
  device.createShaderModule({
    code: `enable chromium_experimental_subgroup_matrix;
var<workgroup> words: array<vec4i, 64>;
fn load() { _ = subgroupMatrixLoad<subgroup_matrix_left<f32, 8, 8>, row_major>(&words, 0u, 2u); }`,
  });
  return (await device.popErrorScope()) ? [] : units;
}

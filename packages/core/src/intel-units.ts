// The matrix units of Intel's GPUs, which OpenCL and Level Zero both reach, and the interpreter imitates.
import type { FactorType, MatrixUnit } from './contracts/matrix-unit.js';

/** Every instruction takes 32 bytes of terms. */
const FACTORS: readonly { readonly types: readonly FactorType[]; readonly terms: number }[] = [
  { types: ['f16'], terms: 16 },
  { types: ['bf16'], terms: 16 },
  { types: ['s8', 'u8'], terms: 32 },
];

const ROWS = 8;
const UNIT_THREADS = [8, 16];

/** They work in the device's smallest subgroups, with a column for each thread. */
export function listIntelUnits(subgroupSizes: readonly number[]): MatrixUnit[] {
  const threads = Math.min(...subgroupSizes);
  if (!UNIT_THREADS.includes(threads)) return [];
  const shape = { threads, rows: ROWS, columns: threads, maxColumns: threads };
  return FACTORS.map((factors) => ({
    ...factors,
    mixesTypes: true,
    ...shape,
    layout: 'columns',
    isAsynchronous: false,
  }));
}

// What CUDA and OpenCL both reach of NVIDIA's GPUs, and the interpreter imitates: above all, their matrix units.
import type { FactorType, MatrixUnit } from './contracts/matrix-unit.js';

/** The feature of an OpenCL device that takes PTX as a binary, which it builds twice as fast as OpenCL C. */
export const PTX_BINARIES = 'ptx-binaries';

/** Every instruction takes 32 bytes of terms. */
const FACTORS: readonly { readonly types: readonly FactorType[]; readonly terms: number }[] = [
  { types: ['f16'], terms: 16 },
  { types: ['bf16'], terms: 16 },
  { types: ['tf32'], terms: 8 },
  { types: ['s8', 'u8'], terms: 32 },
];

function unitsOf(threads: number, rows: number, isAsynchronous: boolean): MatrixUnit[] {
  return FACTORS.map(({ types, terms }) => ({
    types,
    mixesTypes: true,
    threads,
    rows,
    terms,
    // A warpgroup takes bytes only in steps of 16 columns.
    columns: isAsynchronous && types.length > 1 ? 16 : 8,
    maxColumns: 256,
    layout: 'quads',
    isAsynchronous,
  }));
}

/** `mma.sync`, from compute capability 8.0. One instruction has 8 columns, and a wider product is several. */
export const WARP_UNITS: readonly MatrixUnit[] = unitsOf(32, 16, false);

/** `wgmma`, on compute capability 9.0 alone. */
export const WARPGROUP_UNITS: readonly MatrixUnit[] = unitsOf(128, 64, true);

// The shapes that a contraction's tiles can have on the matrix units of subgroups.
import type { FactorType, MatrixUnit, WorkGroupCapabilities } from '@tsdnn/core';
import { MATRIX_ELEMENT_BYTES, WORD_BYTES } from '@tsdnn/kernel/lean';
import type { ContractProblem } from '../../../../problem/problem.js';
import { ceilPowerOfTwo, floorPowerOfTwo, WIDEST_LANES } from '../../device.js';
import { factorTypesFor } from '../factor-types.js';
import type { Factor } from '../factors.js';
import { planTransfer, type Transfer, tileLayoutOf } from './transfer.js';

/** A unit, and how it gets the factors for a tile's height and for its width. */
export interface Supply {
  readonly unit: MatrixUnit;
  readonly transfers: readonly Transfer[];
}

/** Every field but `stages` is a power of two. */
export interface MatrixTiling {
  /** The sums of a group. */
  readonly height: number;
  readonly width: number;
  /** The terms of one step. */
  readonly depth: number;
  /** The sums of a subgroup. */
  readonly ownHeight: number;
  readonly ownWidth: number;
  /** Sets of subgroups that each have all the group's sums, and take an equal part of each step's terms. */
  readonly slices: number;
  /** The steps that local memory holds. */
  readonly stages: number;
}

/** Where several would do: the one with the range of `f32` first, and the slowest last. */
const PREFERRED_TYPES: readonly FactorType[] = ['bf16', 'f16', 'tf32', 's8', 'u8'];

const SIDES = [16, 32, 64, 128, 256];

/** Their threads and slices. */
const GROUPS = [
  [128, 1],
  [128, 2],
  [128, 4],
  [256, 1],
];

/** The products that each subgroup makes in turn in one step. */
const STEP_PRODUCTS = [2, 4];

const COPIED_STAGES = [2, 3, 4];

/** A factor that passes through registers needs a second barrier with one stage, and has no use for a third. */
const HELD_STAGES = [1, 2];

/** What a thread's registers have room for. */
interface Budget {
  readonly sums: number;
  /** Words of the factors on their way to local memory. */
  readonly staged: number;
  /** Of the factors' fragments. With two, those of a product are loaded during the one before. */
  readonly sets: 1 | 2;
}

const USUAL_BUDGET: Budget = { sums: 128, staged: 48, sets: 2 };

/** Intel's threads have half as many registers, and need one for each address. With more, its compiler spills. */
const COLUMNS_BUDGET: Budget = { sums: 32, staged: 16, sets: 1 };

/** The vectors of sums that a thread takes through the epilogue at once. */
const ROUND_VECTORS = 8;

/** These words after each line of sums put the four lines that a subgroup stores together into different banks. */
export const SUMS_PADDING = 8;

/** Two instructions' right factors come in one load. */
const WIDE_COLUMNS = 16;

export function supplyFor(
  problem: ContractProblem,
  factors: readonly Factor[],
  capabilities: WorkGroupCapabilities,
): Supply | undefined {
  const [choice] = (capabilities.matrixUnits ?? [])
    .flatMap((unit) => {
      const types = !unit.isAsynchronous && factorTypesFor(problem, factors, unit);
      return types ? { unit, types } : [];
    })
    .sort((a, b) => PREFERRED_TYPES.indexOf(a.types[0]) - PREFERRED_TYPES.indexOf(b.types[0]));
  // A CPU that imitates a GPU takes seconds to compile its imitation of a unit.
  if (!choice || capabilities.compactKernels) return undefined;
  const { unit, types } = choice;
  return { unit, transfers: factors.map((factor, at) => planTransfer(problem, factor, types[at], unit, capabilities)) };
}

export function fragmentColumns({ columns, maxColumns }: MatrixUnit): number {
  return Math.max(columns, Math.min(maxColumns, WIDE_COLUMNS));
}

export function budgetOf({ layout }: MatrixUnit): Budget {
  return layout === 'columns' ? COLUMNS_BUDGET : USUAL_BUDGET;
}

export function matrixThreadsOf(
  { height, width, ownHeight, ownWidth, slices }: MatrixTiling,
  unit: MatrixUnit,
): number {
  return (height / ownHeight) * (width / ownWidth) * slices * unit.threads;
}

export function ringLengthOf({ method }: Transfer, { stages }: MatrixTiling): number {
  return method === 'copy' ? stages : Math.min(stages, Math.max(...HELD_STAGES));
}

/** The registers of a thread that hold factors between `fetch` and `put`. */
export function stagedRegisters(tiling: MatrixTiling, { unit, transfers }: Supply): number {
  const words = transfers.map(({ method, type }, at) => {
    const perElement = method === 'copy' ? 0 : method === 'elements' ? 1 : MATRIX_ELEMENT_BYTES[type] / WORD_BYTES;
    return [tiling.height, tiling.width][at] * tiling.depth * perElement;
  });
  return (words[0] + words[1]) / matrixThreadsOf(tiling, unit);
}

/** The lines of sums that pass through local memory together: some rows of fragments from each subgroup. */
export function roundHeight(tiling: MatrixTiling, supply: Supply): number {
  const { height, width, ownHeight, slices } = tiling;
  const least = (height / ownHeight) * supply.unit.rows;
  const fitting = stagedBytes(tiling, supply) / WORD_BYTES / slices / (width + SUMS_PADDING);
  const held = (ROUND_VECTORS * WIDEST_LANES * matrixThreadsOf(tiling, supply.unit)) / width;
  return Math.max(least, floorPowerOfTwo(Math.min(height, fitting, held)));
}

/** The factors and the sums use the same bytes in turn. */
export function localBytes(tiling: MatrixTiling, supply: Supply): number {
  const sums = tiling.slices * roundHeight(tiling, supply) * (tiling.width + SUMS_PADDING);
  return Math.max(stagedBytes(tiling, supply), sums * WORD_BYTES);
}

function stagedBytes(tiling: MatrixTiling, { unit, transfers }: Supply): number {
  const [first, second] = transfers.map((transfer, at) => {
    const { byteLength } = tileLayoutOf(transfer, unit, [tiling.height, tiling.width][at], tiling.depth);
    return ringLengthOf(transfer, tiling) * byteLength;
  });
  return first + second;
}

/** The most nearly square way for `subgroups` to share a tile, with as many sums each as they have registers for. */
function ownTile(unit: MatrixUnit, height: number, width: number, subgroups: number): [number, number] | undefined {
  const sums = (height * width) / subgroups;
  const ownHeight = Math.max(sums / width, Math.min(height, ceilPowerOfTwo(Math.sqrt(sums))));
  const ownWidth = sums / ownHeight;
  const isWhole = ownHeight % unit.rows === 0 && ownWidth % fragmentColumns(unit) === 0;
  return isWhole && sums <= budgetOf(unit).sums * unit.threads ? [ownHeight, ownWidth] : undefined;
}

function* allTilings(unit: MatrixUnit, stageCounts: readonly number[]): Generator<MatrixTiling> {
  for (const [height, width] of SIDES.flatMap((first) => SIDES.map((second) => [first, second]))) {
    for (const [threads, slices] of GROUPS) {
      const own = ownTile(unit, height, width, threads / slices / unit.threads);
      if (!own) continue;
      const [ownHeight, ownWidth] = own;
      const isLarge = 2 * ownHeight * ownWidth >= budgetOf(unit).sums * unit.threads;
      // Slices are for tiles that leave their subgroups too little to do, and more threads for the opposite.
      if (slices > 1 ? isLarge : threads > GROUPS[0][0] && !isLarge) continue;
      for (const products of STEP_PRODUCTS) {
        const depth = slices * products * unit.terms;
        yield* stageCounts.map((stages) => ({ height, width, depth, ownHeight, ownWidth, slices, stages }));
      }
    }
  }
}

/** The tilings that the device has room for. */
export function matrixTilingsFor(supply: Supply, capabilities: WorkGroupCapabilities): MatrixTiling[] {
  const { unit, transfers } = supply;
  const copies = transfers.some(({ method }) => method === 'copy');
  return [...allTilings(unit, copies ? COPIED_STAGES : HELD_STAGES)].filter(
    (tiling) =>
      matrixThreadsOf(tiling, unit) <= capabilities.maxGroupSize &&
      stagedRegisters(tiling, supply) <= budgetOf(unit).staged &&
      localBytes(tiling, supply) <= capabilities.localMemoryBytes,
  );
}

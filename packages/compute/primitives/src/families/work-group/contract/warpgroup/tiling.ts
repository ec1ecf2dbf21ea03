// The shapes that a contraction's tiles can have on a warpgroup's matrix unit, and what each needs of the device.
import type { FactorType, MatrixUnit, WorkGroupCapabilities } from '@tsdnn/core';
import { BANK_ROW_BYTES, COOPERATIVE_FEATURES, MATRIX_ELEMENT_BYTES } from '@tsdnn/kernel/lean';
import type { Extent } from '../../../../problem/extent.js';
import * as extent from '../../../../problem/extent.js';
import { axesWith, type ContractProblem, sizeOf, spaceOf } from '../../../../problem/problem.js';
import { boxLayoutOf } from '../../boxes/box-mover.js';
import { type BoxView, boxViewOf } from '../../boxes/view.js';
import { canTurn } from '../../unit-types.js';
import type { Workload } from '../cost.js';
import { factorTypesFor, isStoredAs } from '../factor-types.js';
import type { Factor } from '../factors.js';
import { type Outlets, outletBytes, outletsFor } from './outlets.js';

export interface WarpgroupShape {
  /** The sums of a group. */
  readonly height: number;
  readonly width: number;
  /** The terms of one step. */
  readonly depth: number;
  /** The warpgroups that multiply. Each has an equal part of the rows. */
  readonly teams: number;
  /** The groups that share a compute unit. While one stores its sums, the other multiplies. */
  readonly residents: number;
}

export interface WarpgroupTiling extends WarpgroupShape {
  /** The steps that local memory holds. */
  readonly stages: number;
  /** The chunks of results that each subgroup may have on their way out. */
  readonly slots: number;
  /** How many are launched. Each takes tiles in turn until none is left. */
  readonly groups: number;
}

/** All that a kernel is generated from. Lists have the factor of the height first, and that of the width second. */
export interface WarpgroupPlan {
  readonly unit: MatrixUnit;
  readonly types: readonly FactorType[];
  readonly views: readonly BoxView[];
  readonly outlets: Outlets;
  readonly tiling: WarpgroupTiling;
}

export type WarpgroupKernel = Omit<WarpgroupPlan, 'tiling'> & { readonly shape: WarpgroupShape };

/** A block has the rows of a unit. */
const ARRANGEMENTS = [
  { blocks: 1, teams: 1, residents: 1 },
  { blocks: 1, teams: 1, residents: 2 },
  { blocks: 2, teams: 1, residents: 1 },
  { blocks: 2, teams: 1, residents: 2 },
  { blocks: 2, teams: 2, residents: 1 },
  { blocks: 4, teams: 2, residents: 1 },
];
const WIDTHS = [32, 64, 96, 128, 192, 256];

/** No box has more than 256 lines, and one that runs along the side has a line for each term. */
const SHORT_SUM_LINES = 4;

/** Half of a thread's registers. */
const THREAD_SUMS = 128;

/** One tile of each factor is in use while the next is on its way. More than the most hide no more latency. */
const [FEWEST_STAGES, MOST_STAGES] = [2, 12];

/** A second slot is worth a stage only if so many are left. */
const [MOST_SLOTS, AMPLE_STAGES] = [2, 4];

/** The device keeps this much of a unit's local memory for each further group. */
const RESERVED_BYTES = 1024;

/** Staged barriers, and what their alignment wastes. */
const BARRIER_BYTES = 512;

export function tileCount({ batches, height, width }: Workload, shape: WarpgroupShape): number {
  return batches * Math.ceil(height / shape.height) * Math.ceil(width / shape.width);
}

/** The kernels whose factors are boxes. The sizes of the sum and of the batch have no say in it. */
export function warpgroupKernelsFor(
  problem: ContractProblem,
  factors: readonly Factor[],
  capabilities: WorkGroupCapabilities,
): WarpgroupKernel[] {
  const { features, matrixUnits = [] } = capabilities;
  if (!features.includes(COOPERATIVE_FEATURES.bulkCopies)) return [];
  return matrixUnits.flatMap((unit) => {
    const types = unit.isAsynchronous && factorTypesFor(problem, factors, unit);
    return types ? [...kernelsOn(problem, factors, unit, types, capabilities)] : [];
  });
}

function* kernelsOn(
  problem: ContractProblem,
  factors: readonly Factor[],
  unit: MatrixUnit,
  types: readonly FactorType[],
  capabilities: WorkGroupCapabilities,
): Generator<WarpgroupKernel> {
  const elementBytes = MATRIX_ELEMENT_BYTES[types[0]];
  const isReadable = (factor: Factor, at: number): boolean =>
    isStoredAs(factor, types[at]) && !factor.panels && (factor.runsAlongSum || canTurn(types[at]));
  if (!factors.every(isReadable)) return;
  const known = new Map<string, BoxView | undefined>();
  const viewOf = (at: number, length: number, depth: number): BoxView | undefined => {
    const key = [at, length, depth].join();
    const side = { axes: factors[at].side, length, isExact: false };
    const sum = { axes: axesWith(problem, 'reduced'), length: depth, isExact: true };
    const [inner, lines] = factors[at].runsAlongSum ? [sum, side] : [side, sum];
    if (!known.has(key)) {
      const view = boxViewOf(factors[at].access, spaceOf(problem), inner, lines, capabilities);
      // The unit would cut the low bits off, and that error has one sign throughout a sum.
      known.set(key, view && { ...view, rounds: types[at] === 'tf32' });
    }
    return known.get(key);
  };
  const depths = depthsFor(sizeOf(problem, axesWith(problem, 'reduced')), unit, BANK_ROW_BYTES / elementBytes);
  const outletsOf = outletsFor(problem, factors, capabilities);
  for (const shape of shapesOf(unit, depths)) {
    const views = [shape.height, shape.width].flatMap((length, at) => viewOf(at, length, shape.depth) ?? []);
    if (views.length === factors.length) yield { unit, types, views, outlets: outletsOf(shape.width), shape };
  }
}

/** One line of terms, two, or all of a short sum that ends within a line, since zeros come slowly. */
function depthsFor(terms: Extent, unit: MatrixUnit, lineTerms: number): number[] {
  const whole = unit.terms * Math.ceil(extent.range(terms)[1] / unit.terms);
  const isShort = whole % lineTerms !== 0 && whole < SHORT_SUM_LINES * lineTerms;
  return [lineTerms, 2 * lineTerms, ...(isShort ? [whole] : [])];
}

function* shapesOf(unit: MatrixUnit, depths: readonly number[]): Generator<WarpgroupShape> {
  for (const width of WIDTHS) {
    for (const { blocks, teams, residents } of ARRANGEMENTS) {
      const height = blocks * unit.rows;
      if ((height * width) / teams / unit.threads > THREAD_SUMS) continue;
      for (const depth of depths) yield { height, width, depth, teams, residents };
    }
  }
}

/** The copy engine is at its best with half a cache line or more, and a whole one where threads would find it cached. */
export function hasLongLines({ terms }: Workload, { views, types }: WarpgroupPlan): boolean {
  const lengths = [terms * MATRIX_ELEMENT_BYTES[types[0]], ...views.map((view) => boxLayoutOf(view).lineBytes)];
  return (views[0].window ? 1 : 2) * Math.min(...lengths) >= BANK_ROW_BYTES;
}

/** Gives the stages all the room that the results leave. There is no plan if that is too little. */
export function fitted(
  workload: Workload,
  { shape, ...kernel }: WarpgroupKernel,
  { localMemoryBytes, computeUnits }: WorkGroupCapabilities,
): WarpgroupPlan | undefined {
  const groups = computeUnits * shape.residents;
  const steps = Math.ceil(workload.terms / shape.depth) * Math.ceil(tileCount(workload, shape) / groups);
  const useful = Math.min(MOST_STAGES, Math.max(FEWEST_STAGES, steps));
  const stageBytes = kernel.views.reduce((sum, view) => sum + boxLayoutOf(view).byteLength, 0);
  const room = (localMemoryBytes + RESERVED_BYTES) / shape.residents - RESERVED_BYTES - BARRIER_BYTES;
  const stagesWith = (slots: number): number =>
    Math.min(useful, Math.floor((room - outletBytes(kernel.outlets, shape, slots)) / stageBytes));
  const slots = stagesWith(MOST_SLOTS) < Math.min(stagesWith(1), AMPLE_STAGES) ? 1 : MOST_SLOTS;
  const stages = stagesWith(slots);
  return stages >= FEWEST_STAGES ? { ...kernel, tiling: { ...shape, stages, slots, groups } } : undefined;
}

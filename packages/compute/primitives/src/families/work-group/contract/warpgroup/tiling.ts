// The shapes that a contraction's tiles can have on a warpgroup's matrix unit, and what each needs of the device.
import type { FactorType, MatrixUnit, WorkGroupCapabilities } from '@tsdnn/core';
import { BANK_ROW_BYTES, MATRIX_ELEMENT_BYTES } from '@tsdnn/kernel/lean';
import { axesWith, spaceOf } from '../../../../problem/problem.js';
import { boxLayoutOf } from '../../boxes/box-mover.js';
import { type BoxView, boxViewOf } from '../../boxes/view.js';
import type { Workload } from '../cost.js';
import { isStoredAs } from '../matrix/transfer.js';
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

/** The height in units' rows, and the teams. */
const ARRANGEMENTS = [
  [1, 1],
  [2, 1],
  [2, 2],
  [4, 2],
];
const WIDTHS = [32, 64, 96, 128, 192, 256];

/** Half of a thread's registers. */
const THREAD_SUMS = 128;

/** One tile of each factor is in use while the next is on its way. More than the most hide no more latency. */
const [FEWEST_STAGES, MOST_STAGES] = [3, 12];
const MOST_SLOTS = 2;

/** The device keeps this much of a unit's local memory for each further group. */
const RESERVED_BYTES = 1024;

/** Staged barriers, and what their alignment wastes. */
const BARRIER_BYTES = 512;

export function tileCount({ batches, height, width }: Workload, shape: WarpgroupShape): number {
  return batches * Math.ceil(height / shape.height) * Math.ceil(width / shape.width);
}

function threadSumsOf({ height, width, teams }: WarpgroupShape, unit: MatrixUnit): number {
  return (height * width) / teams / unit.threads;
}

/** The plans that the device has room for, and whose factors are boxes. */
export function* warpgroupPlansFor(
  workload: Workload,
  unit: MatrixUnit,
  types: readonly FactorType[],
  capabilities: WorkGroupCapabilities,
): Generator<WarpgroupPlan> {
  const { problem, factors } = workload;
  const elementBytes = MATRIX_ELEMENT_BYTES[types[0]];
  // The unit reads only 16-bit tiles across the sum.
  if (
    !factors.every(
      (factor, at) => isStoredAs(factor, types[at]) && !factor.panels && (factor.runsAlongSum || elementBytes === 2),
    )
  )
    return;
  const known = new Map<string, BoxView | undefined>();
  const viewOf = (at: number, length: number, depth: number): BoxView | undefined => {
    const key = [at, length, depth].join();
    const side = { axes: factors[at].side, length, isExact: false };
    const sum = { axes: axesWith(problem, 'reduced'), length: depth, isExact: true };
    const [inner, lines] = factors[at].runsAlongSum ? [sum, side] : [side, sum];
    if (!known.has(key)) known.set(key, boxViewOf(factors[at].access, spaceOf(problem), inner, lines, capabilities));
    return known.get(key);
  };
  for (const width of WIDTHS) {
    const outlets = outletsFor(problem, factors, width, capabilities);
    for (const shape of shapesOf(unit, width, BANK_ROW_BYTES / elementBytes)) {
      const views = [shape.height, width].flatMap((length, at) => viewOf(at, length, shape.depth) ?? []);
      const tiling = views.length === factors.length && fit(workload, shape, views, outlets, capabilities);
      if (tiling) yield { unit, types, views, outlets, tiling };
    }
  }
}

function* shapesOf(unit: MatrixUnit, width: number, lineTerms: number): Generator<WarpgroupShape> {
  for (const [blocks, teams] of ARRANGEMENTS) {
    for (const residents of teams === 1 ? [1, 2] : [1]) {
      for (const depth of [lineTerms, 2 * lineTerms]) {
        const shape = { height: blocks * unit.rows, width, depth, teams, residents };
        if (threadSumsOf(shape, unit) <= THREAD_SUMS) yield shape;
      }
    }
  }
}

/** Gives the stages all the room that the results leave. */
function fit(
  workload: Workload,
  shape: WarpgroupShape,
  views: readonly BoxView[],
  outlets: Outlets,
  { localMemoryBytes, computeUnits }: WorkGroupCapabilities,
): WarpgroupTiling | undefined {
  const groups = computeUnits * shape.residents;
  const steps = Math.max(1, Math.ceil(workload.terms / shape.depth)) * Math.ceil(tileCount(workload, shape) / groups);
  const stageBytes = views.reduce((sum, view) => sum + boxLayoutOf(view).byteLength, 0);
  const room = (localMemoryBytes + RESERVED_BYTES) / shape.residents - RESERVED_BYTES - BARRIER_BYTES;
  const stagesWith = (slots: number): number =>
    Math.min(MOST_STAGES, Math.max(2, steps), Math.floor((room - outletBytes(outlets, shape, slots)) / stageBytes));
  const slots = stagesWith(MOST_SLOTS) < Math.min(stagesWith(1), FEWEST_STAGES + 1) ? 1 : MOST_SLOTS;
  const stages = stagesWith(slots);
  return stages >= Math.min(FEWEST_STAGES, Math.max(2, steps), shape.residents > 1 ? 2 : FEWEST_STAGES)
    ? { ...shape, stages, slots, groups }
    : undefined;
}

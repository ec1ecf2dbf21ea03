// A model of the time that a contraction takes under a tiling, in cycles of a compute unit.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import { axesWith, type ContractProblem } from '../../../problem/problem.js';
import { typicalSize } from '../contiguity.js';
import { type Factor, factorsOf } from './factors.js';
import { type Tiling, threadsOf } from './tiling.js';

/** A contraction's typical sizes. */
export interface Workload {
  readonly factors: readonly Factor[];
  readonly batches: number;
  readonly height: number;
  readonly width: number;
  readonly terms: number;
}

export function workloadOf(problem: ContractProblem): Workload {
  const factors = factorsOf(problem);
  const [height, width] = factors.map(({ side }) => typicalSize(problem, side));
  const [batches, terms] = [axesWith(problem, 'kept'), axesWith(problem, 'reduced')].map((axes) =>
    typicalSize(problem, axes),
  );
  return { factors, batches, height, width, terms };
}

export function estimateCycles(workload: Workload, tiling: Tiling, { computeUnits }: WorkGroupCapabilities): number {
  const { height, width, depth, threadHeight, threadWidth, slices } = tiling;
  const threads = threadsOf(tiling);
  const groups = workload.batches * Math.ceil(workload.height / height) * Math.ceil(workload.width / width);
  const perUnit = Math.ceil(groups / computeUnits);
  const staged = ((height + width) * depth) / threads;
  const instructions = (depth / slices) * (threadHeight * threadWidth + threadHeight + threadWidth) + 4 * staged + 20;
  const step = Math.max((perUnit * instructions * threads) / 128, 600, 2 * instructions);
  return Math.ceil(workload.terms / depth) * step + 1000 + perUnit * threadHeight * threadWidth * threads * 0.05;
}

export function combiningCycles(workload: Workload, parts: number, { computeUnits }: WorkGroupCapabilities): number {
  return 6000 + (parts * workload.batches * workload.height * workload.width) / (4 * computeUnits);
}

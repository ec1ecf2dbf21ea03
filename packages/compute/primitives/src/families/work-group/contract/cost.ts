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

/** What each part of the kernel costs a thread, in products. */
const INSTRUCTIONS = {
  step: 43,
  localRead: 0.62,
  localWrite: 2.1,
  load: 3.3,
  bound: 10,
  group: 91,
  result: 14.6,
  exchange: 1,
};

/** The cycles that a group waits where no other group fills them. */
const LATENCY = { step: 237, instruction: 1, group: 1550, end: 4.5, launch: 3750 };

/** The words that a unit moves in a cycle: of the factors, of the results, and of the parts that it combines. */
const READ_WORDS = 9.3;
const WRITTEN_WORDS = 9.3;
const COMBINED_WORDS = 4.1;

const SUBGROUPS_PER_CYCLE = 4;
const UNIT_REGISTERS = 65_536;

/** For addresses and counters. */
const SPARE_REGISTERS = 24;

/** The three limits combine as a norm of this order: 1 would add them up, and infinity take the largest. */
const OVERLAP = 3.2;

export function workloadOf(problem: ContractProblem): Workload {
  const factors = factorsOf(problem);
  const [height, width] = factors.map(({ side }) => typicalSize(problem, side));
  const [batches, terms] = [axesWith(problem, 'kept'), axesWith(problem, 'reduced')].map((axes) =>
    typicalSize(problem, axes),
  );
  return { factors, batches, height, width, terms };
}

export function estimateCycles(workload: Workload, tiling: Tiling, capabilities: WorkGroupCapabilities): number {
  const { height, width, depth, threadHeight, threadWidth, slices } = tiling;
  const threads = threadsOf(tiling);
  const sums = threadHeight * threadWidth;
  const steps = Math.ceil(workload.terms / depth);
  const groups = workload.batches * Math.ceil(workload.height / height) * Math.ceil(workload.width / width);
  const unitGroups = Math.ceil(groups / capabilities.computeUnits);

  let step = INSTRUCTIONS.step + (depth / slices) * (sums + INSTRUCTIONS.localRead * (threadHeight + threadWidth));
  let registers = SPARE_REGISTERS + sums + 2 * (threadHeight + threadWidth);
  workload.factors.forEach(({ access, runsAlongSum, vector }, at) => {
    const loads = Math.ceil(((at === 0 ? height : width) * depth) / vector.lanes / threads);
    const writes = runsAlongSum ? vector.lanes : 1;
    step += loads * (INSTRUCTIONS.load + INSTRUCTIONS.bound * access.bounds.length + INSTRUCTIONS.localWrite * writes);
    registers += loads * vector.lanes;
  });
  const ends = INSTRUCTIONS.group + sums * (INSTRUCTIONS.result / slices + (slices > 1 ? INSTRUCTIONS.exchange : 0));

  const issuing = (unitGroups * threads * (steps * step + ends)) / (SUBGROUPS_PER_CYCLE * capabilities.subgroupSize);
  const moving = unitGroups * ((steps * (height + width) * depth) / READ_WORDS + (height * width) / WRITTEN_WORDS);
  const waves = Math.ceil(unitGroups / Math.max(1, Math.floor(UNIT_REGISTERS / (threads * registers))));
  const waiting = waves * (steps * (LATENCY.step + LATENCY.instruction * step) + LATENCY.group + LATENCY.end * ends);
  return (issuing ** OVERLAP + moving ** OVERLAP + waiting ** OVERLAP) ** (1 / OVERLAP);
}

/** The second launch, which adds up the sums of a contraction that was cut into `parts`. */
export function combiningCycles(workload: Workload, parts: number, { computeUnits }: WorkGroupCapabilities): number {
  const sums = parts * workload.batches * workload.height * workload.width;
  return LATENCY.launch + sums / computeUnits / COMBINED_WORDS;
}

// A model of the time that a contraction takes under a tiling, in cycles of a compute unit. Its constants are a
// least-squares fit to timings of convolutions and matrix products on an H100, over the whole range of tilings.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import { COOPERATIVE_FEATURES, GROUP_REGISTERS } from '@tsdnn/kernel/lean';
import { axesWith, type ContractProblem, type Problem, sourcesOf } from '../../../problem/problem.js';
import { footprintOf, typicalSize } from '../../analysis.js';
import { type Factor, factorsOf } from './factors.js';
import { type Tiling, threadsOf } from './tiling.js';

/** A contraction's typical sizes. */
export interface Workload {
  readonly problem: ContractProblem;
  readonly factors: readonly Factor[];
  readonly batches: number;
  readonly height: number;
  readonly width: number;
  readonly terms: number;
}

/** What each part of the kernel costs a thread, as so many products. Reads and exchanges count by the word. */
const INSTRUCTIONS = { group: 160, step: 22, load: 9.3, bound: 7.8, localWrite: 3.2, localRead: 0.5, exchange: 6 };

/** The cycles that a group waits for each of these. Other groups can fill them, except at the results. */
const LATENCY = { step: 730, instruction: 0.54, result: 47 };

/** The words that a unit moves in a cycle: of the factors, of the results, and of the parts that it combines. */
const BANDWIDTH = { read: 7.2, write: 13.7, combine: 4 };

/** One more launch. It is the host's time, since a run of short kernels waits for the host. */
const LAUNCH_CYCLES = 5000;

/** The same where a launch starts while the one before it runs. */
const EARLY_LAUNCH_CYCLES = 2000;

/** A unit's share of the bytes that memory moves in a cycle. */
const MEMORY_BYTES_PER_CYCLE = 13;

/** Each product that is written out takes longer to compile. At this price, short kernels give up 2% to save 17%. */
const CYCLES_PER_WRITTEN_PRODUCT = 2;

export const SUBGROUPS_PER_CYCLE = 4;

/** For addresses and counters. */
const SPARE_REGISTERS = 24;

/** Limits combine as a norm of this order: 1 would add them up, and infinity take the largest. */
const OVERLAP = 5.7;

export function workloadOf(problem: ContractProblem): Workload {
  const factors = factorsOf(problem);
  const [height, width] = factors.map(({ side }) => typicalSize(problem, side));
  const batches = typicalSize(problem, axesWith(problem, 'kept'));
  return { problem, factors, batches, height, width, terms: typicalSize(problem, axesWith(problem, 'reduced')) };
}

/** The time of some things that go on at once. */
export function overlapped(cycles: readonly number[]): number {
  return cycles.reduce((sum, part) => sum + part ** OVERLAP, 0) ** (1 / OVERLAP);
}

/** The tiles that the busiest compute unit gets. */
export function unitGroupsOf(
  workload: Workload,
  { height, width }: Pick<Tiling, 'height' | 'width'>,
  { computeUnits }: WorkGroupCapabilities,
): number {
  const groups = workload.batches * Math.ceil(workload.height / height) * Math.ceil(workload.width / width);
  return Math.ceil(groups / computeUnits);
}

/** The groups for which a compute unit has registers, if each thread needs so many. */
export function residentGroups(threads: number, registers: number): number {
  return Math.max(1, Math.floor(GROUP_REGISTERS / (threads * registers)));
}

export function estimateCycles(workload: Workload, tiling: Tiling, capabilities: WorkGroupCapabilities): number {
  const { height, width, depth, threadHeight, threadWidth, slices } = tiling;
  const threads = threadsOf(tiling);
  const sums = threadHeight * threadWidth;
  const steps = Math.ceil(workload.terms / depth);
  const unitGroups = unitGroupsOf(workload, tiling, capabilities);

  let step = INSTRUCTIONS.step + (depth / slices) * (sums + INSTRUCTIONS.localRead * (threadHeight + threadWidth));
  let registers = SPARE_REGISTERS + sums + 2 * (threadHeight + threadWidth);
  workload.factors.forEach(({ access, runsAlongSum, vector }, at) => {
    const loads = Math.ceil(((at === 0 ? height : width) * depth) / vector.lanes / threads);
    const writes = runsAlongSum ? vector.lanes : 1;
    step += loads * (INSTRUCTIONS.load + INSTRUCTIONS.bound * access.bounds.length + INSTRUCTIONS.localWrite * writes);
    registers += loads * vector.lanes;
  });
  const instructions = INSTRUCTIONS.group + steps * step + (slices > 1 ? INSTRUCTIONS.exchange * sums : 0);
  const waves = Math.ceil(unitGroups / residentGroups(threads, registers));

  const issuing = (unitGroups * threads * instructions) / (SUBGROUPS_PER_CYCLE * capabilities.subgroupSize);
  const moving =
    unitGroups * ((steps * (height + width) * depth) / BANDWIDTH.read + (height * width) / BANDWIDTH.write);
  const waiting = waves * steps * (LATENCY.step + LATENCY.instruction * step);
  const storing = (waves * LATENCY.result * sums) / slices;
  const compiling = CYCLES_PER_WRITTEN_PRODUCT * (depth / slices) * sums;
  return overlapped([issuing, moving, waiting]) + storing + compiling;
}

export function launchCycles({ features }: WorkGroupCapabilities): number {
  return features.includes(COOPERATIVE_FEATURES.earlyStarts) ? EARLY_LAUNCH_CYCLES : LAUNCH_CYCLES;
}

/** What it takes to read and write each of a problem's tensors once. No kernel of it is faster. */
export function streamingCycles(problem: Problem, { computeUnits }: WorkGroupCapabilities): number {
  const accesses = [...sourcesOf(problem), ...problem.stores.map(({ target }) => target)];
  return (
    accesses.reduce((sum, access) => sum + footprintOf(problem, access), 0) / computeUnits / MEMORY_BYTES_PER_CYCLE
  );
}

/** The second launch, which adds up the sums of a contraction that was cut into `parts`. */
export function combiningCycles(workload: Workload, parts: number, capabilities: WorkGroupCapabilities): number {
  const sums = parts * workload.batches * workload.height * workload.width;
  return launchCycles(capabilities) + sums / capabilities.computeUnits / BANDWIDTH.combine;
}

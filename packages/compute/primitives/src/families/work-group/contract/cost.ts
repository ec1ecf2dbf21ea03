// What the cost models of all contraction kernels share. Times are in cycles of a compute unit.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import { COOPERATIVE_FEATURES, GROUP_REGISTERS } from '@tsdnn/kernel/lean';
import { axesWith, type ContractProblem, type Problem, sourcesOf } from '../../../problem/problem.js';
import { footprintOf, typicalSize } from '../../analysis.js';
import { type Factor, factorsOf } from './factors.js';

/** A contraction's typical sizes. */
export interface Workload {
  readonly problem: ContractProblem;
  readonly factors: readonly Factor[];
  readonly batches: number;
  readonly height: number;
  readonly width: number;
  readonly terms: number;
}

/** The sums of parts that a unit adds up in a cycle. */
const COMBINED_PER_CYCLE = 4;

/** One more launch. It is the host's time, since a run of short kernels waits for the host. */
const LAUNCH_CYCLES = 5000;

/** The same where a launch starts while the one before it runs. */
const EARLY_LAUNCH_CYCLES = 2000;

/** A unit's share of the bytes that memory moves in a cycle. */
const MEMORY_BYTES_PER_CYCLE = 13;

export const SUBGROUPS_PER_CYCLE = 4;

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
  { height, width }: Readonly<Record<'height' | 'width', number>>,
  { computeUnits }: WorkGroupCapabilities,
): number {
  const groups = workload.batches * Math.ceil(workload.height / height) * Math.ceil(workload.width / width);
  return Math.ceil(groups / computeUnits);
}

/** The groups for which a compute unit has registers, if each thread needs so many. */
export function residentGroups(threads: number, registers: number): number {
  return Math.max(1, Math.floor(GROUP_REGISTERS / (threads * registers)));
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
  return launchCycles(capabilities) + sums / capabilities.computeUnits / COMBINED_PER_CYCLE;
}

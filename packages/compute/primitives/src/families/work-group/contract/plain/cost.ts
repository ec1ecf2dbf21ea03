// A model of the time that a contraction takes without a matrix unit, in cycles of a compute unit. Its
// constants are a least-squares fit to timings of convolutions and matrix products on an H100, over the whole range of tilings.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import { overlapped, residentGroups, SUBGROUPS_PER_CYCLE, unitGroupsOf, type Workload } from '../cost.js';
import { type Tiling, threadsOf } from './tiling.js';

/** What each part of the kernel costs a thread, as so many products. Reads and exchanges count by the word. */
const INSTRUCTIONS = { group: 160, step: 22, load: 9.3, bound: 7.8, localWrite: 3.2, localRead: 0.5, exchange: 6 };

/** The cycles that a group waits for each of these. Other groups can fill them, except at the results. */
const LATENCY = { step: 730, instruction: 0.54, result: 47 };

/** The words that a unit moves in a cycle: of the factors, and of the results. */
const BANDWIDTH = { read: 7.2, write: 13.7 };

/** Each product that is written out takes longer to compile. At this price, short kernels give up 2% to save 17%. */
const CYCLES_PER_WRITTEN_PRODUCT = 2;

/** For addresses and counters. */
const SPARE_REGISTERS = 24;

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

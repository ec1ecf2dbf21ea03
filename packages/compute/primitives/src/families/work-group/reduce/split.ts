// Cuts a long reduction with few outputs into parts for several groups.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import * as extent from '../../../problem/extent.js';
import type { Problem, ReduceProblem } from '../../../problem/problem.js';
import { typicalSize } from '../../analysis.js';
import { canSplitReduction, splitReduction, type TemporaryFactory } from '../../split.js';
import { splitMoments } from '../../split-moments.js';
import { shortRun, splitFirstStage } from '../../split-stages.js';
import { longestReducedAxis } from '../contiguity.js';
import { busyThreads, ceilPowerOfTwo, LINE_WORDS } from '../device.js';
import { COALESCING_THREADS, planReduce, TURNS_IN_FLIGHT } from './plan.js';

/** A second launch takes as long as this many turns. */
const TURNS_PER_LAUNCH = 64;

/** Stages that are kernels of their own read the data anew, and take several launches. */
const PARTS_WORTH_STAGES = 4;

/** A group holds a part of a row, or of each of its columns, that is this long. */
const TERMS_IN_A_PART = 4096;
const TERMS_IN_A_COLUMN = 256;

export function splitReduce(
  problem: ReduceProblem,
  capabilities: WorkGroupCapabilities,
  temporary: TemporaryFactory,
): Problem[] | undefined {
  // A short run wastes part of each cache line, but to spread it takes more launches.
  const isLarge = typicalSize(problem, [...problem.axes.keys()]) > busyThreads(capabilities);
  const run = shortRun(problem, isLarge ? LINE_WORDS : COALESCING_THREADS);
  const acrossColumns = (): Problem[] =>
    splitMoments(problem, run, TERMS_IN_A_COLUMN, temporary) ?? splitFirstStage(problem, run, temporary);
  if (run !== undefined) return acrossColumns();
  const { direction, outputs, terms, sharers, vector } = planReduce(problem, capabilities);
  const turns = extent.typical(terms.count) / sharers;
  const idle = busyThreads(capabilities) / (extent.typical(outputs.count) * sharers);
  const parts = Math.min(idle, turns / TURNS_IN_FLIGHT);
  if (!canSplitReduction(problem)) {
    // A group takes each lane's time too, in every stage.
    if (idle < PARTS_WORTH_STAGES || turns * (direction === 'rows' ? vector.lanes : 1) <= TURNS_PER_LAUNCH)
      return undefined;
    if (direction === 'columns') return acrossColumns();
    return (
      splitMoments(problem, undefined, TERMS_IN_A_PART, temporary) ?? splitFirstStage(problem, undefined, temporary)
    );
  }
  if (!(parts >= 2 && turns - turns / parts > TURNS_PER_LAUNCH)) return undefined;
  const axis = longestReducedAxis(problem);
  const size = typicalSize(problem, [axis]);
  // A power of two keeps the parts aligned.
  const chunk = ceilPowerOfTwo(size / parts);
  return chunk < size ? splitReduction(problem, axis, chunk, temporary) : undefined;
}

// How a reduction moves its largest tensor: along rows or across columns, and in which vectors.
import { bitsOf, type WorkGroupCapabilities } from '@tsdnn/core';
import type { Access } from '../../../problem/access.js';
import { nodesOf } from '../../../problem/expression.js';
import { axesWith, type ReduceProblem } from '../../../problem/problem.js';
import { typicalSize } from '../../analysis.js';
import { stagesOf } from '../../reductions.js';
import type { Vectorization } from '../../tile.js';
import { fastestLast, lastOf, reachOf, stepAlong, wideVectorAlong } from '../contiguity.js';
import { busyThreads, WIDEST_LANES } from '../device.js';

export interface Reading {
  /** What the reductions load. */
  readonly loads: readonly Access[];
  /** Each with the axis last along which the source takes its shortest steps. */
  readonly kept: readonly number[];
  readonly reduced: readonly number[];
  /** The typical size of the last reduced axis. */
  readonly run: number;
  readonly isRows: boolean;
  /** Whether each output has so few terms that one thread takes them all. */
  readonly isWindow: boolean;
  readonly isOnePass: boolean;
  readonly vector: Vectorization;
  readonly vectorBytes: number;
  /** On a busy device: the outputs of windows, or else the terms, for each thread. */
  readonly perThread: number;
  /** The elements of a row that a thread should hold. */
  readonly held: number;
}

export const LARGEST_WINDOW = 64;

/** The sums of wider vectors would take too much local memory to combine. */
const MOST_COLUMN_LANES = 8;

/** A thread that holds this many bytes keeps memory busy. */
const HELD_BYTES = 128;

export function readingOf(problem: ReduceProblem, capabilities: WorkGroupCapabilities): Reading {
  const stages = stagesOf(problem);
  const loads = nodesOf(stages.flat()).flatMap((node) => (node.kind === 'load' ? [node.access] : []));
  const [guide] = [...loads, problem.stores[0].target].sort((a, b) => reachOf(problem, b) - reachOf(problem, a));
  const [kept, reduced] = [axesWith(problem, 'kept'), axesWith(problem, 'reduced')].map((axes) =>
    fastestLast(guide, axes),
  );
  const [keptAxis, reducedAxis] = [kept, reduced].map(lastOf);
  const [run, terms] = [typicalSize(problem, [reducedAxis]), typicalSize(problem, reduced)];
  const isRows = run > 1 && stepAlong(guide, reducedAxis) * run <= stepAlong(guide, keptAxis);
  const isWindow = !isRows && terms <= LARGEST_WINDOW;
  const perThread = (typicalSize(problem, kept) * (isWindow ? 1 : terms)) / busyThreads(capabilities);
  // Where there are weights, registers are better spent on more outputs than on wider vectors.
  const columnLanes = isWindow && loads.length > 1 ? WIDEST_LANES : MOST_COLUMN_LANES;
  const mostLanes = isRows ? perThread : Math.min(perThread, columnLanes);
  const vector = wideVectorAlong(problem, isRows ? reducedAxis : keptAxis, guide, capabilities, mostLanes);
  const vectorBytes = (vector.lanes * bitsOf(guide.dtype)) / 8;
  const held = (8 * HELD_BYTES) / Math.max(bitsOf(guide.dtype), bitsOf('f16'));
  return {
    loads,
    kept,
    reduced,
    run,
    isRows,
    isWindow,
    isOnePass: stages.length === 1,
    vector,
    vectorBytes,
    perThread,
    held,
  };
}

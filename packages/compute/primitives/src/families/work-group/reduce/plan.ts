// How a reduction is shared out: which way threads run, how many share an output, and how many outputs each one has.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import type { Access } from '../../../problem/access.js';
import { nodesOf } from '../../../problem/expression.js';
import * as extent from '../../../problem/extent.js';
import { axesWith, isPerPoint, type Problem, type ReduceProblem } from '../../../problem/problem.js';
import { costOf } from '../../analysis.js';
import { stagesOf } from '../../reductions.js';
import { canSplitReduction, splitReduction, type TemporaryFactory } from '../../split.js';
import { shortRun, splitFirstStage } from '../../split-stages.js';
import type { Vectorization } from '../../tile.js';
import { fastestLast, longestReducedAxis, reachOf, stepAlong, typicalSize, wideVectorAlong } from '../contiguity.js';
import {
  busyThreads,
  ceilPowerOfTwo,
  floorPowerOfTwo,
  LINE_WORDS,
  largestGroup,
  usualGroup,
  WIDEST_LANES,
} from '../device.js';
import { FlatAxes } from '../flat-axes.js';

/** A thread's outputs: `count` neighbours along `axis`, which have loads in common. */
export interface Repeat {
  readonly axis: number;
  readonly count: number;
}

export interface ReducePlan {
  /** Neighbouring threads and lanes take terms of one output in `rows`, and different outputs in `columns`. */
  readonly direction: 'rows' | 'columns';
  readonly vector: Vectorization;
  readonly repeat: Repeat;
  readonly outputs: FlatAxes;
  readonly terms: FlatAxes;
  readonly threads: number;
  /** The threads that take the terms of one output in turns. */
  readonly sharers: number;
  /** The turns that are written out, so that their values stay in registers from stage to stage. */
  readonly heldTurns: number;
  /** The turns in one round of the loop that takes the rest. */
  readonly loopTurns: number;
}

/** Typical sizes, in vectors. A `run` is the terms that lie side by side in memory. */
type Counts = Readonly<Record<'outputs' | 'terms' | 'run' | 'lanes', number>>;

type Sharing = Pick<ReducePlan, 'sharers' | 'threads'>;

const NO_REPEAT: Repeat = { axis: -1, count: 1 };
const REPEAT_COUNTS = [4, 3, 2];

/** A thread has the loads of about this many turns in flight, and sharing fewer does not pay for the barriers. */
const TURNS_IN_FLIGHT = 8;

/** Memory is read in sectors of eight words, so this many neighbours waste none. */
const COALESCING_THREADS = 8;

/** The elements of a row that a thread can keep in registers. */
const HELD_ELEMENTS = 32;

/** Windows up to this size are one thread's. Written out, their coordinates are constants. */
const LARGEST_WINDOW = 32;

/** The scalar instructions that may be written out, which bounds the time that compiling takes. */
const UNROLLED_COST = 2048;

/** A second launch takes as long as this many turns. */
const TURNS_PER_LAUNCH = 64;

/** Stages that are kernels of their own read the data anew, and take several launches. */
const PARTS_WORTH_STAGES = 4;

export function planReduce(problem: ReduceProblem, capabilities: WorkGroupCapabilities): ReducePlan {
  const loads = nodesOf(stagesOf(problem).flat()).flatMap((node) => (node.kind === 'load' ? [node.access] : []));
  const guide = loads.toSorted((a, b) => reachOf(problem, b) - reachOf(problem, a))[0] ?? problem.stores[0].target;
  const [kept, reduced] = [axesWith(problem, 'kept'), axesWith(problem, 'reduced')].map((axes) =>
    fastestLast(guide, axes),
  );
  const [keptAxis, reducedAxis] = [kept[kept.length - 1], reduced[reduced.length - 1]];
  const run = typicalSize(problem, [reducedAxis]);
  const isRows = run > 1 && stepAlong(guide, reducedAxis) * run <= stepAlong(guide, keptAxis);
  const isWindow = !isRows && typicalSize(problem, reduced) <= LARGEST_WINDOW;
  const perThread = typicalSize(problem, isWindow ? kept : [...kept, ...reduced]) / busyThreads(capabilities);
  const vector = wideVectorAlong(problem, isRows ? reducedAxis : keptAxis, guide, capabilities, perThread);
  const lanes = { [vector.axis]: vector.lanes };
  const terms = new FlatAxes(problem, reduced, lanes);
  const termCount = extent.typical(terms.count);
  const outputCount = typicalSize(problem, kept) / (isRows ? 1 : vector.lanes);

  const counts = { outputs: outputCount, terms: termCount, run: run / vector.lanes, lanes: vector.lanes };
  const { sharers, threads } = (isRows ? shareRows : shareColumns)(counts, capabilities);

  const others = kept.filter((axis) => axis !== keptAxis || (isRows && kept.length === 1));
  const { compactKernels } = capabilities;
  const repeat = compactKernels
    ? NO_REPEAT
    : chooseRepeat(problem, loads, others, (outputCount * sharers) / busyThreads(capabilities));
  const turnCost = termCost(problem) * vector.lanes * repeat.count;
  const affordable = compactKernels ? 1 : Math.max(1, Math.floor(UNROLLED_COST / turnCost));
  const turns = Math.ceil(termCount / sharers);
  const holdable = Math.min(affordable, sharers === 1 ? LARGEST_WINDOW : HELD_ELEMENTS / vector.lanes);
  const heldTurns = turns <= holdable ? turns : 0;
  return {
    direction: isRows ? 'rows' : 'columns',
    vector,
    repeat,
    outputs: new FlatAxes(problem, kept, { ...lanes, [repeat.axis]: repeat.count }),
    terms,
    threads,
    sharers,
    heldTurns,
    loopTurns: floorPowerOfTwo(Math.min(affordable, TURNS_IN_FLIGHT / repeat.count, turns / 2)),
  };
}

/** As few sharers as read whole sectors, hold the row between them, and keep the device busy. */
function shareRows({ outputs, terms, run, lanes }: Counts, capabilities: WorkGroupCapabilities): Sharing {
  const coalescing = floorPowerOfTwo(Math.min(COALESCING_THREADS, run));
  const holding = (terms * lanes) / HELD_ELEMENTS;
  const filling = Math.min(busyThreads(capabilities) / outputs, terms);
  const sharers = Math.min(ceilPowerOfTwo(Math.max(coalescing, holding, filling)), largestGroup(capabilities));
  return { sharers, threads: Math.max(sharers, usualGroup(capabilities)) };
}

/** A group spans a line of outputs, and as many sharers of each as keep the device busy. */
function shareColumns({ outputs, terms, lanes }: Counts, capabilities: WorkGroupCapabilities): Sharing {
  const span = Math.min(
    LINE_WORDS / Math.min(lanes, WIDEST_LANES),
    ceilPowerOfTwo(outputs),
    largestGroup(capabilities),
  );
  const filling = ceilPowerOfTwo(Math.min(busyThreads(capabilities) / outputs, terms / TURNS_IN_FLIGHT));
  // Local memory has room for a usual vector of each thread.
  const most = largestGroup(capabilities) / Math.max(1, lanes / WIDEST_LANES);
  const sharers = terms > LARGEST_WINDOW ? Math.min(filling, Math.max(1, most / span)) : 1;
  return { sharers, threads: Math.max(sharers * span, usualGroup(capabilities)) };
}

/** The instructions that each term takes, over all stages. */
function termCost(problem: ReduceProblem): number {
  const operands = stagesOf(problem).flatMap((stage) => stage.map((reduction) => reduction.operand));
  const values = problem.stores.filter((store) => isPerPoint(problem, store)).map((store) => store.value);
  return 1 + costOf([...operands, ...values], (node) => node.kind === 'reduce');
}

/** The repeat along one of `axes` that leaves the fewest loads for each output. Its count is at most `most`. */
function chooseRepeat(problem: Problem, loads: readonly Access[], axes: readonly number[], most: number): Repeat {
  const reduced = axesWith(problem, 'reduced');
  // The share of an output's loads that its neighbour along `axis` does not make too.
  const freshShare = (access: Access, axis: number): number => {
    const step = stepAlong(access, axis);
    if (step === Infinity) return 0;
    const slides = reduced.filter((tap) => step % stepAlong(access, tap) === 0);
    return Math.min(1, ...slides.map((tap) => step / stepAlong(access, tap) / typicalSize(problem, [tap])));
  };
  let [best, fewest] = [NO_REPEAT, loads.length];
  for (const axis of axes) {
    const count = REPEAT_COUNTS.find((each) => each <= most && extent.isMultiple(problem.axes[axis].size, each));
    if (count === undefined) continue;
    const perOutput = loads.reduce((sum, access) => sum + 1 + (count - 1) * freshShare(access, axis), 0) / count;
    if (perOutput < fewest) [best, fewest] = [{ axis, count }, perOutput];
  }
  return best;
}

/** Cuts a long reduction with few outputs into parts for several groups. */
export function splitReduce(
  problem: ReduceProblem,
  capabilities: WorkGroupCapabilities,
  temporary: TemporaryFactory,
): Problem[] | undefined {
  const run = shortRun(problem, COALESCING_THREADS);
  if (run !== undefined) return splitFirstStage(problem, run, temporary);
  const { outputs, terms, sharers } = planReduce(problem, capabilities);
  const turns = extent.typical(terms.count) / sharers;
  const idle = busyThreads(capabilities) / (extent.typical(outputs.count) * sharers);
  const parts = Math.min(idle, turns / TURNS_IN_FLIGHT);
  if (!(parts >= 2 && turns - turns / parts > TURNS_PER_LAUNCH)) return undefined;
  if (!canSplitReduction(problem)) {
    return parts >= PARTS_WORTH_STAGES ? splitFirstStage(problem, undefined, temporary) : undefined;
  }
  const axis = longestReducedAxis(problem);
  const size = typicalSize(problem, [axis]);
  // A power of two keeps the parts aligned.
  const chunk = ceilPowerOfTwo(size / parts);
  return chunk < size ? splitReduction(problem, axis, chunk, temporary) : undefined;
}

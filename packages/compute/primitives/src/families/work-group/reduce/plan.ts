// How a reduction is shared out: which way threads run, how many share an output, and how many outputs each one has.
import { bitsOf, type WorkGroupCapabilities } from '@tsdnn/core';
import { nodesOf } from '../../../problem/expression.js';
import * as extent from '../../../problem/extent.js';
import { axesWith, isPerPoint, type Problem, type ReduceProblem, sourcesOf } from '../../../problem/problem.js';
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
import { chooseRepeat, type Repeat, shiftsOf } from './repeat.js';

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
  /** The turns in one round of the loop that takes the rest. It divides `heldTurns`. */
  readonly loopTurns: number;
}

/** Typical sizes, in vectors. A `run` is the terms that lie side by side in memory. A thread would hold `held` elements. */
type Counts = Readonly<Record<'outputs' | 'terms' | 'run' | 'lanes' | 'held', number>>;

type Sharing = Pick<ReducePlan, 'sharers' | 'threads'>;

/** A thread has the loads of about this many turns in flight, and sharing fewer does not pay for the barriers. */
const TURNS_IN_FLIGHT = 8;
const ELEMENTS_IN_FLIGHT = 16;

/** Memory is read in sectors of eight words, so this many neighbours waste none. */
const COALESCING_THREADS = 8;

/** The elements of a row that a thread can keep in registers. */
const MOST_HELD_ELEMENTS = 104;

/** A thread that holds this many bytes keeps memory busy. */
const HELD_BYTES = 128;
const MOST_HELD_ROWS = 2;

/** The sums of wider vectors would take too much local memory to combine. */
const MOST_COLUMN_LANES = 8;

/** Windows up to this size are one thread's. Written out, their coordinates are constants. */
const LARGEST_WINDOW = 64;

/** A thread holds all the weights of such a window, so wide vectors would leave room for few threads. */
const SMALL_WINDOW = 9;

/** The scalar instructions that may be written out, which bounds the time that compiling takes. */
const UNROLLED_COST = 4096;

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
  const isSmallWindow = isWindow && loads.length > 1 && typicalSize(problem, reduced) <= SMALL_WINDOW;
  const mostLanes = Math.min(perThread, isRows ? Infinity : isSmallWindow ? WIDEST_LANES : MOST_COLUMN_LANES);
  const vector = wideVectorAlong(problem, isRows ? reducedAxis : keptAxis, guide, capabilities, mostLanes);
  const lanes = { [vector.axis]: vector.lanes };
  const terms = new FlatAxes(problem, reduced, lanes);
  const termCount = extent.typical(terms.count);

  // Long sums fill the device by being shared, however few their threads' outputs.
  const { compactKernels } = capabilities;
  const others = kept.filter((axis) => axis !== keptAxis || isRows);
  const mostRepeats = perThread / vector.lanes / (isWindow ? 1 : TURNS_IN_FLIGHT / 2);
  const isOnePass = stagesOf(problem).length === 1;
  const held = (8 * HELD_BYTES) / Math.max(bitsOf(guide.dtype), bitsOf('f16'));
  // Held rows share their scales and shifts, as far as a group can hold them.
  const mostHeld = isRows
    ? Math.min(MOST_HELD_ROWS, (held * largestGroup(capabilities)) / termCount / vector.lanes)
    : 1;
  const most = compactKernels ? 1 : Math.min(mostRepeats, isOnePass ? Infinity : mostHeld);
  const shared = isOnePass ? loads : sourcesOf(problem).filter((access) => reachOf(problem, access) > 1);
  const repeat = chooseRepeat(problem, shared, others, most, isRows ? 2 : 1);
  const repeats = shiftsOf(repeat).length;
  const counts = {
    outputs: typicalSize(problem, kept) / (isRows ? 1 : vector.lanes) / repeats,
    terms: termCount,
    run: run / vector.lanes,
    lanes: vector.lanes,
    // In one pass nothing needs holding, and a subgroup combines its totals without barriers.
    held: isOnePass ? Math.max(held, (termCount * vector.lanes) / capabilities.subgroupSize) : held / repeats,
  };
  const { sharers, threads } = (isRows ? shareRows : shareColumns)(counts, capabilities);

  const turnCost = termCost(problem) * vector.lanes * repeats;
  const affordable = compactKernels ? 1 : Math.max(1, Math.floor(UNROLLED_COST / turnCost));
  const turns = Math.ceil(termCount / sharers);
  const registers = sharers > largestGroup(capabilities) ? 0 : MOST_HELD_ELEMENTS;
  const holdable = Math.min(
    affordable,
    sharers === 1 ? LARGEST_WINDOW : registers / vector.lanes / (isOnePass ? 1 : repeats),
  );
  const heldTurns = turns <= holdable ? turns : 0;
  const inFlight = Math.max(TURNS_IN_FLIGHT, ELEMENTS_IN_FLIGHT / vector.lanes) / repeats;
  // A round that is one line of a window has constant coordinates along it, so neighbouring outputs share its loads.
  const takesLines = sharers === 1 && reduced.length > 1 && run <= Math.min(affordable, LARGEST_WINDOW);
  const loopTurns = takesLines ? Math.max(run, 1) : floorPowerOfTwo(Math.min(affordable, inFlight, turns / 2));
  return {
    direction: isRows ? 'rows' : 'columns',
    vector,
    repeat,
    outputs: new FlatAxes(problem, kept, { ...lanes, ...repeat }),
    terms,
    threads,
    sharers,
    heldTurns,
    loopTurns: extent.greatestCommonDivisor(heldTurns, loopTurns),
  };
}

/** As few sharers as read whole sectors, hold the row between them, and keep the device busy. */
function shareRows({ outputs, terms, run, lanes, held }: Counts, capabilities: WorkGroupCapabilities): Sharing {
  const coalescing = floorPowerOfTwo(Math.min(COALESCING_THREADS, run));
  const holding = (terms * lanes) / held;
  const filling = Math.min(busyThreads(capabilities) / outputs, terms);
  // Rows that are read again must stay in the caches, and fewer of them at a time do.
  const isTooLong = held <= MOST_HELD_ELEMENTS && terms * lanes > MOST_HELD_ELEMENTS * largestGroup(capabilities);
  const most = largestGroup(capabilities, isTooLong);
  const sharers = Math.min(ceilPowerOfTwo(Math.max(coalescing, holding, filling)), most);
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

// How a reduction is shared out: which way threads run, how many share an output, and how many outputs each one has.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import * as extent from '../../../problem/extent.js';
import { isPerPoint, type ReduceProblem, sourcesOf } from '../../../problem/problem.js';
import { costOf, typicalSize } from '../../analysis.js';
import { findMoments, type Moments } from '../../moments.js';
import { stagesOf } from '../../reductions.js';
import type { Vectorization } from '../../tile.js';
import { reachOf } from '../contiguity.js';
import {
  BYTES_PER_THREAD,
  busyThreads,
  ceilPowerOfTwo,
  floorPowerOfTwo,
  LINE_WORDS,
  largestGroup,
  SECTOR_BYTES,
  usualGroup,
  WIDEST_LANES,
} from '../device.js';
import { FlatAxes } from '../flat-axes.js';
import { LARGEST_WINDOW, type Reading, readingOf } from './reading.js';
import { chooseRepeat, type Repeat, shiftsOf, slidesAlong } from './repeat.js';

export interface ReducePlan {
  /** Neighbouring threads and lanes take terms of one output in `rows`, and different outputs in `columns`. */
  readonly direction: 'rows' | 'columns';
  readonly vector: Vectorization;
  readonly repeat: Repeat;
  readonly outputs: FlatAxes;
  readonly terms: FlatAxes;
  readonly threads: number;
  /** The times over that a group takes an output for each of its sharers, where rows are too short to keep it busy. */
  readonly batches: number;
  /** The threads that take the terms of one output in turns. */
  readonly sharers: number;
  /** The turns that are written out, so that their values stay in registers from stage to stage. */
  readonly heldTurns: number;
  /** The turns in one round of the loop that takes the rest. It divides `heldTurns`. */
  readonly loopTurns: number;
  /** The two stages of rows that are not held, if one pass can do both. */
  readonly moments: Moments | undefined;
}

/** Typical sizes, in vectors. A `run` is the terms that lie side by side in memory. A thread would hold `held` elements. */
type Counts = Readonly<Record<'outputs' | 'terms' | 'run' | 'lanes' | 'vectorBytes' | 'held', number>>;

type Sharing = Pick<ReducePlan, 'sharers' | 'threads'>;

/** A thread has the loads of about this many turns in flight, and sharing fewer does not pay for the barriers. */
export const TURNS_IN_FLIGHT = 8;
const ELEMENTS_IN_FLIGHT = 16;

/** Memory is read in sectors of eight words, so this many neighbours waste none. */
export const COALESCING_THREADS = 8;

/** The elements of a row that a thread can keep in registers. */
const MOST_HELD_ELEMENTS = 104;

/** The rows that a thread holds together, and how much of what it should hold makes it full. */
const HELD_ROWS = 2;
const FULL_SHARE = 3 / 4;

/** The taps of a 3x3 window, and the most windows with weights that one thread has registers for. */
const SMALL_WINDOW = 9;
const MOST_WINDOWS = 14;

/** A compiler would start the loads of all terms at once, which leaves registers for few threads. */
const LONGEST_WRITTEN_SUM = 32;

const MOST_BATCHES = 4;

/** A running softmax keeps a round's terms from their maximum to their sum, in the few registers of a large group. */
const RUNNING_ELEMENTS = 32;

/** The scalar instructions that may be written out, which bounds the time that compiling takes. */
const UNROLLED_COST = 4096;

export function planReduce(problem: ReduceProblem, capabilities: WorkGroupCapabilities): ReducePlan {
  const reading = readingOf(problem, capabilities);
  const { isRows, isOnePass, kept, reduced, run, vector, vectorBytes, held } = reading;
  const lanes = { [vector.axis]: vector.lanes };
  const terms = new FlatAxes(problem, reduced, lanes);
  const termCount = extent.typical(terms.count);
  const repeat = capabilities.compactKernels ? {} : repeatFor(problem, reading, capabilities);
  const repeats = shiftsOf(repeat).length;
  const counts = {
    outputs: typicalSize(problem, kept) / (isRows ? 1 : vector.lanes) / repeats,
    terms: termCount,
    run: run / vector.lanes,
    lanes: vector.lanes,
    vectorBytes,
    // In one pass nothing needs holding, and a subgroup combines its totals without barriers.
    held: isOnePass ? Math.max(held, (termCount * vector.lanes) / capabilities.subgroupSize) : held / repeats,
  };
  const { sharers, threads } = (isRows ? shareRows : shareColumns)(counts, capabilities);

  const turnCost = termCost(problem) * vector.lanes * repeats;
  const affordable = capabilities.compactKernels ? 1 : Math.max(1, Math.floor(UNROLLED_COST / turnCost));
  const turns = Math.ceil(termCount / sharers);
  const elements = sharers > largestGroup(capabilities) ? 0 : MOST_HELD_ELEMENTS / (isOnePass ? 1 : repeats);
  const holdable = Math.min(
    affordable,
    sharers === 1 ? (isOnePass ? LONGEST_WRITTEN_SUM : LARGEST_WINDOW) : elements / vector.lanes,
  );
  const heldTurns = turns <= holdable ? turns : 0;
  const inFlight = Math.max(TURNS_IN_FLIGHT, ELEMENTS_IN_FLIGHT / vector.lanes) / repeats;
  // A round that is one line of a window has constant coordinates along it, so neighbouring outputs share its loads.
  const takesLines = sharers === 1 && reduced.length > 1 && run <= Math.min(affordable, LARGEST_WINDOW);
  const moments = isRows && heldTurns === 0 && repeats === 1 ? findMoments(problem) : undefined;
  const mostTurns = Math.min(affordable, inFlight, turns / 2, moments ? RUNNING_ELEMENTS / vector.lanes : Infinity);
  const wanted = ceilPowerOfTwo((BYTES_PER_THREAD * sharers) / (termCount * vectorBytes * repeats));
  const spare = (counts.outputs * sharers) / busyThreads(capabilities);
  return {
    direction: isRows ? 'rows' : 'columns',
    vector,
    repeat,
    outputs: new FlatAxes(problem, kept, { ...lanes, ...repeat }),
    terms,
    threads,
    batches: isRows && heldTurns > 0 ? floorPowerOfTwo(Math.min(wanted, MOST_BATCHES, spare, affordable / turns)) : 1,
    sharers,
    heldTurns,
    loopTurns: extent.greatestCommonDivisor(heldTurns, takesLines ? Math.max(run, 1) : floorPowerOfTwo(mostTurns)),
    moments,
  };
}

/** Long sums fill the device by being shared, however few their threads' outputs. */
function repeatFor(problem: ReduceProblem, reading: Reading, capabilities: WorkGroupCapabilities): Repeat {
  const { isRows, isWindow, isOnePass, loads, kept, reduced, vector, perThread, held } = reading;
  const axes = isRows ? kept : kept.slice(0, -1);
  const most = perThread / vector.lanes / (isWindow ? 1 : TURNS_IN_FLIGHT / 2);
  if (isOnePass && isWindow && loads.length > 1 && axes.some((axis) => slidesAlong(problem, loads, axis))) {
    // A larger window leaves each thread more loads in flight, so fewer threads keep the device busy.
    const slack = Math.max(1, typicalSize(problem, reduced) / SMALL_WINDOW);
    return chooseRepeat(problem, loads, axes, Math.min(most * slack, MOST_WINDOWS), 2);
  }
  if (isOnePass) return chooseRepeat(problem, loads, axes, most, isRows ? 2 : 1);
  if (!isRows || vector.lanes === 1) return {};
  // Held rows share their scales and shifts. Two groups that are full and half as large as the largest may not both
  // find registers, so one of the largest takes the rows of both.
  const share = typicalSize(problem, reduced) / largestGroup(capabilities);
  const fullness = (2 * HELD_ROWS * share) / held;
  const rows = fullness > FULL_SHARE && fullness <= 1 ? 2 * HELD_ROWS : HELD_ROWS;
  const sources = sourcesOf(problem).filter((access) => reachOf(problem, access) > 1);
  return chooseRepeat(problem, sources, axes, Math.min(most, rows, MOST_HELD_ELEMENTS / share), 1);
}

/** As few sharers as read whole sectors, hold the row between them, and keep the device busy. */
function shareRows(
  { outputs, terms, run, lanes, vectorBytes, held }: Counts,
  capabilities: WorkGroupCapabilities,
): Sharing {
  const coalescing = floorPowerOfTwo(Math.min(Math.max(COALESCING_THREADS, SECTOR_BYTES / vectorBytes), run / 2));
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

// The ways to cut a contraction's sum into parts that run side by side, ranked by the cost models.
import { bitsOf, type WorkGroupCapabilities } from '@tsdnn/core';
import { WORD_BYTES } from '@tsdnn/kernel/lean';
import { axesWith, type Choice, type ContractProblem, sizeOf, usesDoubles } from '../../../problem/problem.js';
import { simplify } from '../../../problem/simplify.js';
import { typicalSize } from '../../analysis.js';
import { imaginedTemporary, splitReduction } from '../../split.js';
import { longestReducedAxis } from '../contiguity.js';
import { LINE_WORDS, WIDEST_LANES } from '../device.js';
import { LONGEST_WHOLE_REPEAT } from '../reduce/repeat.js';
import { combiningCycles, overlapped, streamingCycles, type Workload, workloadOf } from './cost.js';
import { type ContractPlan, plansFor } from './plans.js';

const PART_COUNTS = [2, 3, 4, 6, 8, 12, 16, 32, 64, 128, 256];

/** A matrix of a batch with so few products would leave most of the smallest tile empty. */
const TINY_PRODUCTS = 1024;

/** Tuning times this many candidates. They include the best kernel of the whole sum, and of each of the first few cuts. */
const [MOST_CHOICES, SURE_CUTS] = [8, 3];

export interface Cut {
  readonly axis: number;
  /** The length of a part. Absent if the sum stays whole. */
  readonly chunk?: number;
  /** With each of its kernels, the fastest first. */
  readonly cycles: readonly number[];
}

/** The fastest first. There are none for a contraction that takes no tiles. */
export function cutsOf(problem: ContractProblem, capabilities: WorkGroupCapabilities): Cut[] {
  // Tiles are made of vectors, which f64 does not form.
  if (usesDoubles(problem)) return [];
  const workload = workloadOf(problem);
  // A side that does not fill a vector leaves nothing for local memory to share.
  const isThin = Math.min(workload.height, workload.width) < WIDEST_LANES;
  const whole = isThin || isTiny(workload) ? [] : plansFor(workload, capabilities);
  if (whole.length === 0 || (multipliesFewVectors(problem, workload.height) && !whole[0].isUnrivalled)) return [];

  const streaming = streamingCycles(problem, capabilities);
  const cyclesOf = (plans: readonly ContractPlan[], combining: number): number[] =>
    plans.map(({ cycles }) => overlapped([cycles, streaming]) + combining);
  const uncut: Cut = { axis: longestReducedAxis(problem), cycles: cyclesOf(whole, 0) };
  const guesses: (Cut & { readonly chunk: number; readonly combining: number })[] = [];
  for (const [axis, chunk] of chunksOf(problem)) {
    const size = typicalSize(problem, [axis]);
    const parts = Math.ceil(size / chunk);
    const combining = combiningCycles(workload, parts, capabilities);
    if ([uncut, ...guesses].some(({ cycles }) => combining + streaming >= cycles[0])) continue;
    const inParts = { ...workload, batches: workload.batches * parts, terms: (workload.terms / size) * chunk };
    guesses.push({ axis, chunk, combining, cycles: cyclesOf(plansFor(inParts, capabilities), combining) });
  }
  // A cut may change how the factors can be loaded, so one that promises to win is worked out in earnest.
  const cuts = [uncut];
  for (const { combining, ...guess } of guesses.sort(byTime)) {
    if (cuts.some(({ cycles }) => cycles[0] <= guess.cycles[0])) cuts.push(guess);
    else {
      const [parts] = splitReduction(problem, guess.axis, guess.chunk, imaginedTemporary);
      const plans = plansFor(workloadOf(simplify(parts as ContractProblem)), capabilities);
      if (plans.length > 0) cuts.push({ ...guess, cycles: cyclesOf(plans, combining) });
    }
  }
  return cuts.sort(byTime);
}

/** No part of a cut sum is that short. */
function isTiny({ batches, height, width, terms }: Workload): boolean {
  return batches > 1 && terms < LINE_WORDS && height * width * terms <= TINY_PRODUCTS;
}

function byTime(first: Cut, second: Cut): number {
  return first.cycles[0] - second.cycles[0];
}

/** A sum over a batch and its pixels has no long axis. Its outermost can be cut anywhere, and then the next. */
function* chunksOf(problem: ContractProblem): Generator<[axis: number, chunk: number]> {
  const reduced = axesWith(problem, 'reduced');
  const line = Math.max(LINE_WORDS, (LINE_WORDS * WORD_BYTES * 8) / Math.max(8, bitsOf(problem.left.dtype)));
  const units = new Map([[longestReducedAxis(problem), line]]);
  if (!problem.panels && reduced.length > 1) units.set(reduced[0], 1);
  for (const [axis, unit] of units) {
    const size = typicalSize(problem, [axis]);
    for (const chunk of new Set(PART_COUNTS.map((count) => Math.ceil(size / count / unit) * unit))) {
      if (chunk < size) yield [axis, chunk];
    }
  }
}

export function choicesFor(problem: ContractProblem, capabilities: WorkGroupCapabilities): Choice[] {
  const all = cutsOf(problem, capabilities).flatMap(({ chunk, cycles: each }, cut) =>
    each.map((cycles, rank) => ({ cut, rank, cycles: rank === 0 && (cut < SURE_CUTS || !chunk) ? 0 : cycles })),
  );
  return all
    .sort((a, b) => a.cycles - b.cycles)
    .slice(0, MOST_CHOICES)
    .map(({ cut, rank }) => ({ cut, rank }));
}

/** Then a thread can hold its part of all the vectors, and reads runs of weights from memory just once. */
function multipliesFewVectors(problem: ContractProblem, vectors: number): boolean {
  const isRun = axesWith(problem, 'reduced').some((axis) => problem.right.address.coefficients[axis] === 1);
  const isFixed = typeof sizeOf(problem, axesWith(problem, 'row')) === 'number';
  return vectors <= LONGEST_WHOLE_REPEAT && isFixed && isRun && !problem.panels && !problem.arithmetic;
}

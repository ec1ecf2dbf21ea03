// A mean and a variance from one pass through memory. Each part of the data gives its own two while it is in the
// cache, and those are then merged as Chan, Golub and LeVeque describe. So a large mean still cancels nothing.
// A softmax's maximum and sum are merged likewise.

import { LARGEST_FLOAT } from '../math/functions.js';
import { apply, type Expression, load, reduce } from '../problem/expression.js';
import * as extent from '../problem/extent.js';
import { identityIndices, linear } from '../problem/linear.js';
import {
  type Axis,
  axesWith,
  isPerPoint,
  type Problem,
  type ReduceProblem,
  rewriteStores,
} from '../problem/problem.js';
import { Rewriter } from '../problem/rewriter.js';
import { findMoments } from './moments.js';
import { type TemporaryFactory, temporaryOver } from './split.js';
import { detachStages } from './split-stages.js';

/** With fewer terms in a part, its two results are hardly smaller than its data. */
const SHORTEST_PART = 16;

/** A part is `chunk` steps along `axis`, with all of the reduced axes inside that. */
interface Cut {
  readonly axis: number;
  readonly chunk: number;
  readonly terms: number;
}

/** For a normalisation or softmax whose terms divide evenly into parts of up to `longest`. `run` is from `shortRun`. */
export function splitMoments(
  problem: ReduceProblem,
  run: number | undefined,
  longest: number,
  temporary: TemporaryFactory,
): Problem[] | undefined {
  const moments = findMoments(problem);
  const layout = problem.stores.find((store) => isPerPoint(problem, store))?.target.address.coefficients;
  const cut = findCut(problem, run, longest);
  if (!moments || !layout || !cut) return undefined;
  const { axis, chunk, terms } = cut;
  const part = problem.axes.length;
  const parts = extent.floorDivide(problem.axes[axis].size, chunk);
  const space: Axis[] = [
    ...problem.axes.with(axis, { size: chunk, role: 'reduced' }),
    { size: parts, role: 'reduced' },
  ];
  const isWithin = (at: number): boolean => at >= axis && at !== run && at !== part;
  const unchanged = identityIndices(space.length).slice(0, part);

  // The parts' results lie in the order of the data, so that the threads share both out alike.
  const stepOf = (at: number): number =>
    Math.abs(extent.typical(layout[at === part ? axis : at])) * (at === part ? chunk : 1);
  const along = [...space.keys()].filter((at) => !isWithin(at)).sort((a, b) => stepOf(b) - stepOf(a));
  const inParts = unchanged.with(axis, linear(space.length, { [axis]: 1, [part]: chunk }));
  const term = Rewriter.into(space.length, inParts).expression(moments.first.operand);
  const isSoftmax = moments.measure === 'exp';
  // A part that is all minus infinity adds zeros.
  const centerOf = (first: Expression): Expression =>
    isSoftmax ? apply('max', [first, -LARGEST_FLOAT]) : apply('div', [first, terms]);
  const measured = (from: Expression, to: Expression): Expression => apply(moments.measure, [apply('sub', [from, to])]);
  const first = reduce(moments.first.combiner, term);
  const own = [first, reduce('sum', measured(term, centerOf(first)))].map((value) => ({
    value,
    target: temporaryOver(space, along, temporary),
  }));

  const [partFirst, partSecond] = own.map(({ target }) => load(target));
  const total = [moments.first, reduce(moments.first.combiner, partFirst)] as const;
  const center = Rewriter.into(space.length, unchanged, [total]).expression(moments.center);
  const shift = measured(centerOf(partFirst), center);
  const moved = isSoftmax
    ? apply('mul', [shift, partSecond])
    : apply('add', [apply('mul', [shift, terms]), partSecond]);
  const second = [moments.second, reduce('sum', moved)] as const;
  const { stores, rest } = detachStages(problem, 2, run, temporary);
  return [
    { family: 'reduce', axes: space.map((old, at) => (isWithin(at) ? old : { ...old, role: 'kept' })), stores: own },
    {
      family: 'reduce',
      axes: space.map((old, at) => (isWithin(at) ? { ...old, size: 1 } : old)),
      stores: rewriteStores(stores, Rewriter.into(space.length, unchanged, [total, second])),
    },
    rest,
  ];
}

/** The largest even parts. The problem is simplified, so its reduced axes come last, from the outermost. */
function findCut(problem: ReduceProblem, run: number | undefined, longest: number): Cut | undefined {
  let cut: Cut | undefined;
  for (const axis of axesWith(problem, 'reduced').reverse()) {
    const { size } = problem.axes[axis];
    if (axis === run) continue;
    if (typeof size !== 'number' || size === 0) break;
    const inner = cut?.terms ?? 1;
    let chunk = Math.max(1, Math.min(size, Math.floor(longest / inner)));
    while (size % chunk !== 0) chunk--;
    cut = { axis, chunk, terms: inner * chunk };
    if (chunk < size) break;
  }
  return cut && cut.terms >= SHORTEST_PART ? cut : undefined;
}

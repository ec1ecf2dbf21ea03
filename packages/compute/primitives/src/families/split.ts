// Rewrites of one problem into several, for the schedules to choose from.
import type { DataType } from '@tsdnn/core';
import type { ScalarType } from '@tsdnn/kernel';
import { type Access, locate } from '../problem/access.js';
import { type Expression, load, resultOf, sumOf } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { alwaysHolds, type Bound, identityIndices, linear } from '../problem/linear.js';
import {
  type Axis,
  axesWith,
  type ContractProblem,
  isPerPoint,
  type Problem,
  type ReduceProblem,
  rewriteFactors,
  rewriteStores,
  spaceOf,
  sumTypeOf,
} from '../problem/problem.js';
import { Rewriter } from '../problem/rewriter.js';
import { denseByteLength, denseLayout, type View, viewOf } from '../problem/view.js';
import { stagesOf } from './reductions.js';

/** Makes a dense, row-major tensor that lives as long as kernels use it. */
export type TemporaryFactory = (dtype: DataType, shape: readonly Extent[]) => View;

/** For problems that are made only to see what they would cost. */
export const imaginedTemporary: TemporaryFactory = (dtype, shape) =>
  viewOf({ kind: 'temporary', byteLength: denseByteLength(dtype, shape) }, denseLayout(dtype, shape));

/** A temporary with an element for each point of the `along` axes, in that order. */
export function temporaryOver(
  axes: readonly Axis[],
  along: readonly number[],
  temporary: TemporaryFactory,
  type: ScalarType = 'f32',
): Access {
  const space = spaceOf({ axes });
  const shape = along.map((axis) => space[axis]);
  const indices = along.map((axis) => linear(axes.length, { [axis]: 1 }));
  return locate(temporary(type === 's32' ? 's32' : 'f32', shape), space, indices);
}

/** The axes of a problem that reads a temporary: those that were reduced are gone. */
function afterReduction(axes: readonly Axis[]): Axis[] {
  return axes.map(({ size, role }) => ({ size: role === 'reduced' ? 1 : size, role: 'kept' }));
}

/** A contraction that stores its bare sums with the columns contiguous, and a map for what was fused behind it. */
export function splitEpilogue(problem: ContractProblem, temporary: TemporaryFactory): Problem[] {
  const result = resultOf(sumTypeOf(problem));
  const sums = temporaryOver(problem.axes, axesWith(problem, 'kept', 'row', 'column'), temporary, result.type);
  const stores = rewriteStores(problem.stores, new Rewriter((same) => same, [[result, load(sums)]]));
  return [
    { ...problem, stores: [{ value: result, target: sums }] },
    { family: 'map', axes: afterReduction(problem.axes), stores },
  ];
}

/** Whether `splitReduction` takes the problem. */
export function canSplitReduction(problem: Problem): problem is ContractProblem | ReduceProblem {
  if (problem.family !== 'reduce') return problem.family === 'contract';
  return stagesOf(problem).length === 1 && !problem.stores.some((store) => isPerPoint(problem, store));
}

/**
 * Cuts a reduced axis into parts of `chunk` points that run side by side, along a new `kept` axis. A second problem
 * combines them in a fixed order. If the last part is short, the reduction or both factors get a bound.
 */
export function splitReduction(
  problem: ContractProblem | ReduceProblem,
  axis: number,
  chunk: number,
  temporary: TemporaryFactory,
): Problem[] {
  const { size } = problem.axes[axis];
  const part = problem.axes.length;
  const parts = extent.ceilDivide(size, chunk);
  const axes: Axis[] = [...problem.axes.with(axis, { size: chunk, role: 'reduced' }), { size: parts, role: 'kept' }];
  const unchanged = identityIndices(axes.length).slice(0, part);
  const whole: Bound = { position: linear(axes.length, { [axis]: 1, [part]: chunk }), limit: size };
  const bounds = alwaysHolds(whole, spaceOf({ axes })) ? [] : [whole];
  const rewriter = Rewriter.into(axes.length, unchanged.with(axis, whole.position), [], bounds);

  const along = [part, ...axesWith(problem, 'kept', 'row', 'column')];
  const sums: Expression[] = problem.family === 'contract' ? [resultOf(sumTypeOf(problem))] : stagesOf(problem)[0];
  const stores = sums.map((sum) => ({
    value: rewriter.expression(sum),
    target: temporaryOver(axes, along, temporary, sum.type),
  }));
  const first: Problem =
    problem.family === 'contract'
      ? { ...problem, axes, stores, ...rewriteFactors(problem, rewriter) }
      : { ...problem, axes, stores };

  const totals = sums.map((sum, at): [Expression, Expression] => [
    sum,
    { ...sumOf(load(stores[at].target)), ...(sum.kind === 'reduce' && { combiner: sum.combiner }) },
  ]);
  const second: Problem = {
    family: 'reduce',
    axes: [...afterReduction(problem.axes), { size: parts, role: 'reduced' }],
    stores: rewriteStores(problem.stores, Rewriter.into(axes.length, unchanged, totals)),
  };
  return [first, second];
}

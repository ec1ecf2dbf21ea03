// Maps and reductions over a tensor's own axes, without blocks.
import { broadcast, locate } from '../problem/access.js';
import { convert, type Expression, load, RESULT } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import { alwaysHolds, type Linear } from '../problem/linear.js';
import { type Axis, rewriteStores, type Store } from '../problem/problem.js';
import { Rewriter } from '../problem/rewriter.js';
import type { View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';

/** `view` at each point of `space`, repeated along the axes that it lacks. */
export function read(view: View, space: readonly Extent[]): Expression {
  return load(broadcast(view, space));
}

export function readFloat(view: View, space: readonly Extent[]): Expression {
  return convert(read(view, space), 'f32');
}

/** `view` as f32, at `indices` for each point of `space`. Outside the view it is 0. */
export function readAt(view: View, space: readonly Extent[], indices: readonly Linear[]): Expression {
  return convert(load(locate(view, space, indices)), 'f32');
}

/** Stores `value` into `dst`. Along an axis where `dst` has size 1, the space's is 1 or reduced. */
export function storeTo(dst: View, value: Expression, space: readonly Extent[] = dst.shape): Store {
  return { value, target: broadcast(dst, space) };
}

/**
 * `storeTo` from another space, whose points are at `indices` in `dst`, and where `RESULT` is `result`. Points that
 * fall outside `dst` touch no memory.
 */
export function storeAt(
  dst: View,
  value: Expression,
  space: readonly Extent[],
  indices: readonly Linear[],
  result: Expression = RESULT,
): Store {
  const bounds = indices.map((position, axis) => ({ position, limit: dst.shape[axis] }));
  const domain = bounds.filter((bound) => !alwaysHolds(bound, space));
  return rewriteStores([storeTo(dst, value)], Rewriter.into(space.length, indices, [[RESULT, result]], domain))[0];
}

export function axesOf(space: readonly Extent[], reduced: readonly number[] = []): Axis[] {
  return space.map((size, axis) => ({ size, role: reduced.includes(axis) ? 'reduced' : 'kept' }));
}

/** `value` is an expression over the axes of `dst`. */
export function lowerMap(program: ProgramBuilder, dst: View, value: Expression): void {
  program.add({ family: 'map', axes: axesOf(dst.shape), stores: [storeTo(dst, value)] });
}

/** `value` is an expression over `space`. On the `reduced` axes, `dst` has either the space's sizes or ones. */
export function lowerReduce(
  program: ProgramBuilder,
  space: readonly Extent[],
  reduced: readonly number[],
  dst: View,
  value: Expression,
): void {
  program.add({ family: 'reduce', axes: axesOf(space, reduced), stores: [storeTo(dst, value, space)] });
}

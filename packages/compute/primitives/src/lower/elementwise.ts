// Maps and reductions over a tensor's own axes, and the copies that are made of them.
import { broadcast, locate } from '../problem/access.js';
import { convert, type Expression, load, scalarTypeOf } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { type Linear, linear } from '../problem/linear.js';
import type { Axis, Store } from '../problem/problem.js';
import { slice, type View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';

/** `view` at each point of `space`, repeated along the axes that it lacks. */
export function read(view: View, space: readonly Extent[]): Expression {
  return load(broadcast(view, space));
}

/** Stores `value`, converted, into `dst`. Along an axis where `dst` has size 1, the space's is 1 or reduced. */
export function storeTo(dst: View, value: Expression, space: readonly Extent[] = dst.shape): Store {
  return { value: convert(value, scalarTypeOf(dst.dtype)), target: broadcast(dst, space) };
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

/** A blocked view as a plain one with an axis for each block, and its logical coordinates in terms of those axes. */
function unblock(view: View): { readonly physical: View; readonly coordinates: Linear[] } {
  const rank = view.shape.length;
  const sizes = view.blocks.map((block) => block.size);
  const terms: Record<number, Extent>[] = view.shape.map(() => ({}));
  const spans = view.shape.map(() => 1);
  for (const [at, { axis, size }] of [...view.blocks.entries()].reverse()) {
    terms[axis][rank + at] = spans[axis];
    spans[axis] *= size;
  }
  const shape = [...view.shape.map((size, axis) => extent.ceilDivide(size, spans[axis])), ...sizes];
  const strides = [...view.strides, ...sizes.map((_, at) => extent.product(sizes.slice(at + 1)))];
  return {
    physical: { ...view, shape, strides, blocks: [] },
    coordinates: terms.map((inner, axis) => linear(shape.length, { ...inner, [axis]: spans[axis] })),
  };
}

/** Copies between any two layouts of one shape. The padding of `dst` gets zeros. */
export function lowerReorder(program: ProgramBuilder, src: View, dst: View): void {
  if (src.blocks.length > 0 && dst.blocks.length > 0) {
    lowerReorder(program, withoutBlocks(program, src), dst);
  } else if (src.blocks.length > 0) {
    const { physical, coordinates } = unblock(src);
    const value = convert(read(physical, physical.shape), scalarTypeOf(dst.dtype));
    const target = locate(dst, physical.shape, coordinates);
    program.add({ family: 'map', axes: axesOf(physical.shape), stores: [{ value, target }] });
  } else {
    const { physical, coordinates } = unblock(dst);
    lowerMap(program, physical, load(locate(src, physical.shape, coordinates)));
  }
}

/** A scratch tensor without blocks, with the order of axes that is nearest to the blocked view's. */
export function plainTemporaryLike(program: ProgramBuilder, view: View): View {
  const innermost = view.blocks.at(-1)?.axis;
  const step = (axis: number): number => (axis === innermost ? 0 : extent.typical(view.strides[axis]));
  const order = [...view.shape.keys()].sort((a, b) => step(b) - step(a));
  return program.temporary(view.dtype, view.shape, order);
}

/** `view` itself if it has no blocks, and otherwise a copy. */
export function withoutBlocks(program: ProgramBuilder, view: View): View {
  if (view.blocks.length === 0) return view;
  const copy = plainTemporaryLike(program, view);
  lowerReorder(program, view, copy);
  return copy;
}

/** `dst` has no blocks. */
export function lowerConcat(program: ProgramBuilder, sources: readonly View[], axis: number, dst: View): void {
  let start: Extent = 0;
  for (const source of sources) {
    lowerReorder(program, source, slice(dst, axis, start, source.shape[axis]));
    start = extent.add(start, source.shape[axis]);
  }
}

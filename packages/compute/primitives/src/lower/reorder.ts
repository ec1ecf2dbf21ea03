// Work on tensors in any layout, blocked ones too: element-wise expressions, copies and concatenation.

import type { MemoryDescriptor } from '@tsdnn/core';
import { locate } from '../problem/access.js';
import { apply, constant, convert, type Expression, inside, load } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { alwaysHolds, type Linear, linear } from '../problem/linear.js';
import { slice, type View, viewOf } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { axesOf, lowerMap, read } from './elementwise.js';

/** Gives a tensor at each point of a destination, repeated along the axes that it lacks. */
export type Reader = (view: View) => Expression;

/** A blocked view as a plain one with an axis for each block, and its logical coordinates in terms of those axes. */
export function unblock(view: View): { readonly physical: View; readonly coordinates: Linear[] } {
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

/**
 * The size of the block, if all the [N, C, ...] views have their channels in blocks of it, and no others. Work on whole
 * blocks must end with `clearPadding`.
 */
export function commonChannelBlock(views: readonly (View | undefined)[]): number | undefined {
  const size = views[0]?.blocks[0]?.size;
  const fits = ({ blocks }: View): boolean => blocks.length === 1 && blocks[0].axis === 1 && blocks[0].size === size;
  return views.every((view) => !view || fits(view)) ? size : undefined;
}

/** Zeroes the channels that fill up the last block of each view, if it has such. */
export function clearPadding(program: ProgramBuilder, ...views: readonly (View | undefined)[]): void {
  for (const view of views) {
    const size = view && commonChannelBlock([view]);
    if (!size || extent.isMultiple(view.shape[1], size)) continue;
    const channels = extent.concrete(view.shape[1]);
    const last = slice(unblock(view).physical, 1, Math.floor(channels / size), 1);
    lowerMap(program, slice(last, view.shape.length, channels % size, size - (channels % size)), constant(0));
  }
}

/** For work that treats all channels alike: each block of them as an image of its own, with its channels last. */
export function blocksAsImages<Views extends readonly (View | undefined)[]>(views: Views): Views | undefined {
  const size = commonChannelBlock(views);
  if (size === undefined) return undefined;
  const blocksIn = ({ shape }: View): Extent => extent.ceilDivide(shape[1], size);
  const isEven = (view: View): boolean =>
    extent.same(view.strides[0], extent.multiply(view.strides[1], blocksIn(view)));
  const asImages = (view: View): View => ({
    ...view,
    shape: view.shape.toSpliced(0, 2, extent.multiply(view.shape[0], blocksIn(view)), size),
    strides: view.strides.toSpliced(0, 2, view.strides[1], 1),
    blocks: [],
  });
  if (!views.every((view) => !view || isEven(view))) return undefined;
  return views.map((view) => view && asImages(view)) as readonly (View | undefined)[] as Views;
}

function sharesBlocks(view: View, dst: View): boolean {
  return (
    view.shape.length === dst.shape.length &&
    view.blocks.length === dst.blocks.length &&
    dst.blocks.every(
      ({ axis, size }, at) =>
        view.blocks[at].axis === axis && view.blocks[at].size === size && view.shape[axis] === dst.shape[axis],
    )
  );
}

/** One map in the order of `dst`'s memory, whose padding gets zeros. Only sources with other blocks are copied first. */
export function lowerElementwise(program: ProgramBuilder, dst: View, compute: (read: Reader) => Expression): void {
  const { physical, coordinates } = unblock(dst);
  const space = physical.shape;
  const value = compute((view) => {
    if (sharesBlocks(view, dst)) return read(unblock(view).physical, space);
    const aligned = coordinates.slice(dst.shape.length - view.shape.length);
    const indices = aligned.map((index, axis) => (view.shape[axis] === 1 ? linear(space.length, {}) : index));
    return load(locate(withoutBlocks(program, view), space, indices));
  });
  const real = coordinates
    .map((position, axis) => ({ position, limit: dst.shape[axis] }))
    .filter((bound) => !alwaysHolds(bound, space));
  lowerMap(program, physical, real.length === 0 ? value : apply('select', [inside(real), value, 0]));
}

/** Copies between any two layouts and types of one shape. Integers saturate. */
export function lowerReorder(program: ProgramBuilder, src: View, dst: View): void {
  const converted = (element: Expression): Expression => (src.dtype === dst.dtype ? element : convert(element, 'f32'));
  if (src.blocks.length === 0 || dst.blocks.length > 0) {
    lowerElementwise(program, dst, (reader) => converted(reader(src)));
    return;
  }
  const { physical, coordinates } = unblock(src);
  const value = converted(read(physical, physical.shape));
  const target = locate(dst, physical.shape, coordinates);
  program.add({ family: 'map', axes: axesOf(physical.shape), stores: [{ value, target }] });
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

/** A temporary that may have blocks. Its type is kept even in a program that computes in f64. */
export function temporaryIn(program: ProgramBuilder, layout: MemoryDescriptor): View {
  return viewOf(program.temporary('u8', [layout.byteLength]).buffer, layout);
}

export function copyIn(program: ProgramBuilder, view: View, layout: MemoryDescriptor): View {
  const copy = temporaryIn(program, layout);
  lowerReorder(program, view, copy);
  return copy;
}

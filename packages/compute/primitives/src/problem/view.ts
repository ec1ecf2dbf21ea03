// Tensors as a program sees them: a layout over one of its buffers, with sizes that may be symbolic.
import { type Block, bitsOf, type DataType, type MemoryDescriptor, type MemoryStorage } from '@tsdnn/core';
import type { Extent } from './extent.js';
import * as extent from './extent.js';

/** Memory that a program's kernels use. Buffers are told apart by identity, and `ProgramBuilder` makes them. */
export type ProgramBuffer = { readonly byteLength: Extent } & (
  | { readonly kind: 'argument'; readonly slot: number }
  | { readonly kind: 'temporary' }
  /** A temporary of one block of a pipeline, in its thread's local memory. */
  | { readonly kind: 'local' }
  /** A constant that the program uploads itself. */
  | { readonly kind: 'table'; readonly data: ArrayBufferView }
  /** No launch of the program writes it. */
  | { readonly kind: 'constant'; readonly storage: MemoryStorage }
);

/** The fields mean what they do in `MemoryDescriptor`, except that a stride may be negative. */
export interface Layout {
  readonly dtype: DataType;
  readonly shape: readonly Extent[];
  readonly strides: readonly Extent[];
  readonly offset: Extent;
  readonly blocks: readonly Block[];
}

export interface View extends Layout {
  readonly buffer: ProgramBuffer;
}

export function viewOf(buffer: ProgramBuffer, layout: Layout | MemoryDescriptor): View {
  const { dtype, shape, strides, offset, blocks } = layout;
  return { buffer, dtype, shape, strides, offset, blocks };
}

/** A layout without gaps. `order` lists the axes from outermost to innermost, and is row-major by default. */
export function denseLayout(
  dtype: DataType,
  shape: readonly Extent[],
  order: readonly number[] = [...shape.keys()],
): Layout {
  const strides = new Array<Extent>(shape.length);
  let stride: Extent = 1;
  for (const axis of order.toReversed()) {
    strides[axis] = stride;
    stride = extent.multiply(stride, shape[axis] || 1);
  }
  return { dtype, shape, strides, offset: 0, blocks: [] };
}

export function denseByteLength(dtype: DataType, shape: readonly Extent[]): Extent {
  return extent.ceilDivide(extent.multiply(extent.product(shape), bitsOf(dtype)), 8);
}

/** The order of axes with axis 1, the channels, innermost. */
export function channelsLast(rank: number): number[] {
  const axes = [...Array(rank).keys()];
  return rank < 3 ? axes : [0, ...axes.slice(2), 1];
}

/** The axes from outermost to innermost. Axes that do not move through memory come first. */
export function orderOf({ shape, strides }: Layout): number[] {
  const steps = strides.map((stride, axis) => (shape[axis] !== 1 && Math.abs(extent.typical(stride))) || 2 ** 53);
  return [...shape.keys()].sort((a, b) => steps[b] - steps[a]);
}

/** Axis `order[i]` becomes axis `i`. */
export function permute<Permuted extends Layout>(layout: Permuted, order: readonly number[]): Permuted {
  return {
    ...layout,
    shape: order.map((axis) => layout.shape[axis]),
    strides: order.map((axis) => layout.strides[axis]),
    blocks: layout.blocks.map(({ axis, size }) => ({ axis: order.indexOf(axis), size })),
  };
}

/** `size` elements along an axis without blocks, from `start`, `step` apart. */
export function slice<Sliced extends Layout>(
  layout: Sliced,
  axis: number,
  start: Extent,
  size: Extent,
  step = 1,
): Sliced {
  return {
    ...layout,
    shape: layout.shape.with(axis, size),
    strides: layout.strides.with(axis, extent.multiply(layout.strides[axis], step)),
    offset: extent.add(layout.offset, extent.multiply(start, layout.strides[axis])),
  };
}

/** The same tensor with axes of size 1 before and after its own. */
export function withUnitAxes(view: View, before: number, after: number): View {
  const surround = (items: readonly Extent[], unit: Extent): Extent[] => [
    ...Array<Extent>(before).fill(unit),
    ...items,
    ...Array<Extent>(after).fill(unit),
  ];
  const blocks = view.blocks.map(({ axis, size }) => ({ axis: axis + before, size }));
  return { ...view, shape: surround(view.shape, 1), strides: surround(view.strides, 0), blocks };
}

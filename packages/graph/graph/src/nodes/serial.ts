// Makes the nodes whose loops depend on data, which have kernels of their own.
import type { DataType } from '@tsdnn/core';
import {
  type Combiner,
  type Extent,
  extent,
  lowerScatter,
  lowerSort,
  lowerTotals,
  permute,
  type View,
} from '@tsdnn/primitives/lowering';
import { cast, createNode, isEmpty } from './create.js';
import type { Node, Operation, Sizes } from './node.js';
import { reshape, transpose } from './views.js';

type Lowered = Extract<Operation, { kind: 'lowered' }>;

export function lowered(inputs: readonly Node[], dtype: DataType, shape: Sizes, lower: Lowered['lower']): Node {
  return createNode({ kind: 'lowered', lower }, inputs, dtype, shape);
}

function withAxisLast(view: View, axis: number): View {
  return permute(view, [...[...view.shape.keys()].filter((other) => other !== axis), axis]);
}

/** Each element combined with all those before it along `axis`. */
export function runningTotals(combiner: Combiner, src: Node, axis: number): Node {
  return lowered([src], src.dtype, src.shape, (program, [view], dst) =>
    lowerTotals(program, combiner, withAxisLast(view, axis), withAxisLast(dst, axis)),
  );
}

/** A reduction of a tensor with elements, exact in its own type. The axes stay with size 1. */
export function totals(combiner: Combiner, src: Node, axes: readonly number[]): Node {
  const kept = [...src.shape.keys()].filter((axis) => !axes.includes(axis));
  const [outer, inner] = [kept, axes].map((some) => some.map((axis) => src.shape[axis]));
  const rows = reshape(transpose(src, [...kept, ...axes]), [...outer, extent.product(inner)]);
  const result = lowered([rows], src.dtype, [...outer, 1], (program, [view], dst) =>
    lowerTotals(program, combiner, view, dst),
  );
  return reshape(
    result,
    src.shape.map((size, axis) => (axes.includes(axis) ? 1 : size)),
  );
}

/** The s32 positions along `axis` of the first `count` keys in sorted order. Equal keys keep their order. */
export function sortedOrder(keys: Node, axis: number, descending: boolean, count: Extent = keys.shape[axis]): Node {
  return lowered([keys], 's32', keys.shape.with(axis, count), (program, [view], dst) =>
    lowerSort(program, withAxisLast(view, axis), withAxisLast(dst, axis), descending),
  );
}

/**
 * `src` with each update put at its index along `axis`, or combined with what is there. The indices have the updates'
 * shape, which fits into the source's along the other axes, and are clamped to the axis.
 */
export function scatter(src: Node, axis: number, indices: Node, updates: Node, combiner?: Combiner): Node {
  if (isEmpty(updates.shape)) return src;
  const lower: Lowered['lower'] = (program, [, at, given], dst) =>
    lowerScatter(program, combiner, withAxisLast(at, axis), withAxisLast(given, axis), withAxisLast(dst, axis));
  return createNode(
    { kind: 'lowered', updates: true, lower },
    [src, cast(indices, 's32'), updates],
    src.dtype,
    src.shape,
  );
}

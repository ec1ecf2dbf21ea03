// Importers of the ops that write into a copy of a tensor.
import type { Value } from '@tsdnn/graph';
import {
  cast,
  checkAxis,
  checkRank,
  expand,
  indices,
  map,
  type Node,
  optional,
  reshape,
  scatter,
  slice,
} from '@tsdnn/graph/lowering';
import { type Combiner, extent } from '@tsdnn/primitives/lowering';
import type { Importers, OnnxNode } from '../node.js';
import { add, checkedIndices, elements, expectShape, misfit, mul, ones, positionsAlong, sizeAs } from './nodes.js';

const SCHEMA = [elements('data'), indices('indices'), elements('updates')];

function combinerOf(node: OnnxNode): Combiner | undefined {
  const reduction = node.choice('reduction', ['none', 'add', 'mul', 'max', 'min']);
  if (reduction === 'none') return undefined;
  if (node.input(0).dtype === 'boolean') node.refuse('a reduction of booleans');
  return reduction === 'add' ? 'sum' : reduction;
}

function scatterElements(node: OnnxNode): Value[] {
  const [given, combiner] = [node.integer('axis') ?? 0, combinerOf(node)];
  return node.lower(SCHEMA, ([data, at, updates]) => {
    const axis = checkAxis('axis', given, data.shape.length);
    const fits =
      at.shape.length === data.shape.length &&
      at.shape.every((size, other) => other === axis || extent.isAtMost(size, data.shape[other]));
    if (!fits) throw misfit('indices', at, 'a shape that fits into that of the data');
    return scatter(
      data,
      axis,
      checkedIndices(at, data.shape[axis]),
      expectShape('updates', updates, at.shape),
      combiner,
    );
  });
}

function scatterNd(node: OnnxNode): Value[] {
  const combiner = combinerOf(node);
  return node.lower(SCHEMA, ([data, at, updates]) => {
    checkRank('indices', at, 1);
    const [outer, depth] = [at.shape.slice(0, -1), extent.concrete(at.shape[at.shape.length - 1])];
    if (depth < 1 || depth > data.shape.length) throw misfit('indices', at, `1 to ${data.shape.length} coordinates`);
    const [indexed, inner, count] = [data.shape.slice(0, depth), data.shape.slice(depth), extent.product(outer)];
    const rows = indexed
      .map((size, axis) => checkedIndices(slice(at, outer.length, axis, 1), size))
      .reduce((sum, coordinate, axis) => add(mul(sum, sizeAs('s32', indexed[axis])), coordinate));
    const slices = reshape(expectShape('updates', updates, [...outer, ...inner]), [count, ...inner]);
    const spread = expand(reshape(rows, [count, ...ones(inner.length)]), slices.shape);
    return reshape(
      scatter(reshape(data, [extent.product(indexed), ...inner]), 0, spread, slices, combiner),
      data.shape,
    );
  });
}

/** `cache` with `update` written along `axis`, from a start for each item of the batch. */
export function writeInto(cache: Node, update: Node, axis: number, starts?: Node, wraps = false): Node {
  const { shape } = expectShape('update', update, cache.shape.with(axis, update.shape[axis] ?? 0));
  let places = positionsAlong(shape, axis, 's64');
  if (starts) {
    const offsets = cast(expectShape('write_indices', starts, [shape[0]]), 's64');
    places = add(places, reshape(offsets, [shape[0], ...ones(shape.length - 1)]));
  }
  if (wraps) places = map('remainder', [places, sizeAs('s64', cache.shape[axis])]);
  return scatter(cache, axis, expand(checkedIndices(places, cache.shape[axis]), shape), update);
}

function tensorScatter(node: OnnxNode): Value[] {
  const [axis, mode] = [node.integer('axis') ?? -2, node.choice('mode', ['linear', 'circular'])];
  return node.lower(
    [elements('past_cache'), elements('update'), optional(indices('write_indices'))],
    ([cache, update, starts]) =>
      writeInto(cache, update, checkAxis('axis', axis, cache.shape.length), starts, mode === 'circular'),
  );
}

export const SCATTER_IMPORTERS: Importers = {
  Scatter: scatterElements,
  ScatterElements: scatterElements,
  ScatterND: scatterNd,
  TensorScatter: tensorScatter,
};

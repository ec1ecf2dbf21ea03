// Importers of the ops whose results' shapes depend on data. Each counts what it selects, which ends a stage of the run.
import { UnimplementedError } from '@tsdnn/core';
import type { Value } from '@tsdnn/graph';
import {
  applyOp,
  cast,
  checkAxis,
  concat,
  floats,
  indices,
  isEmpty,
  knownIntegers,
  lowered,
  map,
  type Node,
  optional,
  reduce,
  reshape,
  runningTotals,
  type Sizes,
  scalar,
  scatter,
  slice,
  sortedOrder,
  take,
  transpose,
} from '@tsdnn/graph/lowering';
import { type Extent, extent, lowerSuppression } from '@tsdnn/primitives/lowering';
import type { Importers, OnnxNode } from '../node.js';
import {
  add,
  asScalar,
  div,
  elements,
  expectRank,
  expectShape,
  filled,
  flat,
  mul,
  numberOf,
  numbers,
  padded,
  positionsAlong,
  select,
  singleOf,
  sizeAs,
  sub,
} from './nodes.js';

/** Slices are sorted once for each of their elements. */
const MAX_UNIQUE_SLICE = 64;

/** The s32 row-major positions of the elements that are not zero. */
function selectedPositions(node: OnnxNode, tensor: Value): Value {
  const rank = ([x]: readonly Node[]): Node[] => {
    const flags = flat(cast(x, 'boolean'));
    const [length] = flags.shape;
    if (isEmpty(flags.shape)) return [filled(0, 's32', [0]), scalar(0, 's32')];
    const counts = runningTotals('sum', cast(flags, 's32'), 0);
    return [select(flags, counts, 0), slice(counts, 0, extent.subtract(length, 1), 1)];
  };
  const operands = node.lower([elements('input')], rank, { types: ['s32', 's32'], operands: [tensor] });
  // Those that are not selected all go to the place 0.
  const compact = ([places, given]: readonly Node[]): Node => {
    const count = singleOf('count', given);
    const room = filled(0, 's32', [extent.add(count, 1)]);
    return slice(scatter(room, 0, places, positionsAlong(places.shape, 0)), 0, 1, count);
  };
  return node.lower([indices('places'), knownIntegers('count')], compact, { operands })[0];
}

/** For each axis of `shape`, the s64 coordinates of row-major positions. */
function coordinatesOf(positions: Node, shape: Sizes): Node[] {
  return shape.map((size, axis) => {
    const outer = div(cast(positions, 's64'), sizeAs('s64', extent.product(shape.slice(axis + 1))));
    return map('remainder', [outer, sizeAs('s64', size)]);
  });
}

function nonZero(node: OnnxNode): Value[] {
  const x = node.input(0);
  const lower = ([tensor, positions]: readonly Node[]): Node => {
    const rows = coordinatesOf(positions, tensor.shape.length > 0 ? tensor.shape : [1]);
    return concat(
      rows.map((row) => reshape(row, [1, ...row.shape])),
      0,
    );
  };
  return node.lower([elements('x'), indices('positions')], lower, {
    types: ['s64'],
    operands: [x, selectedPositions(node, x)],
  });
}

function compress(node: OnnxNode): Value {
  const axis = node.integer('axis');
  const source = axis === undefined ? node.op('reshape', [node.input(0), [-1]]) : node.input(0);
  return node.op('gather', [source, selectedPositions(node, node.input(1))], { axis });
}

/** The order of the slices along `axis`, and for each in that order whether it differs from the one before. */
function sortSlices(x: Node, given: number): Node[] {
  const axis = checkAxis('axis', given, x.shape.length);
  const others = [...x.shape.keys()].filter((other) => other !== axis);
  const [count, width] = [x.shape[axis], extent.concrete(extent.product(others.map((other) => x.shape[other])))];
  if (width > MAX_UNIQUE_SLICE)
    throw new UnimplementedError(`slices may have ${MAX_UNIQUE_SLICE} elements, not ${width}`);
  let order = positionsAlong([count], 0);
  if (isEmpty([count])) return [order, filled(0, 'boolean', [0])];
  const rows = reshape(transpose(x, [axis, ...others]), [count, width]);
  for (let column = width - 1; column >= 0; column--) {
    order = take(order, sortedOrder(take(flat(slice(rows, 1, column, 1)), order), 0, false));
  }
  const [earlier, later] = [0, 1].map((start) => slice(take(rows, order), 0, start, extent.subtract(count, 1)));
  return [order, padded(flat(reduce('max', map('ne', [earlier, later]), [1])), 0, count, 1, 1)];
}

function unique(node: OnnxNode): Value[] {
  const [axis, isSorted] = [node.integer('axis'), node.flag('sorted', true)];
  const x = axis === undefined ? node.op('reshape', [node.input(0), [-1]]) : node.input(0);
  const [order, isNew] = node.lower([numbers('x')], ([tensor]) => sortSlices(tensor, axis ?? 0), {
    types: ['s32', 'boolean'],
    operands: [x],
  });
  const describe = ([sorted, flags, starts]: readonly Node[]): Node[] => {
    const inverseOf = (permutation: Node, values: Node): Node =>
      scatter(filled(0, 's32', permutation.shape), 0, permutation, values);
    const firsts = take(sorted, starts);
    const groups = inverseOf(sorted, sub(runningTotals('sum', cast(flags, 's32'), 0), 1));
    const ends = concat([starts, reshape(sizeAs('s32', sorted.shape[0]), [1])], 0);
    const counts = sub(slice(ends, 0, 1, starts.shape[0]), starts);
    if (isSorted) return [firsts, groups, counts];
    const appearance = sortedOrder(firsts, 0, false);
    const places = inverseOf(appearance, positionsAlong(firsts.shape, 0));
    return [take(firsts, appearance), take(places, groups), take(counts, appearance)];
  };
  const results = node.lower(
    [indices('order'), elements('flags'), indices('starts')],
    (operands) => describe(operands).map((result) => cast(result, 's64')),
    { types: ['s64', 's64', 's64'], operands: [order, isNew, selectedPositions(node, isNew)] },
  );
  return [node.op('gather', [x, results[0]], { axis }), ...results];
}

/** [images, 4, boxes], with the lower ends first. */
function cornersOf(boxes: Node, isCentered: boolean): Node {
  const [first, second] = [0, 2].map((start) => slice(transpose(boxes, [0, 2, 1]), 1, start, 2));
  if (isCentered) return concat([sub(first, mul(second, 0.5)), add(first, mul(second, 0.5))], 1);
  return concat([map('min', [first, second]), map('max', [first, second])], 1);
}

function nonMaxSuppression(node: OnnxNode): Value[] {
  const isCentered = node.flag('center_point_box');
  const choose = ([boxes, scores, most, overlap = scalar(0), threshold]: readonly Node[]): Node => {
    const [images, classes, count] = expectRank('scores', scores, 3);
    const corners = cornersOf(expectShape('boxes', boxes, [images, count, 4]), isCentered);
    const wanted = most ? numberOf('max_output_boxes_per_class', most) : 0;
    const room: Extent = extent.isAtMost(wanted, count) ? Math.max(wanted, 0) : count;
    const sorted = sortedOrder(scores, 2, true);
    const ranked = applyOp('gatherElements', [scores, sorted], { axis: 2 });
    const order = threshold ? select(map('gt', [ranked, asScalar('score_threshold', threshold)]), sorted, -1) : sorted;
    return lowered(
      [corners, order, asScalar('iou_threshold', overlap)],
      's32',
      [images, classes, room],
      (program, views, dst) =>
        lowerSuppression(program, { corners: views[0], order: views[1], overlap: views[2] }, dst),
    );
  };
  const settings = [knownIntegers('max_output_boxes_per_class'), floats('iou_threshold'), floats('score_threshold')];
  const [chosen] = node.lower([floats('boxes'), floats('scores'), ...settings.map(optional)], choose, {
    types: ['s32'],
  });
  const list = ([boxes, positions]: readonly Node[]): Node => {
    const columns = coordinatesOf(positions, boxes.shape).with(2, cast(take(flat(boxes), positions), 's64'));
    return concat(
      columns.map((column) => reshape(column, [...column.shape, 1])),
      1,
    );
  };
  const operands = [chosen, selectedPositions(node, node.op('ge', [chosen, 0]))];
  return node.lower([indices('boxes'), indices('positions')], list, { types: ['s64'], operands });
}

export const SELECTION_IMPORTERS: Importers = {
  Compress: compress,
  NonMaxSuppression: nonMaxSuppression,
  NonZero: nonZero,
  Unique: unique,
};

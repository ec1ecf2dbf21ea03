// Importers of the ops that rearrange elements, or choose them by their position.
import { checkArrayLength, checkInteger } from '@tsdnn/core';
import type { Value } from '@tsdnn/graph';
import {
  applyOp,
  cast,
  checkAxes,
  checkAxis,
  checkRank,
  checkSizes,
  entriesOf,
  expand,
  indices,
  knownIntegers,
  map,
  type Node,
  optional,
  reshape,
  slice,
  tensor,
  transpose,
} from '@tsdnn/graph/lowering';
import { extent } from '@tsdnn/primitives/lowering';
import type { Importers, OnnxNode } from '../node.js';
import {
  add,
  asScalar,
  elements,
  expectRank,
  expectShape,
  numbers,
  ofOwnType,
  ones,
  padded,
  partOf,
  positionsAlong,
  select,
  singleOf,
  sizeAs,
  sub,
} from './nodes.js';

/** How far right of the main diagonal each element of the last two axes is. */
function diagonalsOf({ shape }: Node): Node {
  const matrix = shape.slice(-2);
  return sub(positionsAlong(matrix, 1, 's64'), positionsAlong(matrix, 0, 's64'));
}

function trilu(node: OnnxNode): Value[] {
  const isUpper = node.flag('upper', true);
  return node.lower([elements('input'), optional(indices('k'))], ([x, k]) => {
    checkRank('input', x, 2);
    return select(map(isUpper ? 'ge' : 'le', [diagonalsOf(x), k ? cast(asScalar('k', k), 's64') : 0]), x, 0);
  });
}

function eyeLike(node: OnnxNode): Value[] {
  const [k, dtype] = [node.size('k', 0, -Number.MAX_SAFE_INTEGER), node.dataType('dtype', node.input(0).dtype)];
  const lower = ([x]: readonly Node[]): Node => {
    expectRank('input', x, 2);
    return cast(map('eq', [diagonalsOf(x), k]), dtype);
  };
  return node.lower([tensor('input')], lower, { types: [dtype] });
}

function oneHot(node: OnnxNode): Value[] {
  const given = node.integer('axis') ?? -1;
  const lower = ([at, depth, values]: readonly Node[]): Node => {
    const axis = checkAxis('axis', given, at.shape.length + 1);
    const [size] = checkSizes('depth', [singleOf('depth', cast(depth, 's64'))]);
    const chosen = reshape(cast(at, 's64'), at.shape.toSpliced(axis, 0, 1));
    const wrapped = select(map('lt', [chosen, 0]), add(chosen, sizeAs('s64', size)), chosen);
    const [off, on] = [0, 1].map((which) => reshape(slice(expectShape('values', values, [2]), 0, which, 1), []));
    return select(map('eq', [wrapped, positionsAlong(chosen.shape.with(axis, size), axis, 's64')]), on, off);
  };
  const schema = [ofOwnType(numbers('indices')), { ...ofOwnType(numbers('depth')), known: true }, elements('values')];
  return node.lower(schema, lower, { types: [node.input(2).dtype] });
}

function depthToSpace(node: OnnxNode): Value[] {
  const [block, isDepthFirst] = [node.size('blocksize'), node.choice('mode', ['DCR', 'CRD']) === 'DCR'];
  return node.lower([elements('input')], ([x]) => {
    const [batch, , height, width] = expectRank('input', x, 4);
    const channels = partOf('input', x, 1, block * block);
    const depth = isDepthFirst ? [block, block, channels] : [channels, block, block];
    const moved = transpose(
      reshape(x, [batch, ...depth, height, width]),
      isDepthFirst ? [0, 3, 4, 1, 5, 2] : [0, 1, 4, 2, 5, 3],
    );
    return reshape(moved, [batch, channels, extent.multiply(height, block), extent.multiply(width, block)]);
  });
}

function spaceToDepth(node: OnnxNode): Value[] {
  const block = node.size('blocksize');
  return node.lower([elements('input')], ([x]) => {
    const [batch, channels] = expectRank('input', x, 4);
    const [height, width] = [2, 3].map((axis) => partOf('input', x, axis, block));
    const moved = transpose(reshape(x, [batch, channels, height, block, width, block]), [0, 3, 5, 1, 2, 4]);
    return reshape(moved, [batch, extent.multiply(channels, block * block), height, width]);
  });
}

function reverseSequence(node: OnnxNode): Value[] {
  const time = checkInteger(`${node.label}: time_axis`, node.integer('time_axis') ?? 0, 0, 1);
  const batch = checkInteger(`${node.label}: batch_axis`, node.integer('batch_axis') ?? 1, 1 - time, 1 - time);
  return node.lower([elements('input'), indices('sequence_lens')], ([x, given]) => {
    checkRank('input', x, 2);
    const listed = cast(expectShape('sequence_lens', given, [x.shape[batch]]), 's64');
    const lengths = reshape(listed, [x.shape[batch], ...ones(x.shape.length - batch - 1)]);
    const steps = positionsAlong(x.shape, time, 's64');
    const sources = select(map('lt', [steps, lengths]), sub(sub(lengths, 1), steps), steps);
    return applyOp('gatherElements', [x, expand(sources, x.shape)], { axis: time });
  });
}

function centerCropPad(node: OnnxNode): Value[] {
  const listed = node.integers('axes');
  return node.lower([elements('input'), knownIntegers('shape')], ([x, shape]) => {
    const axes = checkAxes(listed ?? [...x.shape.keys()], x.shape.length);
    const sizes = checkArrayLength('shape', checkSizes('shape', entriesOf('shape', shape)), axes.length, axes.length);
    return axes.reduce((result, axis, at) => {
      const [from, to] = [x.shape[axis], sizes[at]];
      return extent.isAtMost(to, from)
        ? slice(result, axis, extent.floorDivide(extent.subtract(from, to), 2), to)
        : padded(result, axis, to, 0, extent.floorDivide(extent.subtract(to, from), 2));
    }, x);
  });
}

export const PATTERN_IMPORTERS: Importers = {
  CenterCropPad: centerCropPad,
  DepthToSpace: depthToSpace,
  EyeLike: eyeLike,
  OneHot: oneHot,
  ReverseSequence: reverseSequence,
  SpaceToDepth: spaceToDepth,
  Trilu: trilu,
};

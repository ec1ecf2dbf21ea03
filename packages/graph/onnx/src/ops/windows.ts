// Importers of the ops on sliding windows that graphs have no op for.
import { checkArrayLength, checkInteger, formatShape, UnimplementedError } from '@tsdnn/core';
import type { AttributesOf, Value } from '@tsdnn/graph';
import {
  applyOp,
  cast,
  checkRank,
  checkSizes,
  concat,
  entriesOf,
  expand,
  floats,
  indices,
  isEmpty,
  knownIntegers,
  map,
  type Node,
  numbersOf,
  optional,
  reduce,
  remap,
  reshape,
  type Sizes,
  sameSizes,
  scatter,
  slice,
  transpose,
} from '@tsdnn/graph/lowering';
import { extent, linear, type Window } from '@tsdnn/primitives/lowering';
import type { Importers, OnnxNode } from '../node.js';
import { poolingOf, windowOf } from './layers.js';
import {
  add,
  checkedIndices,
  expectRank,
  expectShape,
  filled,
  flat,
  misfit,
  mul,
  ones,
  padded,
  partOf,
  positionsAlong,
  select,
  sizeAs,
} from './nodes.js';
import { lpNorm } from './norms.js';

/** Positions in an image are compared as f32. */
const MAX_INDEXED_IMAGE = 2 ** 24;

type Sliding = Pick<Window, 'kernel' | 'strides' | 'dilations' | 'padding'>;

/** A view with `counts` windows along the last axes of `x`, and then an axis for each of the kernel's. */
function windowsOver(x: Node, counts: Sizes, { kernel, strides, dilations, padding }: Sliding, margin: number): Node {
  const [rank, first] = [x.shape.length, x.shape.length - counts.length];
  const framed = counts.reduce((image: Node, count, at) => {
    const reach = extent.add(
      extent.multiply(extent.subtract(count, 1), strides[at]),
      (kernel[at] - 1) * dilations[at] + 1,
    );
    const least = extent.add(padding[at], x.shape[first + at]);
    return padded(image, first + at, extent.isAtMost(reach, least) ? least : reach, margin, padding[at]);
  }, x);
  const shape = [...x.shape.slice(0, first), ...counts, ...kernel];
  const coordinates = x.shape.map((_, axis) => {
    const at = axis - first;
    return linear(shape.length, at < 0 ? { [axis]: 1 } : { [axis]: strides[at], [rank + at]: dilations[at] });
  });
  return remap(framed, shape, coordinates);
}

/** Reduces each window that a pooling with `attributes` has. */
function overWindows(
  x: Node,
  attributes: AttributesOf<'pooling'>,
  combine: (windowsOf: (image: Node, margin: number) => Node, taps: number[], pooled: Node) => Node,
): Node {
  const pooled = applyOp('pooling', [x], attributes);
  const { op, shape } = pooled;
  if (op.kind !== 'pooling') return pooled;
  const taps = op.window.kernel.map((_, at) => shape.length + at);
  const windowsOf = (image: Node, margin: number): Node => windowsOver(image, shape.slice(2), op.window, margin);
  return reshape(combine(windowsOf, taps, pooled), shape);
}

function maxPool(node: OnnxNode): Value[] {
  const [attributes, isColumnMajor] = [poolingOf(node, 'max'), node.flag('storage_order')];
  const { dtype } = node.input(0);
  const source = dtype === 'u8' || dtype === 's8' ? node.op('cast', node.inputs, { dtype: 'f32' }) : node.input(0);
  const locate = ([x]: readonly Node[]): Node => {
    const [planes, sizes] = [x.shape.slice(0, 2), x.shape.slice(2)];
    const area = extent.product(sizes);
    if (!extent.isAtMost(area, MAX_INDEXED_IMAGE)) throw misfit('x', x, `at most ${MAX_INDEXED_IMAGE} pixels`);
    const numbered = (shape: Sizes, type: Node['dtype']): Node => reshape(positionsAlong([area], 0, type), shape);
    const firsts = overWindows(x, attributes, (windowsOf, taps, pooled) => {
      const [values, best] = [windowsOf(x, 0), reshape(pooled, [...pooled.shape, ...ones(taps.length)])];
      const isBest = map('or', [map('eq', [values, best]), map('ne', [values, values])]);
      return reduce('min', select(isBest, windowsOf(numbered(sizes, 'f32'), Infinity), Infinity), taps);
    });
    if (isEmpty(firsts.shape)) return cast(firsts, 's64');
    const byColumns = flat(transpose(numbered(sizes.toReversed(), 's64'), [...sizes.keys()].reverse()));
    const inPlane = isColumnMajor ? applyOp('gather', [byColumns, cast(firsts, 's64')]) : cast(firsts, 's64');
    const plane = reshape(positionsAlong([extent.product(planes)], 0, 's64'), [...planes, ...ones(sizes.length)]);
    return add(mul(plane, sizeAs('s64', area)), inPlane);
  };
  const maxima = node.op('cast', [node.op('pooling', [source], attributes)], { dtype });
  return [maxima, ...node.lower([floats('x')], locate, { types: ['s64'], operands: [source] })];
}

/** The indices count through the whole result, as those of MaxPool do. */
function maxUnpool(node: OnnxNode): Value[] {
  const [window, kernel] = [windowOf(node), node.integers('kernel_shape') ?? node.lack('the attribute kernel_shape')];
  return node.lower([floats('X'), indices('I'), optional(knownIntegers('output_shape'))], ([x, at, stated]) => {
    checkRank('X', x, 3);
    const weights = filled(0, 'f32', [x.shape[1], 1, ...checkSizes('kernel_shape', kernel)]);
    const shape = applyOp('deconvolution', [x, weights], window).shape.with(1, x.shape[1]);
    // ONNX's reference counts the indices in the shape that follows from the window, and ONNX Runtime in the stated one.
    if (stated && !sameSizes(entriesOf('output_shape', stated), shape)) {
      throw new UnimplementedError(`an output_shape other than ${formatShape(shape)} is ambiguous`);
    }
    const zeros = flat(filled(0, 'f32', shape));
    const places = checkedIndices(flat(expectShape('I', at, x.shape)), zeros.shape[0]);
    return reshape(scatter(zeros, 0, places, flat(x)), shape);
  });
}

function lpPool(node: OnnxNode): Value[] {
  const [attributes, p] = [poolingOf(node, 'max'), node.size('p', 2)];
  return node.lower([floats('x')], ([x]) =>
    overWindows(x, attributes, (windowsOf, taps) => lpNorm(windowsOf(x, 0), taps, p)),
  );
}

function globalLpPool(node: OnnxNode): Value[] {
  const p = node.size('p', 2);
  return node.lower([floats('x')], ([x]) => lpNorm(x, [...x.shape.keys()].slice(2), p));
}

function localResponseNorm(node: OnnxNode): Value[] {
  const size = node.size('size');
  const [alpha, beta, bias] = [node.float('alpha') ?? 1e-4, node.float('beta') ?? 0.75, node.float('bias') ?? 1];
  return node.lower([floats('x')], ([x]) => {
    checkRank('x', x, 2);
    const [counts, units] = [x.shape.slice(1), ones(x.shape.length - 1)];
    const padding = units.map((_, at) => (at === 0 ? Math.floor((size - 1) / 2) : 0));
    const windows = windowsOver(
      x,
      counts,
      { kernel: units.with(0, size), strides: units, dilations: units, padding },
      0,
    );
    const energy = reshape(reduce('sum', map('square', [windows]), [x.shape.length]), x.shape);
    return mul(x, map('power', [add(mul(energy, alpha / size), bias), -beta]));
  });
}

/** A transposed convolution whose weights put each of a block's elements in its place. */
function columnsToImage(node: OnnxNode): Value[] {
  const window = windowOf(node);
  return node.lower([floats('input'), knownIntegers('image_shape'), knownIntegers('block_shape')], ([x, ...shapes]) => {
    const [sizes, kernel] = shapes.map((shape) =>
      numbersOf('shapes', shape).map((size) => checkInteger('shapes', size, 1)),
    );
    const [batch, rows] = expectRank('input', x, 3);
    checkArrayLength('block_shape', kernel, sizes.length, sizes.length);
    const taps = extent.product(kernel);
    const groups = extent.concrete(partOf('input', x, 1, taps));
    const counts = applyOp('pooling', [filled(0, 'f32', [1, 1, ...sizes])], {
      ...window,
      kernel,
      algorithm: 'max',
    }).shape.slice(2);
    const columns = reshape(expectShape('input', x, [batch, rows, extent.product(counts)]), [batch, rows, ...counts]);
    const identity = cast(
      map(
        'eq',
        [0, 1].map((axis) => positionsAlong([taps, taps], axis)),
      ),
      'f32',
    );
    const weights = reshape(expand(identity, [groups, taps, taps]), [rows, 1, ...kernel]);
    const whole = applyOp('deconvolution', [columns, weights], { ...window, padding: [], paddingEnd: [], groups });
    return sizes.reduce((image, size, at) => {
      const start = window.padding?.[at] ?? 0;
      const covered = Math.max(start + size, extent.concrete(image.shape[at + 2]));
      return slice(padded(image, at + 2, covered, 0), at + 2, start, size);
    }, whole);
  });
}

function causalConvolution(node: OnnxNode): Value[] {
  if (node.size('ndim', 1) !== 1) node.refuse('an ndim other than 1');
  const isGated = node.choice('activation', ['none', 'silu', 'swish']) !== 'none';
  const lower = ([x, weights, bias, past]: readonly Node[]): Node[] => {
    const [batch, channels, length] = expectRank('input', x, 3);
    const stateShape = [
      batch,
      channels,
      checkInteger('weight', extent.concrete(expectRank('weight', weights, 3)[2]), 1) - 1,
    ];
    const joined = concat([past ? expectShape('past_state', past, stateShape) : filled(0, 'f32', stateShape), x], 2);
    const sum = applyOp('convolution', [joined, weights, bias], { groups: extent.concrete(channels) });
    return [isGated ? map('swish', [sum], 1) : sum, slice(joined, 2, length, stateShape[2])];
  };
  const schema = [floats('input'), floats('weight'), optional(floats('bias')), optional(floats('past_state'))];
  return node.lower(schema, lower, { count: 2 });
}

export const WINDOW_IMPORTERS: Importers = {
  CausalConvWithState: causalConvolution,
  Col2Im: columnsToImage,
  GlobalLpPool: globalLpPool,
  LpPool: lpPool,
  LRN: localResponseNorm,
  MaxPool: maxPool,
  MaxUnpool: maxUnpool,
};

// Reductions, and the ops that are made of them. Fusion puts each back together, just as it does a decomposed one.
import { type DataType, formatShape, InvalidArgumentError } from '@tsdnn/core';
import { type Combiner, extent } from '@tsdnn/primitives/lowering';
import {
  broadcastShapes,
  cast,
  constantNode,
  createNode,
  isEmpty,
  map,
  nearest,
  scalar,
  sequence,
} from '../nodes/create.js';
import { type Node, sameSizes } from '../nodes/node.js';
import { totals } from '../nodes/serial.js';
import { expand, removeAxes } from '../nodes/views.js';
import { perChannel } from './contractions.js';
import {
  attribute,
  checkAxes,
  checkAxis,
  checkRank,
  defineOp,
  floats,
  knownIntegers,
  numbersOf,
  optional,
  tensor,
} from './definition.js';

type Axes = readonly number[];

const IDENTITIES: Readonly<Record<Combiner, number>> = { sum: 0, mul: 1, max: -Infinity, min: Infinity };

/** The result for no elements. In a type without infinities, that of `max` or `min` is the end of its range. */
function identityOf(combiner: Combiner, dtype: DataType): Node {
  const identity = IDENTITIES[combiner];
  if (dtype === 'f32' || Number.isFinite(identity)) return scalar(identity, dtype);
  if (dtype === 'boolean') return scalar(Number(identity > 0), dtype);
  if (dtype === 's64') return constantNode(dtype, [], BigInt64Array.of(identity > 0 ? 2n ** 63n - 1n : -(2n ** 63n)));
  return nearest(scalar(identity), dtype);
}

export function reduce(combiner: Combiner, src: Node, given: Axes): Node {
  const axes = given.filter((axis) => src.shape[axis] !== 1).sort((a, b) => a - b);
  if (axes.length === 0) return src;
  const shape = src.shape.map((size, axis) => (axes.includes(axis) ? 1 : size));
  if (isEmpty(src.shape)) return expand(identityOf(combiner, src.dtype), shape);
  const isNarrow = src.dtype !== 'f32' && src.dtype !== 's32' && src.dtype !== 's64';
  if (isNarrow && (combiner === 'max' || combiner === 'min')) {
    return cast(reduce(combiner, cast(src, 'f32'), axes), src.dtype);
  }
  const node = createNode({ kind: 'reduce', combiner, axes }, [src], src.dtype, shape);
  // The families reduce in f32, which would round large integers.
  return node.dtype === 'f32' || node.entries ? node : totals(combiner, src, axes);
}

export function mean(src: Node, axes: Axes): Node {
  const count = extent.product(axes.map((axis) => src.shape[axis]));
  return map('div', [reduce('sum', src, axes), sequence(src.dtype, [], count)]);
}

export function normalize(src: Node, axes: Axes, epsilon: number, isCentered = true): Node {
  const centered = isCentered ? map('sub', [src, mean(src, axes)]) : src;
  return map('div', [centered, map('sqrt', [map('add', [mean(map('square', [centered]), axes), epsilon])])]);
}

export function scaleAndShift(src: Node, scale?: Node, shift?: Node): Node {
  for (const { shape } of [scale, shift].filter((node) => node !== undefined)) {
    if (!sameSizes(broadcastShapes([src.shape, shape]), src.shape)) {
      throw new InvalidArgumentError('shapes', `cannot broadcast ${formatShape(shape)} to ${formatShape(src.shape)}`);
    }
  }
  const scaled = scale ? map('mul', [src, scale]) : src;
  return shift ? map('add', [scaled, shift]) : scaled;
}

export function axesFrom({ shape }: Node, first: number): Axes {
  return [...shape.keys()].slice(first);
}

const REDUCE_ATTRIBUTES = {
  algorithm: attribute.choice(['sum', 'mul', 'max', 'min', 'mean']),
  keepAxes: attribute.flag(),
  /** What an empty list of axes, or none, stands for. */
  defaultAxes: attribute.choice(['all', 'none', 'spatial'], 'all'),
};

const NORMALIZATION_ATTRIBUTES = { epsilon: attribute.number(1e-5) };

export const STATISTICS_OPS = {
  reduce: defineOp({
    operands: [tensor('src'), optional(knownIntegers('axes'))],
    attributes: REDUCE_ATTRIBUTES,
    lower: ([src, given], { algorithm, keepAxes, defaultAxes }) => {
      const listed = given ? checkAxes(numbersOf('axes', given), src.shape.length) : [];
      const axes = listed.length > 0 || defaultAxes === 'none' ? listed : axesFrom(src, defaultAxes === 'all' ? 0 : 2);
      const result = algorithm === 'mean' ? mean(src, axes) : reduce(algorithm, src, axes);
      return keepAxes ? result : removeAxes(result, axes);
    },
  }),
  softmax: defineOp({
    operands: [floats('src')],
    attributes: { axis: attribute.integer(-1), log: attribute.flag(), throughLastAxis: attribute.flag() },
    lower: ([src], { axis, log, throughLastAxis }) => {
      const first = checkAxis('axis', axis, src.shape.length);
      const axes = throughLastAxis ? axesFrom(src, first) : [first];
      const shifted = map('sub', [src, reduce('max', src, axes)]);
      const grown = map('exp', [shifted]);
      const sum = reduce('sum', grown, axes);
      return log ? map('sub', [shifted, map('log', [sum])]) : map('mul', [grown, map('div', [1, sum])]);
    },
  }),
  layerNorm: defineOp({
    operands: [floats('src'), optional(floats('scale')), optional(floats('shift'))],
    attributes: { ...NORMALIZATION_ATTRIBUTES, axis: attribute.integer(-1), rms: attribute.flag() },
    lower: ([src, scale, shift], { axis, epsilon, rms }) => {
      const axes = axesFrom(src, checkAxis('axis', axis, src.shape.length));
      return scaleAndShift(normalize(src, axes, epsilon, !rms), scale, shift);
    },
  }),
  instanceNorm: defineOp({
    operands: ['src', 'scale', 'shift'].map(floats),
    attributes: NORMALIZATION_ATTRIBUTES,
    lower: ([src, scale, shift], { epsilon }) => {
      checkRank('src', src, 3);
      const normalized = normalize(src, axesFrom(src, 2), epsilon);
      return scaleAndShift(normalized, perChannel('scale', scale, src.shape), perChannel('shift', shift, src.shape));
    },
  }),
  batchNorm: defineOp({
    operands: ['src', 'scale', 'shift', 'mean', 'variance'].map(floats),
    attributes: NORMALIZATION_ATTRIBUTES,
    lower: ([src, ...vectors], { epsilon }) => {
      checkRank('src', src, 2);
      const [scale, shift, center, variance] = vectors.map((vector) => perChannel('statistics', vector, src.shape));
      const factor = map('div', [scale, map('sqrt', [map('add', [variance, epsilon])])]);
      return scaleAndShift(map('sub', [src, center]), factor, shift);
    },
  }),
};

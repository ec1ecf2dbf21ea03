// Ops that pick and join elements, and those that make them from sizes.
import { checkArrayLength, type DataType, formatShape, InvalidArgumentError, MAX_RANK } from '@tsdnn/core';
import { type Extent, extent } from '@tsdnn/primitives/lowering';
import {
  arrayOf,
  concat,
  constantNode,
  createNode,
  isEmpty,
  literalOf,
  map,
  scalar,
  sequence,
} from '../nodes/create.js';
import { type Node, type Sizes, sameSizes } from '../nodes/node.js';
import { expand, removeAxes, reshape, slice } from '../nodes/views.js';
import {
  attribute,
  checkAxes,
  checkAxis,
  checkRank,
  defineOp,
  entriesOf,
  indices,
  knownIntegers,
  numbersOf,
  type OperandDefinition,
  optional,
  tensor,
} from './definition.js';
import { clampPosition, countSteps } from './views.js';

const PADDING_MODES = ['constant', 'edge', 'reflect', 'wrap'] as const;

const PAD_ATTRIBUTES = { mode: attribute.choice(PADDING_MODES, 'constant') };

type PaddingMode = (typeof PADDING_MODES)[number];

export function gather(src: Node, lookups: readonly Node[], axes: readonly (number | 'lookup')[], shape: Sizes): Node {
  if (isEmpty(src.shape) && !isEmpty(shape)) {
    throw new InvalidArgumentError('src', `cannot pick elements of the empty tensor ${formatShape(src.shape)}`);
  }
  return createNode({ kind: 'gather', axes }, [src, ...lookups], src.dtype, shape);
}

/** `node` with `count` more axes of size 1 at its end. */
function withTrailingAxes(node: Node, count: number): Node {
  return reshape(node, [...node.shape, ...new Array<Extent>(count).fill(1)]);
}

/** The slices of `src` at `index`, whose axes take the place of `axis`. */
export function take(src: Node, index: Node, axis = 0): Node {
  const shape = src.shape.toSpliced(axis, 1, ...index.shape);
  const only = literalOf(index);
  if (only !== undefined && extent.surelyAtMost(only < 0 ? -only : only + 1, src.shape[axis])) {
    const picked = slice(src, axis, clampPosition(only, src.shape[axis]), 1);
    return expand(reshape(picked, src.shape.toSpliced(axis, 1, ...index.shape.map(() => 1))), shape);
  }
  const axes = src.shape.map((_, at) => (at === axis ? 'lookup' : at < axis ? at : at + index.shape.length - 1));
  return gather(src, [withTrailingAxes(index, src.shape.length - axis - 1)], axes, shape);
}

function mismatch(src: Node, index: Node): InvalidArgumentError {
  const [given, indexed] = [index.shape, src.shape].map(formatShape);
  return new InvalidArgumentError('indices', `indices of shape ${given} do not fit a tensor of shape ${indexed}`);
}

/** Where positions, however far outside an axis, come to lie if it repeats. A negative result counts from the end. */
function periodic(positions: Node, size: number, mode: 'reflect' | 'wrap'): Node {
  if (mode === 'wrap') return map('remainder', [positions, size]);
  const phase = map('remainder', [map('abs', [positions]), Math.max(2 * (size - 1), 1)]);
  return map('sub', [size - 1, map('abs', [map('sub', [phase, size - 1])])]);
}

/** The `count` elements that go before the first of `axis`, or after the last. */
function margin(src: Node, axis: number, count: Extent, isAfter: boolean, mode: PaddingMode, value: Node): Node {
  const shape = src.shape.with(axis, count);
  if (mode === 'constant' || count === 0) return expand(value, shape);
  const last = extent.subtract(src.shape[axis], 1);
  if (!extent.isAtMost(0, last))
    throw new InvalidArgumentError('pads', `${formatShape(src.shape)} has no elements to repeat along axis ${axis}`);
  if (mode === 'edge') return expand(slice(src, axis, isAfter ? last : 0, 1), shape);
  if (!extent.isAtMost(count, mode === 'reflect' ? last : src.shape[axis])) {
    const positions = sequence('s32', [count], isAfter ? src.shape[axis] : extent.multiply(count, -1), 1);
    return take(src, periodic(positions, extent.concrete(src.shape[axis]), mode), axis);
  }
  if (mode === 'reflect') return slice(src, axis, isAfter ? extent.subtract(last, 1) : count, count, -1);
  return slice(src, axis, isAfter ? 0 : extent.subtract(src.shape[axis], count), count);
}

/** A negative count removes elements. */
function padAxis(src: Node, axis: number, counts: readonly Extent[], mode: PaddingMode, value: Node): Node {
  const added = counts.map((count) => (extent.isAtMost(0, count) ? count : 0));
  const [start, cut] = counts.map((count, side) => extent.subtract(added[side], count));
  const size = extent.subtract(src.shape[axis], extent.add(start, cut));
  if (!extent.isAtMost(0, size)) {
    throw new InvalidArgumentError('pads', `cannot remove ${start} and ${cut} elements of ${formatShape(src.shape)}`);
  }
  const kept = slice(src, axis, start, size);
  const [before, after] = added.map((count, side) => margin(kept, axis, count, side === 1, mode, value));
  return concat([before, kept, after], axis);
}

function rangeOperand(name: string): OperandDefinition {
  return { name, types: ['f32', 's64', 's32'], known: true };
}

export const INDEXING_OPS = {
  concat: defineOp({
    operands: [tensor('sources')],
    keepsTypes: true,
    variadic: true,
    attributes: { axis: attribute.integer() },
    lower: (sources, { axis: given }) => {
      const [{ shape }] = sources;
      const axis = checkAxis('axis', given, shape.length);
      const fits = (other: Sizes): boolean =>
        other.length === shape.length && sameSizes(other.with(axis, shape[axis]), shape);
      const odd = sources.find((source) => !fits(source.shape));
      if (!odd) return concat(sources, axis);
      const [first, second] = [shape, odd.shape].map(formatShape);
      throw new InvalidArgumentError('sources', `cannot join ${first} and ${second} along axis ${axis}`);
    },
  }),
  pad: defineOp({
    operands: [tensor('src'), knownIntegers('pads'), optional(tensor('value')), optional(knownIntegers('axes'))],
    keepsTypes: true,
    attributes: PAD_ATTRIBUTES,
    lower: ([src, givenPads, givenValue = scalar(0, src.dtype), givenAxes], { mode }) => {
      const axes = givenAxes ? checkAxes(numbersOf('axes', givenAxes), src.shape.length) : [...src.shape.keys()];
      const pads = checkArrayLength('pads', entriesOf('pads', givenPads), 2 * axes.length, 2 * axes.length);
      if (extent.product(givenValue.shape) !== 1) {
        throw new InvalidArgumentError('value', `expected one element, got ${formatShape(givenValue.shape)}`);
      }
      const value = reshape(givenValue, []);
      return axes.reduce((node, axis, at) => padAxis(node, axis, [pads[at], pads[axes.length + at]], mode, value), src);
    },
  }),
  gather: defineOp({
    operands: [tensor('src'), indices('indices')],
    keepsTypes: true,
    attributes: { axis: attribute.integer(0) },
    lower: ([src, index], { axis }) => take(src, index, checkAxis('axis', axis, src.shape.length)),
  }),
  gatherElements: defineOp({
    operands: [tensor('src'), indices('indices')],
    keepsTypes: true,
    attributes: { axis: attribute.integer(0) },
    lower: ([src, index], { axis: given }) => {
      const axis = checkAxis('axis', given, src.shape.length);
      const fits = (size: Extent, at: number): boolean => at === axis || extent.isAtMost(size, src.shape[at]);
      if (index.shape.length !== src.shape.length || !index.shape.every(fits)) throw mismatch(src, index);
      const axes = src.shape.map((_, at) => (at === axis ? 'lookup' : at));
      return gather(src, [index], axes, index.shape);
    },
  }),
  gatherNd: defineOp({
    operands: [tensor('src'), indices('indices')],
    keepsTypes: true,
    attributes: { batchAxes: attribute.integer(0, 0, MAX_RANK) },
    lower: ([src, index], { batchAxes }) => {
      checkRank('indices', index, batchAxes + 1);
      const last = index.shape.length - 1;
      const depth = extent.concrete(index.shape[last]);
      const end = batchAxes + depth;
      const isBatchAlike = sameSizes(src.shape.slice(0, batchAxes), index.shape.slice(0, batchAxes));
      if (depth < 1 || end > src.shape.length || !isBatchAlike) throw mismatch(src, index);
      const lookups = Array.from({ length: depth }, (_, at) =>
        withTrailingAxes(removeAxes(slice(index, last, at, 1), [last]), src.shape.length - end),
      );
      const axes = src.shape.map((_, at) => (at < batchAxes ? at : at < end ? 'lookup' : last + at - end));
      return gather(src, lookups, axes, [...index.shape.slice(0, last), ...src.shape.slice(end)]);
    },
  }),
  shape: defineOp({
    operands: [tensor('src')],
    keepsTypes: true,
    ignoresElements: true,
    attributes: { start: attribute.integer(0), end: attribute.integer(MAX_RANK) },
    resultType: (): DataType => 's64',
    lower: ([src], { start, end }) => {
      const sizes = src.shape.slice(start, end);
      if (sizes.every((size) => typeof size === 'number'))
        return constantNode('s64', [sizes.length], arrayOf('s64', sizes));
      const entries = sizes.map((size) => sequence('s64', [1], size));
      return concat(entries, 0);
    },
  }),
  range: defineOp({
    operands: ['start', 'limit', 'step'].map(rangeOperand),
    attributes: {},
    lower: (operands) => {
      const [start, limit, givenStep] = operands.map(
        (operand) => checkArrayLength('limits', entriesOf('limits', operand), 1, 1)[0],
      );
      const [{ dtype }] = operands;
      const step = extent.concrete(givenStep);
      if (dtype !== 'f32') return sequence(dtype, [countSteps(start, limit, step)], start, step);
      const count = Math.max(0, Math.ceil(((limit as number) - (start as number)) / step));
      if (!Number.isFinite(count)) {
        throw new InvalidArgumentError('step', `steps of ${step} from ${start} never reach ${limit}`);
      }
      return map('add', [map('mul', [sequence('f32', [count], 0, 1), step]), start as number]);
    },
  }),
};

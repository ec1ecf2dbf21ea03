// Ops that only change how elements are addressed.
import { checkArrayLength, checkPermutation, formatShape, InvalidArgumentError } from '@tsdnn/core';
import { type Extent, extent } from '@tsdnn/primitives/lowering';
import { broadcastShapes } from '../nodes/create.js';
import type { Node, Sizes } from '../nodes/node.js';
import { expand, removeAxes, reshape, slice, transpose } from '../nodes/views.js';
import {
  attribute,
  checkAxes,
  checkAxis,
  checkSizes,
  defineOp,
  entriesOf,
  knownIntegers,
  numbersOf,
  type OpDefinition,
  optional,
  tensor,
} from './definition.js';

/** Bounds the work that one op can ask for. */
export const MAX_PARTS = 4096;

/** What is left of `source` beside the sizes `taken`. If both are empty, as in a batch of 0, their other sizes decide. */
function remainingSize(source: Sizes, taken: Sizes): Extent | undefined {
  if (!taken.includes(0)) return extent.divideExactly(extent.product(source), extent.product(taken));
  const withoutZeros = (sizes: Sizes): Sizes => sizes.filter((size) => size !== 0);
  return source.includes(0) ? remainingSize(withoutZeros(source), withoutZeros(taken)) : undefined;
}

/** One size may be -1, for whatever is left. With `copyZeros`, a 0 stands for the source's size on that axis. */
function resolveShape(source: Sizes, given: Sizes, copyZeros: boolean): Sizes {
  const copied = given.map((size, axis) => (copyZeros && extent.isEqual(size, 0) ? (source[axis] ?? 0) : size));
  const open = copied.indexOf(-1);
  const stated = checkSizes('shape', open < 0 ? copied : copied.with(open, 1));
  if (open < 0 && extent.same(extent.product(stated), extent.product(source))) return copied;
  const rest = open < 0 ? undefined : remainingSize(source, stated);
  if (rest !== undefined) return copied.with(open, rest);
  throw new InvalidArgumentError('shape', `cannot reshape ${formatShape(source)} to ${formatShape(given)}`);
}

/** A position that counts from the end if it is negative, and is then moved into [low, high]. */
export function clampPosition(position: Extent, size: Extent, low: Extent = 0, high: Extent = size): Extent {
  const counted = extent.isAtMost(0, position) ? position : extent.add(position, size);
  if (extent.surelyAtMost(high, counted)) return high;
  if (!extent.isAtMost(low, counted)) return low;
  return extent.isAtMost(counted, high) ? counted : high;
}

/** How many steps from `start` come before `end`. */
export function countSteps(start: Extent, end: Extent, step: number): Extent {
  if (step === 0) throw new InvalidArgumentError('step', 'expected a step other than 0');
  const distance = step > 0 ? extent.subtract(end, start) : extent.subtract(start, end);
  if (extent.isAtMost(distance, 0)) return 0;
  return extent.add(extent.floorDivide(extent.subtract(distance, 1), Math.abs(step)), 1);
}

function sliceBetween(source: Node, axis: number, start: Extent, end: Extent, step: number): Node {
  const size = source.shape[axis];
  const high = step > 0 ? size : extent.subtract(size, 1);
  const first = clampPosition(start, size, 0, high);
  const count = size === 0 ? 0 : countSteps(first, clampPosition(end, size, step > 0 ? 0 : -1, high), step);
  return slice(source, axis, first, count, step);
}

/** Equal parts, of which the last may be short. */
function evenParts(size: Extent, parts: number): Extent[] {
  const part = extent.ceilDivide(size, parts);
  return [...new Array<Extent>(parts - 1).fill(part), extent.subtract(size, extent.multiply(part, parts - 1))];
}

function defineView<Attributes, Result extends Node | Node[]>(
  definition: OpDefinition<Attributes, Result>,
): OpDefinition<Attributes, Result> {
  return defineOp({ ...definition, keepsTypes: true, folding: 'transparent' });
}

export const VIEW_OPS = {
  reshape: defineView({
    operands: [tensor('src'), knownIntegers('shape')],
    attributes: { copyZeros: attribute.flag() },
    lower: ([src, shape], { copyZeros }) => reshape(src, resolveShape(src.shape, entriesOf('shape', shape), copyZeros)),
  }),
  flatten: defineView({
    operands: [tensor('src')],
    attributes: { axis: attribute.integer(1) },
    lower: ([src], { axis }) => {
      const cut = axis === src.shape.length ? axis : checkAxis('axis', axis, src.shape.length);
      return reshape(src, [src.shape.slice(0, cut), src.shape.slice(cut)].map(extent.product));
    },
  }),
  squeeze: defineView({
    operands: [tensor('src'), optional(knownIntegers('axes'))],
    attributes: {},
    lower: ([src, given]) => {
      const units = (axes: number[]): number[] => axes.filter((axis) => extent.isEqual(src.shape[axis], 1));
      const axes = given ? checkAxes(numbersOf('axes', given), src.shape.length) : units([...src.shape.keys()]);
      if (units(axes).length === axes.length) return removeAxes(src, axes);
      throw new InvalidArgumentError('axes', `expected size 1 on the axes ${axes} of ${formatShape(src.shape)}`);
    },
  }),
  unsqueeze: defineView({
    operands: [tensor('src'), knownIntegers('axes')],
    attributes: {},
    lower: ([src, given]) => {
      const axes = numbersOf('axes', given);
      const shape = [...src.shape];
      for (const axis of checkAxes(axes, shape.length + axes.length).sort((a, b) => a - b)) shape.splice(axis, 0, 1);
      return reshape(src, checkSizes('axes', shape));
    },
  }),
  transpose: defineView({
    operands: [tensor('src')],
    attributes: { order: attribute.list(0) },
    lower: ([src], { order }) =>
      transpose(
        src,
        order.length > 0 ? checkPermutation('order', order, src.shape.length) : [...src.shape.keys()].reverse(),
      ),
  }),
  expand: defineView({
    operands: [tensor('src'), knownIntegers('shape')],
    attributes: {},
    lower: ([src, shape]) => expand(src, broadcastShapes([src.shape, checkSizes('shape', entriesOf('shape', shape))])),
  }),
  tile: defineView({
    operands: [tensor('src'), knownIntegers('repeats')],
    attributes: {},
    lower: ([src, given]) => {
      const rank = src.shape.length;
      const repeats = checkArrayLength('repeats', checkSizes('repeats', entriesOf('repeats', given)), rank, rank);
      const spaced = src.shape.flatMap((size) => [1, size]);
      const repeated = src.shape.flatMap((size, axis) => [repeats[axis], size]);
      const tiled = src.shape.map((size, axis) => extent.multiply(repeats[axis], size));
      return reshape(expand(reshape(src, spaced), repeated), tiled);
    },
  }),
  slice: defineView({
    operands: [
      tensor('src'),
      knownIntegers('starts'),
      knownIntegers('ends'),
      optional(knownIntegers('axes')),
      optional(knownIntegers('steps')),
    ],
    attributes: {},
    lower: ([src, givenStarts, givenEnds, givenAxes, givenSteps]) => {
      const starts = entriesOf('starts', givenStarts);
      const alike = <Item>(name: string, items: readonly Item[]): readonly Item[] =>
        checkArrayLength(name, items, starts.length, starts.length);
      const ends = alike('ends', entriesOf('ends', givenEnds));
      const axes = givenAxes ? alike('axes', numbersOf('axes', givenAxes)) : [...starts.keys()];
      const steps = givenSteps && alike('steps', numbersOf('steps', givenSteps));
      return checkAxes(axes, src.shape.length).reduce(
        (sliced, axis, at) => sliceBetween(sliced, axis, starts[at], ends[at], steps?.[at] ?? 1),
        src,
      );
    },
  }),
  split: defineView({
    operands: [tensor('src'), optional(knownIntegers('sizes'))],
    attributes: { axis: attribute.integer(0), parts: attribute.integer(undefined, 1, MAX_PARTS) },
    resultCount: ({ parts }) => parts,
    lower: ([src, given], { axis: givenAxis, parts }) => {
      const axis = checkAxis('axis', givenAxis, src.shape.length);
      const whole = src.shape[axis];
      const sizes = given
        ? checkArrayLength('sizes', entriesOf('sizes', given), parts, parts)
        : evenParts(whole, parts);
      if (!sizes.every((size) => extent.isAtMost(0, size)) || !extent.same(sizes.reduce(extent.add), whole)) {
        throw new InvalidArgumentError('sizes', `cannot split axis ${axis} of ${formatShape(src.shape)} into ${sizes}`);
      }
      let end: Extent = 0;
      return sizes.map((size) => {
        const start = end;
        end = extent.add(start, size);
        return slice(src, axis, start, size);
      });
    },
  }),
};

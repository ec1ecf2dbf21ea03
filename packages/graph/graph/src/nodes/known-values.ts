// Works out small tensors before any run: shape arithmetic, whose entries may be symbolic, and the coefficients of
// scales and shifts. Only exactly rounded functions are here, so the results are those that a kernel would give.
import { type DataType, InvalidArgumentError } from '@tsdnn/core';
import { type Extent, extent, type FunctionName, type Linear } from '@tsdnn/primitives/lowering';
import { broadcastCoordinates, flatten, ownCoordinates } from './coordinates.js';
import type { Node, Operation, Sizes } from './node.js';
import { isCoded } from './types.js';

/** Room for a value for each channel of a wide layer. */
export const MAX_KNOWN_ELEMENTS = 8192;

type Entries = ArrayLike<Extent>;
type Compute = (a: Extent, b: Extent, c: Extent) => Extent | undefined;

const INTEGER_RANGES: Partial<Record<DataType, readonly [number, number]>> = {
  s64: [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER],
  s32: [-(2 ** 31), 2 ** 31 - 1],
  s8: [-128, 127],
  u8: [0, 255],
  boolean: [0, 1],
};

const INTEGER_FUNCTIONS: Partial<Record<FunctionName, Compute>> = {
  add: extent.add,
  sub: extent.subtract,
  mul: extent.multiply,
  div: (a, b) => {
    if (typeof b !== 'number') return extent.divideExactly(a, b);
    if (typeof a === 'number') return b === 0 ? 0 : (a - (a % b)) / b + 0;
    return b > 0 && extent.surelyAtMost(0, a) ? extent.floorDivide(a, b) : undefined;
  },
  remainder: (a, b) => {
    const [dividend, divisor] = [a, b].map(extent.concrete);
    return divisor === 0 ? dividend : (dividend % divisor) + 0;
  },
  abs: (a) => (extent.isAtMost(0, a) ? a : extent.multiply(a, -1)),
  min: (a, b) => (extent.isAtMost(a, b) ? a : b),
  max: (a, b) => (extent.isAtMost(a, b) ? b : a),
  eq: (a, b) => Number(extent.isEqual(a, b)),
  ne: (a, b) => Number(!extent.isEqual(a, b)),
  le: (a, b) => Number(extent.isAtMost(a, b)),
  ge: (a, b) => Number(extent.isAtMost(b, a)),
  lt: (a, b) => Number(!extent.isAtMost(b, a)),
  gt: (a, b) => Number(!extent.isAtMost(a, b)),
  and: (a, b) => a && b,
  or: (a, b) => a || b,
  xor: (a, b) => Number(a !== b),
  not: (a) => Number(!a),
  select: (condition, a, b) => (condition ? a : b),
};

const FLOAT_FUNCTIONS: Partial<Record<FunctionName, (a: number, b: number) => number>> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => a / b,
  sqrt: Math.sqrt,
  floor: Math.floor,
  ceil: Math.ceil,
};

/** Whether an entry is just what a kernel would hold. Numbers only approximate the largest 64-bit integers. */
export function isExact(dtype: DataType, entry: Extent | undefined): entry is Extent {
  const limits = INTEGER_RANGES[dtype];
  if (entry === undefined || !limits) return typeof entry === 'number';
  const [least, most] = extent.range(entry);
  return least >= limits[0] && most <= limits[1];
}

/** The entries of a new node, if its inputs' entries tell them. */
export function computeEntries(
  op: Operation,
  inputs: readonly Node[],
  dtype: DataType,
  sizes: Sizes,
): Entries | undefined {
  const count = inputs.every((input) => input.entries) && extent.product(sizes);
  if (typeof count !== 'number' || count > MAX_KNOWN_ELEMENTS || isCoded(dtype)) return undefined;
  const shape = sizes as readonly number[];
  const tabulate = (entry: (at: number) => Extent | undefined): Entries | undefined => {
    const entries = new Array<Extent>(count);
    for (let at = 0; at < count; at++) {
      const value = entry(at);
      if (!isExact(dtype, value)) return undefined;
      entries[at] = dtype === 'f32' ? Math.fround(value as number) : value;
    }
    return entries;
  };
  switch (op.kind) {
    case 'sequence':
      return tabulate((at) => extent.add(op.start, extent.multiply(op.step, at)));
    case 'reshape':
      return inputs[0].entries;
    case 'remap':
      return readAt(inputs[0], shape, op.coordinates);
    case 'concat':
      return concatenate(inputs, extent.product(shape.slice(0, op.axis)) as number);
    case 'gather':
      return gather(inputs, op.axes, shape);
    case 'cast':
      return tabulate((at) => convert(inputs[0], at, dtype));
    case 'reduce': {
      const combine = INTEGER_FUNCTIONS[op.combiner === 'sum' ? 'add' : op.combiner] as (
        a: Extent,
        b: Extent,
      ) => Extent;
      if (dtype === 'f32' || count > 1 || !isAllExact(inputs[0])) return undefined;
      return tabulate(() => Array.from(inputs[0].entries as Entries).reduce(combine));
    }
    case 'map': {
      const functions = inputs[inputs.length - 1].dtype === 'f32' ? FLOAT_FUNCTIONS : INTEGER_FUNCTIONS;
      const compute = functions[op.name] as Compute | undefined;
      if (!compute || !inputs.every(isAllExact)) return undefined;
      const [a, b = a, c = a] = inputs.map((input) => broadcastEntries(input, shape));
      return tabulate((at) => compute(a[at], b[at], c[at]));
    }
    default:
      return undefined;
  }
}

export function isAllExact({ dtype, entries }: Pick<Node, 'dtype' | 'entries'>): boolean {
  return dtype !== 's64' || Array.from(entries as Entries).every((entry) => isExact(dtype, entry));
}

function convert({ dtype: from, entries }: Node, at: number, to: DataType): Extent | undefined {
  const entry = (entries as Entries)[at];
  if (!isExact(from, entry)) return undefined;
  if (to === 'boolean') return Number(from === 'f32' ? entry !== 0 : !extent.isEqual(entry, 0));
  return from === 'f32' ? Math.trunc(entry as number) + 0 : entry;
}

/** The value of `position` at each point of `shape`, in row-major order. */
function enumerate(position: Linear, shape: readonly number[]): number[] {
  let values = [extent.concrete(position.offset)];
  shape.forEach((size, axis) => {
    if (size === 1) return;
    const step = extent.concrete(position.coefficients[axis]);
    const longer: number[] = [];
    for (const start of values) for (let at = 0; at < size; at++) longer.push(start + at * step);
    values = longer;
  });
  return values;
}

function readAt(source: Node, shape: readonly number[], coordinates: readonly Linear[]): Entries {
  const entries = source.entries as Entries;
  const position = flatten(source.shape, coordinates, shape.length);
  const { coefficients } = flatten(shape, ownCoordinates(shape), shape.length);
  const isInOrder = position.coefficients.every((step, axis) => step === coefficients[axis]);
  if (isInOrder && extent.product(shape) === entries.length) return entries;
  return enumerate(position, shape).map((at) => entries[at]);
}

function broadcastEntries(source: Node, shape: readonly number[]): Entries {
  const entries = source.entries as Entries;
  const count = extent.product(shape) as number;
  if (entries.length === count) return entries;
  if (entries.length === 1) return new Array<Extent>(count).fill(entries[0]);
  return readAt(source, shape, broadcastCoordinates(source.shape, ownCoordinates(shape), shape.length));
}

function concatenate(pieces: readonly Node[], rows: number): Entries {
  const joined: Extent[] = [];
  for (let row = 0; row < rows; row++) {
    for (const piece of pieces) {
      const entries = piece.entries as Entries;
      const length = entries.length / rows;
      for (let at = 0; at < length; at++) joined.push(entries[row * length + at]);
    }
  }
  return joined;
}

function gather(
  [data, ...indices]: readonly Node[],
  axes: readonly (number | 'lookup')[],
  shape: readonly number[],
): Entries | undefined {
  const own = ownCoordinates(shape);
  const positions = new Array<number>(extent.product(shape) as number).fill(0);
  for (const [axis, follows] of axes.entries()) {
    const limit = data.shape[axis] as number;
    const along =
      follows === 'lookup' ? broadcastEntries(indices.shift() as Node, shape) : enumerate(own[follows], shape);
    for (let at = 0; at < positions.length; at++) {
      const index = along[at];
      if (typeof index !== 'number') return undefined;
      if (index < -limit || index >= limit) {
        throw new InvalidArgumentError('indices', `expected indices from ${-limit} to ${limit - 1}, got ${index}`);
      }
      positions[at] = positions[at] * limit + (index < 0 ? index + limit : index);
    }
  }
  return positions.map((at) => (data.entries as Entries)[at]);
}

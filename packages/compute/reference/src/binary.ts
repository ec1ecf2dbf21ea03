// Elementwise functions of two tensors.
import { type Expected, propagate, roundingError } from './rounding.js';
import { broadcastShapes, checkTensors, coordinatesOf, type Reference, type Tensor, valueAt } from './tensor.js';

const OPERATIONS = {
  add: (x, y) => x + y,
  sub: (x, y) => x - y,
  mul: (x, y) => x * y,
  div: (x, y) => x / y,
  max: (x, y) => Math.max(x, y),
  min: (x, y) => Math.min(x, y),
  ge: (x, y) => Number(x >= y),
  gt: (x, y) => Number(x > y),
  le: (x, y) => Number(x <= y),
  lt: (x, y) => Number(x < y),
  eq: (x, y) => Number(x === y),
  ne: (x, y) => Number(x !== y),
} satisfies Record<string, (x: number, y: number) => number>;

/** OpenCL allows a quotient to be off by 2.5 units in the last place. */
const DIVISION_ROUNDINGS = 5;

export type BinaryAlgorithm = keyof typeof OPERATIONS;

export const binaryAlgorithms = Object.keys(OPERATIONS) as readonly BinaryAlgorithm[];

export interface BinaryOptions {
  readonly algorithm: BinaryAlgorithm;
  /** The two broadcast against each other, as in NumPy. */
  readonly src0: Tensor;
  readonly src1: Tensor;
}

export function binary({ algorithm, src0, src1 }: BinaryOptions): Reference {
  checkTensors({ src0, src1 });
  const shape = broadcastShapes('src1', src0.shape, src1.shape);

  function at(index: number): Expected {
    const coordinates = coordinatesOf(shape, index);
    return applyBinary({ value: valueAt(src0, coordinates), tolerance: 0 }, algorithm, valueAt(src1, coordinates));
  }
  return { shape, at };
}

export function applyBinary(first: Expected, algorithm: BinaryAlgorithm, second: number): Expected {
  const { value, tolerance } = propagate(first, (x) => OPERATIONS[algorithm](x, second), second);
  return { value, tolerance: algorithm === 'div' ? tolerance + roundingError(value, DIVISION_ROUNDINGS) : tolerance };
}

export interface SelectOptions {
  /** The three broadcast against each other. */
  readonly src0: Tensor;
  readonly src1: Tensor;
  /** The condition: `src0` where it is not 0, and `src1` elsewhere. */
  readonly src2: Tensor;
}

export function select({ src0, src1, src2 }: SelectOptions): Reference {
  checkTensors({ src0, src1, src2 });
  const shape = broadcastShapes('src2', broadcastShapes('src1', src0.shape, src1.shape), src2.shape);

  function at(index: number): Expected {
    const coordinates = coordinatesOf(shape, index);
    return { value: valueAt(valueAt(src2, coordinates) === 0 ? src1 : src0, coordinates), tolerance: 0 };
  }
  return { shape, at };
}

// Measures of how far a result is from its reference. NaN agrees with NaN alone, and infinity with its own sign.
import { formatShape, InvalidArgumentError, sameShape } from '@tsdnn/core';
import { distance, type Expected } from './rounding.js';
import { checkTensors, coordinatesOf, type Reference, type Tensor } from './tensor.js';

/** Enough to see a pattern in. */
const KEPT_MISMATCHES = 10;

export interface Mismatch extends Expected {
  readonly coordinates: readonly number[];
  readonly actual: number;
}

export interface Comparison {
  /** The elements compared. */
  readonly total: number;
  /** Those outside their tolerance. */
  readonly errors: number;
  /** The first few of them. */
  readonly mismatches: readonly Mismatch[];
}

/** Compares each element, or those at `indices`, with the reference under that element's own tolerance. */
export function compare(result: Tensor, reference: Reference, indices?: readonly number[]): Comparison {
  checkTensors({ result });
  if (!sameShape(result.shape, reference.shape)) {
    const shapes = `expected ${formatShape(reference.shape)}, got ${formatShape(result.shape)}`;
    throw new InvalidArgumentError('result.shape', shapes);
  }
  const total = (indices ?? result.data).length;
  const mismatches: Mismatch[] = [];
  let errors = 0;
  for (let step = 0; step < total; step++) {
    const index = indices?.[step] ?? step;
    const [actual, expected] = [result.data[index], reference.at(index)];
    // Rounding first lets a result overflow to infinity where the exact one is past f32's range.
    const isNearest = !reference.isStored && Object.is(actual, Math.fround(expected.value));
    if (isNearest || distance(actual, expected.value) <= expected.tolerance) continue;
    if (++errors <= KEPT_MISMATCHES) {
      mismatches.push({ coordinates: coordinatesOf(result.shape, index), actual, ...expected });
    }
  }
  return { total, errors, mismatches };
}

/**
 * ‖actual − expected‖ / ‖expected‖, and never NaN. It is infinite if the two differ in where they are NaN or infinite,
 * or if only the expected values are all zero.
 */
export function relativeL2(actual: ArrayLike<number>, expected: ArrayLike<number>): number {
  if (actual.length !== expected.length) {
    throw new InvalidArgumentError('actual', `expected ${expected.length} elements, got ${actual.length}`);
  }
  let squaredError = 0;
  let squaredNorm = 0;
  for (let index = 0; index < expected.length; index++) {
    squaredError += distance(actual[index], expected[index]) ** 2;
    if (Number.isFinite(expected[index])) squaredNorm += expected[index] ** 2;
  }
  return squaredError === 0 ? 0 : Math.sqrt(squaredError / squaredNorm);
}

// Reductions over any set of axes.
import { elementCount, type Shape } from '@tsdnn/core';
import { APPROXIMATION_ERROR, type Expected, propagate, roundingError, Sum } from './rounding.js';
import { checkTensors, coordinatesOf, type Reference, type Tensor, valueAt } from './tensor.js';

type Reducer = (values: readonly number[], p: number, epsilon: number) => Expected;

const powerMax: Reducer = (values, p, epsilon) => propagate(sumOfPowers(values, p), (sum) => Math.max(sum, epsilon));
const powerSum: Reducer = (values, p, epsilon) => propagate(sumOfPowers(values, p), (sum) => sum + epsilon);

const REDUCERS = {
  max: (values) => ({ value: maximumOf(values), tolerance: 0 }),
  min: (values) => ({ value: -maximumOf(values.map((value) => -value)), tolerance: 0 }),
  sum: sumOf,
  mul: productOf,
  mean: (values) => meanOf(values),
  norm_lp_max: (values, p, epsilon) => rootOf(powerMax(values, p, epsilon), p),
  norm_lp_sum: (values, p, epsilon) => rootOf(powerSum(values, p, epsilon), p),
  norm_lp_power_p_max: powerMax,
  norm_lp_power_p_sum: powerSum,
} satisfies Record<string, Reducer>;

export type ReductionAlgorithm = keyof typeof REDUCERS;

export const reductionAlgorithms = Object.keys(REDUCERS) as readonly ReductionAlgorithm[];

export interface ReductionOptions {
  readonly algorithm: ReductionAlgorithm;
  readonly src: Tensor;
  /** The source's shape with ones on the reduced axes. */
  readonly dst: { readonly shape: Shape };
  /** The order of a norm. Default: 2. */
  readonly p?: number;
  /** Default: 0. */
  readonly epsilon?: number;
}

export function reduction({ algorithm, src, dst: { shape }, p = 2, epsilon = 0 }: ReductionOptions): Reference {
  checkTensors({ src });
  const reduce: Reducer = REDUCERS[algorithm];
  const reducedShape = src.shape.map((size, axis) => (shape[axis] === 1 ? size : 1));

  function at(index: number): Expected {
    const kept = coordinatesOf(shape, index);
    const values = Array.from({ length: elementCount(reducedShape) }, (_, step) => {
      const coordinates = coordinatesOf(reducedShape, step).map((coordinate, axis) => coordinate + kept[axis]);
      return valueAt(src, coordinates);
    });
    return reduce(values, p, epsilon);
  }
  return { shape, at };
}

export function maximumOf(values: readonly number[]): number {
  return values.reduce((largest, value) => Math.max(largest, value), -Infinity);
}

export function sumOf(values: readonly number[]): Expected {
  const sum = new Sum();
  for (const value of values) sum.add(value);
  return sum.result;
}

export function meanOf(values: readonly number[], count: number = values.length): Expected {
  return propagate(sumOf(values), (sum) => sum / count);
}

function productOf(values: readonly number[]): Expected {
  const value = values.reduce((product, factor) => product * factor, 1);
  return { value, tolerance: roundingError(value, values.length) };
}

function sumOfPowers(values: readonly number[], p: number): Expected {
  return approximate(sumOf(values.map((value) => Math.abs(value) ** p)));
}

function rootOf(power: Expected, p: number): Expected {
  return approximate(propagate(power, (x) => Math.max(x, 0) ** (1 / p)));
}

/** A general power goes through exp and log. */
function approximate({ value, tolerance }: Expected): Expected {
  return { value, tolerance: Number.isFinite(value) ? tolerance + APPROXIMATION_ERROR * value : tolerance };
}

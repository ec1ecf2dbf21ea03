// Softmax and layer normalisation: each element depends on statistics of its row.
import { elementCount } from '@tsdnn/core';
import { maximumOf, meanOf, sumOf } from './reduction.js';
import { APPROXIMATION_ERROR, type Expected, roundingError } from './rounding.js';
import { checkTensors, type Reference, type Tensor } from './tensor.js';

/** A subtraction, a reciprocal or a square root, and the products around them. */
const FINAL_ROUNDINGS = 8;

export interface SoftmaxOptions {
  readonly src: Tensor;
  /** Counts from the end if negative. */
  readonly axis: number;
  /** Default: `accurate`. */
  readonly algorithm?: 'accurate' | 'log';
}

export function softmax({ src, axis, algorithm = 'accurate' }: SoftmaxOptions): Reference {
  checkTensors({ src });
  return mapRows(src, axis, (row) => {
    const largest = maximumOf(row);
    const total = sumOf(row.map((x) => Math.exp(x - largest)));
    const totalError = total.tolerance / total.value + APPROXIMATION_ERROR;
    return (x) => {
      const logarithm = x - largest - Math.log(total.value);
      // An absolute error of the logarithm is a relative error of the probability.
      const error = totalError + APPROXIMATION_ERROR + roundingError(logarithm, FINAL_ROUNDINGS);
      if (algorithm === 'log') return { value: logarithm, tolerance: error };
      const value = Math.exp(logarithm);
      return { value, tolerance: value * error + roundingError(value) };
    };
  });
}

export interface LayerNormOptions {
  /** Normalised over its last axis. */
  readonly src: Tensor;
  readonly epsilon: number;
  /** One value for each position along the last axis. */
  readonly scale?: Tensor;
  readonly shift?: Tensor;
}

export function layerNorm({ src, epsilon, scale, shift }: LayerNormOptions): Reference {
  checkTensors({ src, scale, shift });
  return mapRows(src, -1, (row) => {
    const mean = meanOf(row);
    const variance = meanOf(row.map((x) => (x - mean.value) ** 2));
    const deviation = Math.sqrt(variance.value + epsilon);
    const deviationError = (variance.tolerance + mean.tolerance ** 2) / deviation ** 2 / 2;
    return (x, position) => {
      const factor = (scale?.data[position] ?? 1) / deviation;
      const scaled = (x - mean.value) * factor;
      const value = scaled + (shift?.data[position] ?? 0);
      const inherited = mean.tolerance * Math.abs(factor) + deviationError * Math.abs(scaled);
      return { value, tolerance: inherited + roundingError(scaled, FINAL_ROUNDINGS) + roundingError(value) };
    };
  });
}

type RowFunction = (x: number, position: number) => Expected;

/** Gives `prepare` each row along `axis` once, when one of its elements is first asked for. */
function mapRows({ shape, data }: Tensor, axis: number, prepare: (row: number[]) => RowFunction): Reference {
  const [length, ...inner] = shape.slice(axis);
  const stride = elementCount(inner);
  const rows = new Map<number, RowFunction>();

  function at(index: number): Expected {
    const position = Math.floor(index / stride) % length;
    const start = index - position * stride;
    const finish = rows.get(start) ?? prepare(Array.from({ length }, (_, step) => data[start + step * stride]));
    rows.set(start, finish);
    return finish(data[index], position);
  }
  return { shape, at };
}

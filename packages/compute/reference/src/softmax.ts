// Softmax and its gradient: each element depends on statistics of its row.
import { elementCount } from '@tsdnn/core';
import { minus, remembered, times } from './arithmetic.js';
import { applyEltwise } from './eltwise.js';
import { maximumOf, sumOf } from './reduction.js';
import { APPROXIMATION_ERROR, type Expected, roundingError } from './rounding.js';
import { checkTensors, type Reference, type Tensor } from './tensor.js';

/** A subtraction, a reciprocal or a square root, and the products around them. */
const FINAL_ROUNDINGS = 8;

export interface SoftmaxOptions {
  readonly src: Tensor;
  /** Counts from the end if negative. */
  readonly axis: number;
  /** Default: `accurate`. */
  readonly algorithm?: 'accurate' | 'accurate_inf_as_zero' | 'log';
}

export function softmax({ src, axis, algorithm = 'accurate' }: SoftmaxOptions): Reference {
  checkTensors({ src });
  return mapRows(src, axis, (row) => {
    const largest = maximumOf(row);
    if (largest === -Infinity && algorithm === 'accurate_inf_as_zero') return () => ({ value: 0, tolerance: 0 });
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

export interface SoftmaxBackwardOptions extends Omit<SoftmaxOptions, 'src'> {
  readonly dst: Tensor;
  readonly diffDst: Tensor;
}

export function softmaxBackward({ dst, diffDst, axis, algorithm }: SoftmaxBackwardOptions): Reference {
  checkTensors({ dst, diffDst });
  return mapRows(dst, axis, (row, indexAt) => {
    const gradients = row.map((_, position) => diffDst.data[indexAt(position)]);
    const sum = sumOf(
      algorithm === 'log' ? gradients : gradients.map((gradient, position) => gradient * row[position]),
    );
    return (y, position) => {
      if (algorithm !== 'log') return times(y, minus(gradients[position], sum));
      return minus(gradients[position], times(applyEltwise({ value: y, tolerance: 0 }, { algorithm: 'exp' }), sum));
    };
  });
}

type RowFunction = (x: number, position: number) => Expected;

/** Gives `prepare` each row along `axis` once, when one of its elements is first asked for. */
function mapRows(
  { shape, data }: Tensor,
  axis: number,
  prepare: (row: number[], indexAt: (position: number) => number) => RowFunction,
): Reference {
  const [length, ...inner] = shape.slice(axis);
  const stride = elementCount(inner);
  const rowFrom = remembered((start) => {
    const indexAt = (position: number): number => start + position * stride;
    const row = Array.from({ length }, (_, position) => data[indexAt(position)]);
    return prepare(row, indexAt);
  });

  function at(index: number): Expected {
    const position = Math.floor(index / stride) % length;
    return rowFrom(index - position * stride)(data[index], position);
  }
  return { shape, at };
}

// Softmax and reductions as expressions for the reduce family. `count` is the reduced axes' points.
import { div, mul, sub } from '../problem/arithmetic.js';
import { apply, constant, convert, type Expression, position, reduce } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import { linear } from '../problem/linear.js';

export const reductionAlgorithms = [
  'max',
  'min',
  'sum',
  'mul',
  'mean',
  'norm_lp_max',
  'norm_lp_sum',
  'norm_lp_power_p_max',
  'norm_lp_power_p_sum',
] as const;

export type ReductionAlgorithm = (typeof reductionAlgorithms)[number];

/** The number of points along the `reduced` axes, as an f32 expression over `space`. */
export function countOf(space: readonly Extent[], reduced: readonly number[]): Expression {
  return reduced.reduce((count: Expression, axis) => {
    const size = space[axis];
    if (typeof size === 'number' && count.kind === 'constant') return constant(count.value * size);
    return mul(count, convert(position(linear(space.length, {}, size)), 'f32'));
  }, constant(1));
}

export function mean(x: Expression, count: Expression): Expression {
  return div(reduce('sum', x), count);
}

export function softmax(x: Expression): Expression {
  const grown = apply('exp', [sub(x, reduce('max', x))]);
  return mul(grown, div(1, reduce('sum', grown)));
}

/** A row that is all -∞, as a mask leaves it, gives zeros. */
export function softmaxOfMasked(x: Expression): Expression {
  const largest = reduce('max', x);
  const isMasked = apply('eq', [largest, -Infinity]);
  const grown = apply('exp', [sub(x, apply('select', [isMasked, 0, largest]))]);
  return mul(grown, apply('select', [isMasked, 0, div(1, reduce('sum', grown))]));
}

/** `y` is what softmax gave, and `gradient` the gradient of that. */
export function softmaxGradient(y: Expression, gradient: Expression): Expression {
  return mul(y, sub(gradient, reduce('sum', mul(gradient, y))));
}

export function logSoftmaxGradient(y: Expression, gradient: Expression): Expression {
  return sub(gradient, mul(apply('exp', [y]), reduce('sum', gradient)));
}

export function logSoftmax(x: Expression): Expression {
  const shifted = sub(x, reduce('max', x));
  return sub(shifted, apply('log', [reduce('sum', apply('exp', [shifted]))]));
}

export function reduction(
  algorithm: ReductionAlgorithm,
  x: Expression,
  count: Expression,
  p = 1,
  epsilon = 0,
): Expression {
  if (algorithm === 'mean') return mean(x, count);
  if (algorithm === 'max' || algorithm === 'min' || algorithm === 'sum' || algorithm === 'mul') {
    return reduce(algorithm, x);
  }
  const sum = reduce('sum', apply('pow', [apply('abs', [x])], 1, p));
  const kept = apply(algorithm.endsWith('_max') ? 'max' : 'add', [sum, epsilon]);
  if (algorithm.includes('power_p')) return kept;
  return p === 2 ? apply('sqrt', [kept]) : apply('pow', [kept], 1, 1 / p);
}

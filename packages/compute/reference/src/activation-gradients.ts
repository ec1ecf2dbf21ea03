// The gradients of the eltwise functions, and prelu in both directions.
import { elementCount, InvalidArgumentError } from '@tsdnn/core';
import { expected, times, total } from './arithmetic.js';
import {
  ARGUMENT_ROUNDINGS,
  type EltwiseAlgorithm,
  type EltwiseFunction,
  GELU_CUBIC,
  gate,
  logistic,
} from './eltwise.js';
import { erfc } from './erfc.js';
import { APPROXIMATION_ERROR, type Expected, propagate, roundingError } from './rounding.js';
import { checkTensors, coordinatesOf, indexOf, type Reference, type Tensor, valueAt } from './tensor.js';

type Slope = (x: number, alpha: number, beta: number) => number;

/** A slope is made of up to this many approximations, each multiplied by the argument where that is large. */
const APPROXIMATIONS = 4;

const between = (x: number, low: number, high: number): number => Number(low < x && x < high);

/** Exact but for the product with the gradient. At a corner they take oneDNN's side. */
const PIECEWISE: Partial<Record<EltwiseAlgorithm, Slope>> = {
  abs: (x) => Number(x > 0) - Number(x < 0),
  clip: (x, alpha, beta) => Number(alpha < x && x <= beta),
  clip_v2: between,
  linear: (_, alpha) => alpha,
  relu: (x, alpha) => (x > 0 ? 1 : alpha),
  square: (x) => 2 * x,
};

/** Their error is in proportion to the slope. */
const PROPORTIONAL: Partial<Record<EltwiseAlgorithm, Slope>> = {
  exp: Math.exp,
  log: (x) => 1 / x,
  pow: (x, alpha, beta) => (beta === 0 ? 0 : alpha * beta * x ** (beta - 1)),
  sqrt: (x) => 0.5 / Math.sqrt(x),
};

/** Their usual formulas cancel, so that a small slope has the error of one near 1. */
const CANCELLING: Partial<Record<EltwiseAlgorithm, Slope>> = {
  elu: (x, alpha) => (x > 0 ? 1 : alpha * Math.exp(x)),
  gelu_erf: (x) => erfc(-x * Math.SQRT1_2) / 2 + gate(x, Math.exp((-x * x) / 2) / Math.sqrt(2 * Math.PI)),
  gelu_tanh(x) {
    const scale = Math.sqrt(2 / Math.PI);
    const inner = scale * (x + GELU_CUBIC * x ** 3);
    return (1 + Math.tanh(inner) + gate(x * scale * (1 + 3 * GELU_CUBIC * x * x), Math.cosh(inner) ** -2)) / 2;
  },
  hardsigmoid: (x, alpha, beta) => alpha * between(alpha * x + beta, 0, 1),
  hardswish: (x, alpha, beta) => (alpha * x + beta <= 0 ? 0 : alpha * x + beta >= 1 ? 1 : 2 * alpha * x + beta),
  logistic: (x) => logistic(x) * logistic(-x),
  mish(x) {
    const soft = Math.log1p(Math.exp(x));
    return Math.tanh(soft) + gate(x, logistic(x) * Math.cosh(soft) ** -2);
  },
  soft_relu: (x, alpha) => logistic(alpha * x),
  swish: (x, alpha) => logistic(alpha * x) + gate(alpha * x, logistic(alpha * x) * logistic(-alpha * x)),
  tanh: (x) => Math.cosh(x) ** -2,
};

const FROM_DST: Partial<Record<EltwiseAlgorithm, Slope>> = {
  clip_v2: between,
  elu: (y, alpha) => (y > 0 ? 1 : y + alpha),
  exp: (y) => y,
  logistic: (y) => y * (1 - y),
  relu: PIECEWISE.relu,
  sqrt: (y) => 0.5 / y,
  tanh: (y) => (1 - y) * (1 + y),
};

export interface EltwiseBackwardOptions extends EltwiseFunction {
  /** One of the two. */
  readonly src?: Tensor;
  readonly dst?: Tensor;
  readonly diffDst: Tensor;
}

export function eltwiseBackward({
  algorithm,
  alpha = 0,
  beta = 0,
  src,
  dst,
  diffDst,
}: EltwiseBackwardOptions): Reference {
  checkTensors({ src, dst, diffDst });
  const data = src ?? dst;
  const slope = (src ? { ...PIECEWISE, ...PROPORTIONAL, ...CANCELLING } : FROM_DST)[algorithm];
  if (!data || !slope) throw new InvalidArgumentError('algorithm', `${algorithm} has no such gradient`);
  const bound = (x: number): number => slope(x, Math.fround(alpha), Math.fround(beta));

  const slopeAt = (x: number): Expected => {
    if (!src || algorithm in PIECEWISE)
      return { value: bound(x), tolerance: roundingError(bound(x), 2 * ARGUMENT_ROUNDINGS) };
    const { value, tolerance } = propagate({ value: x, tolerance: roundingError(x, ARGUMENT_ROUNDINGS) }, bound);
    const scale = algorithm in PROPORTIONAL ? Math.abs(value) : Math.max(Math.abs(value), 1);
    return { value, tolerance: Number.isFinite(value) ? tolerance + APPROXIMATIONS * APPROXIMATION_ERROR * scale : 0 };
  };
  return { shape: data.shape, at: (index) => times(diffDst.data[index], slopeAt(data.data[index])) };
}

export interface PreluOptions {
  readonly src: Tensor;
  /** Broadcasts to `src`. */
  readonly weights: Tensor;
}

/** `values`, times the weights wherever the source is not positive. */
function sloped({ src, weights }: PreluOptions, values: Tensor): Reference {
  checkTensors({ src, weights, values });
  const { shape } = src;
  const at = (index: number): Expected =>
    src.data[index] > 0
      ? expected(values.data[index])
      : times(values.data[index], valueAt(weights, coordinatesOf(shape, index)));
  return { shape, at };
}

export function prelu(options: PreluOptions): Reference {
  return sloped(options, options.src);
}

export function preluBackward(
  options: PreluOptions & { readonly diffDst: Tensor },
): Readonly<Record<'diffSrc' | 'diffWeights', Reference>> {
  const { src, weights, diffDst } = options;
  const own = src.shape.map((_, axis) => weights.shape[axis - src.shape.length + weights.shape.length] ?? 1);
  const shared = src.shape.map((size, axis) => (own[axis] === 1 ? size : 1));

  function at(index: number): Expected {
    const first = coordinatesOf(own, index);
    return total(elementCount(shared), (step) => {
      const coordinates = coordinatesOf(shared, step).map((coordinate, axis) => coordinate + first[axis]);
      const element = indexOf(src.shape, coordinates);
      return src.data[element] > 0 ? 0 : src.data[element] * diffDst.data[element];
    });
  }
  return { diffSrc: sloped(options, diffDst), diffWeights: { shape: weights.shape, at } };
}

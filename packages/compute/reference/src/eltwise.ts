// oneDNN's elementwise functions. NaN goes through all of them, and at infinity each gives its limit.
import { erfc } from './erfc.js';
import { APPROXIMATION_ERROR, type Expected, propagate, roundHalfToEven, roundingError } from './rounding.js';
import { exactly, type Reference, type Tensor } from './tensor.js';

/**
 * - `exact`: only the result is rounded.
 * - `rounded`: a few roundings on the way.
 * - `relative`: an approximation, with an error in proportion to the result.
 * - `absolute`: an approximation whose usual formula cancels, so that a small result has the error of one near 1.
 */
type Accuracy = 'exact' | 'rounded' | 'relative' | 'absolute';

interface Definition {
  readonly accuracy: Accuracy;
  compute(x: number, alpha: number, beta: number): number;
}

export const GELU_CUBIC = 0.044715;

/** The roundings of a scaled or shifted argument, before the function itself. */
export const ARGUMENT_ROUNDINGS = 4;

const clamp = (x: number, low: number, high: number): number => Math.min(Math.max(x, low), high);
export const logistic = (x: number): number => 1 / (1 + Math.exp(-x));
const softplus = (x: number): number => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x)));
const hardSigmoid = (x: number, alpha: number, beta: number): number => clamp(alpha * x + beta, 0, 1);
/** A product in which a factor of zero also silences infinity. */
export const gate = (x: number, factor: number): number => (factor === 0 ? 0 : x * factor);

const DEFINITIONS = {
  abs: { accuracy: 'exact', compute: Math.abs },
  clip: { accuracy: 'exact', compute: clamp },
  clip_v2: { accuracy: 'exact', compute: clamp },
  elu: { accuracy: 'absolute', compute: (x, alpha) => (x > 0 ? x : alpha * Math.expm1(x)) },
  exp: { accuracy: 'relative', compute: Math.exp },
  gelu_erf: { accuracy: 'absolute', compute: (x) => gate(x, erfc(-x * Math.SQRT1_2) / 2) },
  gelu_tanh: {
    accuracy: 'absolute',
    // (1 + tanh y) / 2 = logistic 2y, which does not cancel.
    compute: (x) => gate(x, logistic(2 * Math.sqrt(2 / Math.PI) * (x + GELU_CUBIC * x ** 3))),
  },
  hardsigmoid: { accuracy: 'rounded', compute: hardSigmoid },
  hardswish: { accuracy: 'rounded', compute: (x, alpha, beta) => gate(x, hardSigmoid(x, alpha, beta)) },
  linear: { accuracy: 'rounded', compute: (x, alpha, beta) => alpha * x + beta },
  log: { accuracy: 'absolute', compute: Math.log },
  logistic: { accuracy: 'absolute', compute: logistic },
  mish: { accuracy: 'absolute', compute: (x) => gate(x, Math.tanh(softplus(x))) },
  pow: { accuracy: 'relative', compute: (x, alpha, beta) => alpha * x ** beta },
  relu: { accuracy: 'exact', compute: (x, alpha) => (x < 0 ? gate(x, alpha) : x) },
  round: { accuracy: 'exact', compute: roundHalfToEven },
  soft_relu: { accuracy: 'absolute', compute: (x, alpha) => softplus(alpha * x) / alpha },
  sqrt: { accuracy: 'rounded', compute: Math.sqrt },
  square: { accuracy: 'exact', compute: (x) => x * x },
  swish: { accuracy: 'absolute', compute: (x, alpha) => gate(x, logistic(alpha * x)) },
  tanh: { accuracy: 'absolute', compute: Math.tanh },
} satisfies Record<string, Definition>;

export type EltwiseAlgorithm = keyof typeof DEFINITIONS;

export const eltwiseAlgorithms = Object.keys(DEFINITIONS) as readonly EltwiseAlgorithm[];

export interface EltwiseFunction {
  readonly algorithm: EltwiseAlgorithm;
  /** Both default to 0, and are rounded to f32 as in oneDNN. */
  readonly alpha?: number;
  readonly beta?: number;
}

export function eltwise({ src, ...parameters }: EltwiseFunction & { readonly src: Tensor }): Reference {
  const source = exactly(src);
  return { shape: src.shape, at: (index) => applyEltwise(source.at(index), parameters) };
}

export function applyEltwise(input: Expected, { algorithm, alpha = 0, beta = 0 }: EltwiseFunction): Expected {
  const { accuracy, compute }: Definition = DEFINITIONS[algorithm];
  const bound = (x: number): number => compute(x, Math.fround(alpha), Math.fround(beta));
  if (accuracy === 'exact') return propagate(input, bound);

  const argumentError = roundingError(input.value, ARGUMENT_ROUNDINGS);
  const { value, tolerance } = propagate({ value: input.value, tolerance: input.tolerance + argumentError }, bound);
  if (accuracy === 'rounded' || !Number.isFinite(value)) {
    return { value, tolerance: tolerance + roundingError(value, ARGUMENT_ROUNDINGS) };
  }
  const scale = accuracy === 'relative' ? Math.abs(value) : Math.max(Math.abs(value), 1);
  return { value, tolerance: tolerance + APPROXIMATION_ERROR * scale };
}

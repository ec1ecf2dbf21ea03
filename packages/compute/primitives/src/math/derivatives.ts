// The gradients of the eltwise functions, as expressions. At a corner, each takes the side that oneDNN does.
import { add, atMost, below, both, choose, div, logistic, mul, sub } from '../problem/arithmetic.js';
import { apply, type Expression } from '../problem/expression.js';
import { type EltwiseAlgorithm, GELU_CUBIC, GELU_SCALE } from './functions.js';

/** Gives the gradient of the source from that of the result. `x` is the source, or the result for a twin. */
type Derivative = (gradient: Expression, x: Expression, alpha: number, beta: number) => Expression;

/**
 * The normal distribution's tail is exp(-x² / 2) times this polynomial in t = 1 / (1 + TAIL_SCALE |x|), from t up, to
 * within 1e-7 (Abramowitz and Stegun, 7.1.26). So the tail and the density share one exponential.
 */
const TAIL = [0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429].map((coefficient) => coefficient / 2);
const TAIL_SCALE = 0.3275911 * Math.SQRT1_2;

/** Beyond this, the gates of gelu, swish and mish are open or shut to the last bit. It keeps infinity from meeting 0. */
const SATURATION = 1000;

/** Past this the slope of mish is 1, and the square of an exponential is still far from overflow. */
const MISH_SATURATION = 20;

const saturated = (x: Expression): Expression => apply('clip', [x], -SATURATION, SATURATION);

/** The slope of `x * logistic(y)`, where `growth` is x times the slope of y. */
function gatedSlope(y: Expression, growth: Expression): Expression {
  const gate = logistic(y);
  return mul(gate, add(mul(growth, sub(1, gate)), 1));
}

/** The twins that need only the function's result. */
export const DERIVATIVES_FROM_DST = {
  clip_v2: (gradient, y, alpha, beta) => choose(both(below(alpha, y), below(y, beta)), gradient, 0),
  elu: (gradient, y, alpha) => choose(below(0, y), gradient, mul(gradient, add(y, alpha))),
  exp: (gradient, y) => mul(gradient, y),
  logistic: (gradient, y) => mul(gradient, mul(y, sub(1, y))),
  relu: (gradient, y, alpha) => choose(below(0, y), gradient, alpha === 0 ? 0 : mul(gradient, alpha)),
  sqrt: (gradient, y) => div(gradient, add(y, y)),
  tanh: (gradient, y) => mul(gradient, mul(sub(1, y), add(1, y))),
} satisfies Partial<Record<EltwiseAlgorithm, Derivative>>;

function throughResult(name: 'exp' | 'logistic' | 'sqrt' | 'tanh'): Derivative {
  return (gradient, x) => DERIVATIVES_FROM_DST[name](gradient, apply(name, [x]));
}

export const DERIVATIVES: Readonly<Record<Exclude<EltwiseAlgorithm, 'round'>, Derivative>> = {
  abs: (gradient, x) => choose(below(0, x), gradient, choose(below(x, 0), mul(gradient, -1), 0)),
  clip: (gradient, x, alpha, beta) => choose(both(below(alpha, x), atMost(x, beta)), gradient, 0),
  clip_v2: DERIVATIVES_FROM_DST.clip_v2,
  elu: (gradient, x, alpha) => choose(below(0, x), gradient, mul(gradient, mul(apply('exp', [x]), alpha))),
  exp: throughResult('exp'),
  gelu_erf(gradient, given) {
    const x = saturated(given);
    const bell = apply('exp', [mul(mul(x, x), -0.5)]);
    const t = div(1, apply('linear', [apply('abs', [x])], TAIL_SCALE, 1));
    const tail = mul(
      bell,
      TAIL.slice(0, -1).reduceRight((sum, coefficient) => mul(add(sum, coefficient), t), mul(t, TAIL[TAIL.length - 1])),
    );
    const area = choose(below(x, 0), tail, sub(1, tail));
    return mul(gradient, add(mul(mul(x, 1 / Math.sqrt(2 * Math.PI)), bell), area));
  },
  gelu_tanh(gradient, given) {
    const x = saturated(given);
    const odd = (cubic: number): Expression => mul(x, apply('linear', [mul(x, x)], GELU_SCALE * cubic, GELU_SCALE));
    return mul(gradient, gatedSlope(odd(GELU_CUBIC), odd(3 * GELU_CUBIC)));
  },
  hardsigmoid(gradient, x, alpha, beta) {
    const line = apply('linear', [x], alpha, beta);
    return choose(both(below(0, line), below(line, 1)), mul(gradient, alpha), 0);
  },
  hardswish(gradient, x, alpha, beta) {
    const line = apply('linear', [x], alpha, beta);
    const sloped = mul(gradient, apply('linear', [x], 2 * alpha, beta));
    return choose(atMost(line, 0), 0, choose(atMost(1, line), gradient, sloped));
  },
  linear: (gradient, _, alpha) => mul(gradient, alpha),
  log: (gradient, x) => div(gradient, x),
  logistic: throughResult('logistic'),
  mish(gradient, given) {
    // With e = exp(x) and d = e (e + 2) + 2, the gate is (d - 2) / d and its slope 4 e (e + 1) / d².
    const x = apply('clip', [given], -SATURATION, MISH_SATURATION);
    const grown = apply('exp', [x]);
    const opened = mul(grown, add(grown, 2));
    const inverse = div(1, add(opened, 2));
    const slope = mul(mul(mul(grown, 4), inverse), add(grown, 1));
    return mul(gradient, mul(add(mul(x, slope), opened), inverse));
  },
  pow: (gradient, x, alpha, beta) => mul(gradient, beta === 0 ? 0 : apply('pow', [x], alpha * beta, beta - 1)),
  relu: DERIVATIVES_FROM_DST.relu,
  soft_relu: (gradient, x, alpha) => mul(gradient, logistic(mul(x, alpha))),
  sqrt: throughResult('sqrt'),
  square: (gradient, x) => mul(gradient, add(x, x)),
  swish(gradient, x, alpha) {
    const scaled = saturated(mul(x, alpha));
    return mul(gradient, gatedSlope(scaled, scaled));
  },
  tanh: throughResult('tanh'),
};

/** The polynomial of `gelu_erf` is too coarse for f64. The area under the bell is also the function over x. */
export const DOUBLE_DERIVATIVES: typeof DERIVATIVES = {
  ...DERIVATIVES,
  gelu_erf(gradient, given) {
    const x = saturated(given);
    const density = mul(apply('exp', [mul(mul(x, x), -0.5)]), 1 / Math.sqrt(2 * Math.PI));
    const area = choose(apply('eq', [x, 0]), 0.5, div(apply('gelu_erf', [x]), x));
    return mul(gradient, add(mul(x, density), area));
  },
};

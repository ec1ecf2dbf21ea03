// exp, log, tanh, erf and pow from the IR's basic operations, and from a GPU's own instructions where it has them.
// The f32 polynomials interpolate at Chebyshev nodes, and list their coefficients from the constant term up.

import { type Input, TABLE_LENGTH, type Value, type ValueBuilder } from '@tsdnn/kernel/lean';
import * as doubles from './doubles.js';
import { EXPONENT_BIAS, FRACTION_BITS, ROUNDER, SIGN_BIT, SMALLEST_NORMAL } from './float-bits.js';
import { Piecewise } from './piecewise.js';

/** e^r for 0 <= r <= ln(2). */
const EXP = [1, 0.999999986, 0.500001451, 0.166642389, 0.0418142437, 0.00793247004, 0.00187708728];

/** (e^r - 1) / r for |r| <= ln(2) / 2. */
const EXPM1 = [1, 0.5, 0.16666577, 0.0416665547, 0.00836317307, 0.00139261761];

/** atanh(s) / s in s², for |s| <= 0.172. */
const ATANH = [1, 1 / 3, 1 / 5, 1 / 7, 1 / 9];

/** 2 atanh(u / 2) / u in u², for |u| <= 2/3. */
const HALF_ATANH = [1, 3, 5, 7, 9, 11, 13].map((odd, degree) => 1 / (odd * 4 ** degree));

/** erf(x) / x in x², for |x| <= 1/2. */
const ERF = [1.12837917, -0.37612609, 0.112828314, -0.0267577327, 0.00471908257];

/** ln(erfc(x) / t) + x² in t = 1 / (1 + x / 2), for x >= 0. */
const ERFC = [
  -1.26516393, 0.992420115, 0.443751748, -0.255569154, 0.90205776, -1.85884014, 1.54626181, -0.591264413, 0.0863460842,
];

/**
 * log2 of the chance that a standard normal variable exceeds x, its tail, for 0 <= x <= 6. It is fitted to an absolute
 * error of 1e-7 in x times the tail. Beyond, that is 0.
 */
const NORMAL_TAIL = [
  -1, -1.15111312, -0.459127361, -0.0527695653, 0.00749047092, -0.000483845589, -3.56534312e-5, 6.46827646e-6,
];
const NORMAL_TAIL_END = 6;

/** Minus the same tail, with an absolute error of 3e-8. */
const NORMAL_TAIL_PIECES = new Piecewise((x) => -exactNormalTail(x), 5, NORMAL_TAIL_END, 0);

/** ln(2) in two parts. The first has few bits, so that its product with an exponent is exact. */
const LN2_HIGH = 355 / 512;
const LN2_LOW = Math.LN2 - LN2_HIGH;

const SQRT_HALF_BITS = 0x3f3504f3;

/** Below this e^x is 0, and above the next one infinite. Subnormal results are flushed: many CPUs are slow at them. */
const EXP_UNDERFLOW = -87.5;
const EXP_OVERFLOW = 88.8;

/** Past this, tanh is 1 to the last bit of an f64. */
const TANH_SATURATION = 20;

/** Up to this, a whole power is quicker and closer by multiplying. */
const LARGEST_MULTIPLIED_POWER = 8;

/** e^-r for |r| <= ln(2) / 32. */
const EXP_OF_REST = [1, -1, 0.500016, -0.16667];

/** Moved up by this, a number of steps has its whole part in a float's exponent. */
const STEP_SHIFT = FRACTION_BITS - Math.log2(TABLE_LENGTH);

/** The powers of two between 1 and 2, less what the moved number of their step adds to their bits. */
const STEP_POWERS = Array.from({ length: TABLE_LENGTH }, (_, step) => {
  const power = Float32Array.of(2 ** (step / TABLE_LENGTH));
  new Int32Array(power.buffer)[0] -= step << STEP_SHIFT;
  return power[0];
});

/** On the host, by a series without cancellation. */
function exactNormalTail(x: number): number {
  let sum = 0;
  for (let term = x, odd = 3; sum + term !== sum; term *= (x * x) / odd, odd += 2) sum += term;
  return 0.5 - (sum * Math.exp((-x * x) / 2)) / Math.sqrt(2 * Math.PI);
}

export function polynomial(builder: ValueBuilder, x: Value, coefficients: readonly number[]): Value {
  const leading = builder.constant('f32', coefficients[coefficients.length - 1]);
  return coefficients.slice(0, -1).reduceRight((sum, coefficient) => builder.fma(sum, x, coefficient), leading);
}

export function negate(builder: ValueBuilder, x: Value): Value {
  return builder.mul(x, -1);
}

/** `magnitude`, which is not negative, with the sign of `signed`. */
export function withSign(builder: ValueBuilder, magnitude: Value, signed: Value): Value {
  if (signed.type === 'f64') {
    // Converting keeps the sign, even of what becomes zero.
    const isNegative = builder.lt(builder.bitcast(builder.convert(signed, 'f32'), 's32'), 0);
    return builder.select(isNegative, negate(builder, magnitude), magnitude);
  }
  const sign = builder.and(builder.bitcast(signed, 's32'), SIGN_BIT);
  return builder.bitcast(builder.or(builder.bitcast(magnitude, 's32'), sign), 'f32');
}

export function exp(builder: ValueBuilder, x: Value): Value {
  if (x.type === 'f64') return doubles.exp(builder, x);
  if (builder.hasSpecialFloats()) {
    const near = builder.special('least', builder.special('greatest', x, EXP_UNDERFLOW), EXP_OVERFLOW);
    const exponent = builder.mul(near, Math.LOG2E);
    // What the rounding of a large exponent lost is put back as a factor.
    return builder.mul(builder.special('exp2', exponent), builder.add(builder.fma(exponent, -Math.LN2, near), 1));
  }
  const clamped = builder.min(EXP_OVERFLOW, builder.max(EXP_UNDERFLOW, x));
  const power = builder.floor(builder.mul(clamped, Math.LOG2E));
  const rest = builder.fma(power, -LN2_LOW, builder.fma(power, -LN2_HIGH, clamped));
  return builder.mul(polynomial(builder, rest, EXP), twoTo(builder, power));
}

/** `a / b`, to about the last place, for a `b` of at least 1. It must be finite, unless `a` is a plain number. */
function quotient(builder: ValueBuilder, a: Input, b: Value): Value {
  if (!builder.hasSpecialFloats(b.type)) return builder.div(a, b);
  const reciprocal = builder.special('reciprocal', b);
  const first = builder.mul(a, reciprocal);
  // A step of Newton's method makes the quotient of equal numbers 1.
  return typeof a === 'number' ? first : builder.fma(builder.fma(first, negate(builder, b), a), reciprocal, first);
}

/** For a whole power from -127 to 128. At those ends, the exponent's bits spell 0 and infinity. */
function twoTo(builder: ValueBuilder, power: Value): Value {
  const exponent = builder.bitcast(builder.add(power, ROUNDER + EXPONENT_BIAS), 's32');
  return builder.bitcast(builder.shiftLeft(exponent, FRACTION_BITS), 'f32');
}

/** e^x - 1, accurate near zero. */
export function expm1(builder: ValueBuilder, x: Value): Value {
  const near = x.type === 'f64' ? doubles.expm1NearZero(builder, x) : builder.mul(x, polynomial(builder, x, EXPM1));
  return builder.select(builder.lt(builder.abs(x), Math.LN2 / 2), near, builder.sub(exp(builder, x), 1));
}

/** ln(x) for a positive, finite x, as an exact part and a small one. */
function splitLog(builder: ValueBuilder, x: Value): [exact: Value, small: Value] {
  if (x.type === 'f64') return doubles.splitLog(builder, x, (float) => builder.add(...splitLog(builder, float)));
  const isSubnormal = builder.lt(x, SMALLEST_NORMAL);
  const bits = builder.bitcast(builder.select(isSubnormal, builder.mul(x, 2 ** FRACTION_BITS), x), 's32');
  // x = mantissa * 2^power, with the mantissa between √½ and √2.
  const power = builder.shiftRight(builder.sub(bits, SQRT_HALF_BITS), FRACTION_BITS);
  const mantissa = builder.bitcast(builder.sub(bits, builder.shiftLeft(power, FRACTION_BITS)), 'f32');
  const scaled = builder.convert(power, 'f32');
  const exponent = builder.select(isSubnormal, builder.sub(scaled, FRACTION_BITS), scaled);
  const ratio = quotient(builder, builder.sub(mantissa, 1), builder.add(mantissa, 1));
  const series = builder.mul(builder.add(ratio, ratio), polynomial(builder, builder.mul(ratio, ratio), ATANH));
  return [builder.mul(exponent, LN2_HIGH), builder.fma(exponent, LN2_LOW, series)];
}

export function log(builder: ValueBuilder, x: Value): Value {
  const finite = builder.add(...splitLog(builder, x));
  const outside = builder.select(builder.eq(x, 0), builder.constant(x.type, -Infinity), Number.NaN);
  return builder.select(builder.lt(0, x), builder.select(builder.lt(x, Infinity), finite, x), outside);
}

/** ln(1 + x) for a finite x, accurate near zero: the quotient undoes the rounding of the sum. */
export function log1p(builder: ValueBuilder, x: Value): Value {
  const sum = builder.add(x, 1);
  const corrected = builder.mul(log(builder, sum), builder.div(x, builder.sub(sum, 1)));
  return builder.select(builder.eq(sum, 1), x, corrected);
}

/** 1 + e^-x. With a table, -x is a whole number of its steps and a rest so small that a cubic does for it. */
export function inverseLogistic(builder: ValueBuilder, x: Value): Value {
  if (!builder.canLookUp(x.type)) return builder.add(exp(builder, negate(builder, x)), 1);
  const clamped = builder.min(TANH_SATURATION, builder.max(-(EXPONENT_BIAS + 1) * Math.LN2, x));
  const sum = builder.fma(clamped, -Math.LOG2E, ROUNDER / TABLE_LENGTH);
  const rest = builder.fma(builder.sub(sum, ROUNDER / TABLE_LENGTH), Math.LN2, clamped);
  const steps = builder.bitcast(sum, 's32');
  const fraction = builder.bitcast(builder.lookUp(STEP_POWERS, steps), 's32');
  const power = builder.bitcast(builder.add(fraction, builder.shiftLeft(steps, STEP_SHIFT)), 'f32');
  return builder.fma(power, polynomial(builder, rest, EXP_OF_REST), 1);
}

export function logistic(builder: ValueBuilder, x: Value): Value {
  return quotient(builder, 1, inverseLogistic(builder, x));
}

/**
 * e^2x - 1 for |x| <= 20, in one piece: with 2x = n ln(2) + r, it is 2^n (e^r - 1) + (2^n - 1). The error of ln(2)
 * grows with n, where tanh and elu no longer feel it.
 */
function expm1OfTwice(builder: ValueBuilder, x: Value): Value {
  const power = builder.round(builder.mul(x, 2 * Math.LOG2E));
  const scale = twoTo(builder, power);
  const halfRest = builder.fma(power, -Math.LN2 / 2, x);
  const inHalves = EXPM1.map((coefficient, degree) => coefficient * 2 ** (degree + 1));
  return builder.fma(builder.mul(halfRest, polynomial(builder, halfRest, inHalves)), scale, builder.sub(scale, 1));
}

/** e^x - 1 for x <= 0. */
export function expm1OfNegative(builder: ValueBuilder, x: Value): Value {
  if (x.type === 'f64') return expm1(builder, x);
  return expm1OfTwice(builder, builder.max(-TANH_SATURATION, builder.mul(x, 0.5)));
}

/** ln(1 + e^x), which is max(x, 0) + ln(1 + e^-|x|). That logarithm needs no reduction of its range. */
export function softPlus(builder: ValueBuilder, x: Value): Value {
  const small = exp(builder, negate(builder, builder.abs(x)));
  if (x.type === 'f64') return builder.add(builder.max(0, x), log1p(builder, small));
  const doubled = builder.mul(small, quotient(builder, 2, builder.add(small, 2)));
  return builder.fma(doubled, polynomial(builder, builder.mul(doubled, doubled), HALF_ATANH), builder.max(0, x));
}

export function tanh(builder: ValueBuilder, x: Value): Value {
  const magnitude = builder.min(TANH_SATURATION, builder.abs(x));
  const grown = x.type === 'f64' ? expm1(builder, builder.mul(magnitude, 2)) : expm1OfTwice(builder, magnitude);
  return withSign(builder, quotient(builder, grown, builder.add(grown, 2)), x);
}

/** For x >= 0. The relative error stays small far into the tail. */
function erfc(builder: ValueBuilder, x: Value): Value {
  if (x.type === 'f64') return doubles.erfc(builder, x);
  const t = quotient(builder, 2, builder.add(x, 2));
  return builder.mul(t, exp(builder, builder.fma(negate(builder, x), x, polynomial(builder, t, ERFC))));
}

/** x times the chance that a standard normal variable is below it, which is max(x, 0) - |x| times the tail at |x|. */
export function gelu(builder: ValueBuilder, x: Value): Value {
  const magnitude = builder.abs(x);
  if (builder.canLookUp(x.type)) {
    const limited = NORMAL_TAIL_PIECES.limit(builder, magnitude);
    return builder.fma(limited, NORMAL_TAIL_PIECES.evaluate(builder, limited), builder.max(0, x));
  }
  let tail: Value;
  if (x.type === 'f64') {
    tail = builder.mul(doubles.erfc(builder, builder.mul(magnitude, Math.SQRT1_2)), 0.5);
  } else if (builder.hasSpecialFloats()) {
    // Beyond its end the tail is not used.
    tail = builder.special('exp2', polynomial(builder, magnitude, NORMAL_TAIL));
  } else {
    const exponent = polynomial(builder, builder.min(magnitude, NORMAL_TAIL_END), NORMAL_TAIL);
    const power = builder.floor(exponent);
    const inBaseTwo = EXP.map((coefficient, degree) => coefficient * Math.LN2 ** degree);
    tail = builder.mul(polynomial(builder, builder.sub(exponent, power), inBaseTwo), twoTo(builder, power));
  }
  const positive = builder.max(0, x);
  const isNear = builder.lt(magnitude, x.type === 'f64' ? Infinity : NORMAL_TAIL_END);
  return builder.select(isNear, builder.sub(positive, builder.mul(magnitude, tail)), positive);
}

export function erf(builder: ValueBuilder, x: Value): Value {
  const magnitude = builder.abs(x);
  const near =
    x.type === 'f64' ? doubles.erfNearZero(builder, x) : builder.mul(x, polynomial(builder, builder.mul(x, x), ERF));
  const far = withSign(builder, builder.sub(1, erfc(builder, magnitude)), x);
  return builder.select(builder.lt(magnitude, 0.5), near, far);
}

/** With C's special cases. */
export function pow(builder: ValueBuilder, base: Value, exponent: Value): Value {
  const fixed = exponent.constant;
  if (fixed !== undefined && Number.isInteger(fixed) && Math.abs(fixed) <= LARGEST_MULTIPLIED_POWER) {
    const factor = fixed < 0 ? builder.div(1, base) : base;
    let result = builder.constant(base.type, 1);
    for (let step = 0; step < Math.abs(fixed); step++) result = builder.mul(result, factor);
    return result;
  }
  const size = builder.abs(base);
  const isOne = builder.or(builder.eq(size, 1), builder.eq(exponent, 0));
  const isUndefined = builder.and(builder.ne(exponent, exponent), builder.ne(base, 1));
  const rounded = builder.mul(exponent, log(builder, size));
  // exp magnifies what the rounding of a large product lost, so that is put back as a factor.
  const [exact, small] = splitLog(builder, size);
  const lost = builder.fma(exponent, small, builder.fma(exponent, exact, negate(builder, rounded)));
  const factor = builder.select(builder.lt(builder.abs(rounded), EXP_OVERFLOW), builder.add(lost, 1), 1);
  const general = builder.mul(exp(builder, rounded), factor);
  const magnitude = builder.select(builder.and(isOne, builder.not(isUndefined)), 1, general);
  const half = builder.mul(exponent, 0.5);
  const isWhole = builder.eq(builder.floor(exponent), exponent);
  const isOdd = builder.and(isWhole, builder.ne(builder.floor(half), half));
  const isComplex = builder.and(builder.and(builder.lt(base, 0), builder.lt(size, Infinity)), builder.not(isWhole));
  return builder.select(isComplex, Number.NaN, builder.select(isOdd, withSign(builder, magnitude, base), magnitude));
}

// f64 exp, log and erfc. They use series, and no operation on bits, which the IR lacks for this type.

import type { Value, ValueBuilder } from '@tsdnn/kernel';
import { EXPONENT_BIAS, FRACTION_BITS } from './float-bits.js';

/** ln(2) in two parts. The first has few bits, so that its product with an exponent is exact. */
const LN2_HIGH = 2977044472 / 2 ** 32;
const LN2_LOW = -4.2009150726810846e-11;

/** Below this e^x is 0, and above the next one infinite. */
const EXP_UNDERFLOW = -746;
const EXP_OVERFLOW = 710;

/** An exponent divided by this is one that an f32 can have. */
const EXPONENT_SQUARINGS = 4;
const EXPONENT_RATIO = 2 ** EXPONENT_SQUARINGS;

/** With these many terms, the rest is below the last bit over the range in which each series is used. */
const EXP_TERMS = 14;
const LOG_TERMS = 12;
const ERF_TERMS = 26;
const ERFC_TERMS = 56;

/** Below this erf has the quicker series, and above it erfc. Past the next one erfc is 0. */
const ERF_LIMIT = 1.5;
const ERFC_UNDERFLOW = 28;

/** `1 + x·ratio(1)·(1 + x·ratio(2)·(…))`. */
function series(builder: ValueBuilder, x: Value, terms: number, ratio: (term: number) => number): Value {
  let sum = builder.constant('f64', 1);
  for (let term = terms - 1; term > 0; term--) sum = builder.fma(builder.mul(x, ratio(term)), sum, 1);
  return sum;
}

/** `x * 2^exponent`, in steps that overflow only if the result does. */
function scale(builder: ValueBuilder, x: Value, exponent: Value): Value {
  const powerOfTwo = (small: Value): Value => {
    const bits = builder.shiftLeft(builder.add(builder.convert(small, 's32'), EXPONENT_BIAS), FRACTION_BITS);
    return builder.convert(builder.bitcast(bits, 'f32'), 'f64');
  };
  const coarse = builder.round(builder.div(exponent, EXPONENT_RATIO));
  let half = powerOfTwo(coarse);
  for (let squaring = 1; squaring < EXPONENT_SQUARINGS; squaring++) half = builder.mul(half, half);
  const rest = powerOfTwo(builder.fma(coarse, -EXPONENT_RATIO, exponent));
  return builder.mul(builder.mul(builder.mul(x, half), rest), half);
}

export function exp(builder: ValueBuilder, x: Value): Value {
  const clamped = builder.min(EXP_OVERFLOW, builder.max(EXP_UNDERFLOW, x));
  const power = builder.round(builder.mul(clamped, Math.LOG2E));
  const rest = builder.fma(power, -LN2_LOW, builder.fma(power, -LN2_HIGH, clamped));
  return scale(
    builder,
    series(builder, rest, EXP_TERMS, (term) => 1 / term),
    power,
  );
}

/** e^x - 1 for |x| <= ln(2) / 2. */
export function expm1NearZero(builder: ValueBuilder, x: Value): Value {
  return builder.mul(
    x,
    series(builder, x, EXP_TERMS, (term) => 1 / (term + 1)),
  );
}

/** ln(x) for a positive, finite x, as an exact part and a small one. `floatLog` is the logarithm of an f32. */
export function splitLog(builder: ValueBuilder, x: Value, floatLog: (x: Value) => Value): [exact: Value, small: Value] {
  let root = x;
  for (let squaring = 0; squaring < EXPONENT_SQUARINGS; squaring++) root = builder.sqrt(root);
  const estimate = builder.convert(floatLog(builder.convert(root, 'f32')), 'f64');
  const exponent = builder.round(builder.mul(estimate, EXPONENT_RATIO * Math.LOG2E));
  const mantissa = scale(builder, x, builder.mul(exponent, -1));
  const ratio = builder.div(builder.sub(mantissa, 1), builder.add(mantissa, 1));
  const atanh = series(builder, builder.mul(ratio, ratio), LOG_TERMS, (term) => (2 * term - 1) / (2 * term + 1));
  return [
    builder.mul(exponent, LN2_HIGH),
    builder.fma(exponent, LN2_LOW, builder.mul(builder.add(ratio, ratio), atanh)),
  ];
}

/** The derivative of erf, times x. */
function slopeTimes(builder: ValueBuilder, x: Value): Value {
  return builder.mul(builder.mul(x, 2 / Math.sqrt(Math.PI)), exp(builder, builder.mul(builder.mul(x, x), -1)));
}

/** For |x| <= 1.5. */
export function erfNearZero(builder: ValueBuilder, x: Value): Value {
  const sum = series(builder, builder.mul(x, x), ERF_TERMS, (term) => 2 / (2 * term + 1));
  return builder.mul(slopeTimes(builder, x), sum);
}

/** For x >= 0. The tail is Laplace's continued fraction, two steps at a time. */
export function erfc(builder: ValueBuilder, given: Value): Value {
  const x = builder.min(ERFC_UNDERFLOW, given);
  const doubled = builder.mul(builder.mul(x, x), 2);
  let fraction = builder.add(doubled, 4 * ERFC_TERMS + 1);
  for (let term = ERFC_TERMS; term > 0; term--) {
    fraction = builder.sub(builder.add(doubled, 4 * term - 3), builder.div((2 * term - 1) * 2 * term, fraction));
  }
  const tail = builder.div(slopeTimes(builder, x), fraction);
  return builder.select(builder.lt(x, ERF_LIMIT), builder.sub(1, erfNearZero(builder, x)), tail);
}

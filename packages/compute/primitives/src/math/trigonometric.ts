// The circular and hyperbolic f32 functions and their inverses, from the IR's basic operations.

import type { Value, ValueBuilder } from '@tsdnn/kernel';
import { EXPONENT_BIAS, FRACTION_BITS } from './float-bits.js';
import { exp, expm1, log1p, negate, polynomial, withSign } from './transcendental.js';

/** Taylor series in r²: of sin(r) / r and cos(r) for |r| <= π/4, and of atan(r) / r for |r| <= tan(π/8). */
const SIN = [1, -1 / 6, 1 / 120, -1 / 5040, 1 / 362880];
const COS = [1, -1 / 2, 1 / 24, -1 / 720, 1 / 40320, -1 / 3628800];
const ATAN = Array.from({ length: 9 }, (_, term) => (-1) ** term / (2 * term + 1));

/** Below this, an angle has at most 12 bits of quarter turns, whose products with the first three parts are exact. */
const LARGE_ANGLE = 2 ** 12;
const QUARTER_TURN_PARTS = [3216 / 2 ** 11, 4058 / 2 ** 23, 1297 / 2 ** 34, 2.563344151594519e-12];

/** 2/π, times 2^192. */
const QUARTERS_PER_RADIAN = 0xa2f9836e4e441529fc2757d1f534ddc0db6295993c439041n;
const QUARTERS_BITS = 192;

/** A large angle is an integer below 2^31 times one of these powers of 256. */
const SCALES = Array.from({ length: 16 }, (_, at) => at - 2);

/** Past this, x² + 1 and x² - 1 are x², and sinh and cosh are e^x / 2, to the last bit. */
const ASYMPTOTIC_ROOT = 2 ** 12;
const ASYMPTOTIC_EXPONENT = 16;

/** The angle is `quarters` quarter turns, of which only the two low bits count, and `rest` radians. */
interface Reduced {
  readonly quarters: Value;
  readonly rest: Value;
}

/** Word `word` after the point of the turns in 256^scale radians. */
function turnsWord(scale: number, word: number): number {
  return Number(BigInt.asIntN(32, QUARTERS_PER_RADIAN >> BigInt(QUARTERS_BITS + 2 - 8 * scale - 32 * (word + 1))));
}

/** Payne and Hanek's reduction: the turns in 32-bit fixed point, where the whole ones overflow and vanish. */
function reduceLarge(builder: ValueBuilder, angle: Value): Reduced {
  const bits = builder.bitcast(angle, 's32');
  const scale = builder.shiftRight(
    builder.sub(builder.shiftRight(bits, FRACTION_BITS), EXPONENT_BIAS + FRACTION_BITS),
    3,
  );
  const scaled = builder.bitcast(builder.sub(bits, builder.shiftLeft(scale, FRACTION_BITS + 3)), 'f32');
  const integer = builder.convert(scaled, 's32');
  const [high, low] = [0, 1].map((word) =>
    SCALES.reduce(
      (other, own) => builder.select(builder.eq(scale, own), turnsWord(own, word), other),
      builder.constant('s32', 0),
    ),
  );
  const halves = (word: Value): Value[] =>
    [builder.shiftRight(word, 16), word].map((half) => builder.and(half, 0xffff));
  const [[integerTop, integerBottom], [lowTop, lowBottom]] = [integer, low].map(halves);
  const turns = [
    builder.mul(integer, high),
    builder.mul(integerTop, lowTop),
    builder.shiftRight(builder.mul(integerTop, lowBottom), 16),
    builder.shiftRight(builder.mul(builder.shiftRight(integerBottom, 1), lowTop), 15),
  ].reduce((sum, term) => builder.add(sum, term));
  return {
    quarters: builder.shiftRight(builder.add(turns, 2 ** 29), 30),
    rest: builder.mul(builder.convert(builder.shiftLeft(turns, 2), 'f32'), Math.PI / 2 ** 33),
  };
}

/** Of the magnitude of `x`. */
function reduce(builder: ValueBuilder, x: Value): Reduced {
  const angle = builder.abs(x);
  const quarters = builder.round(builder.mul(angle, 2 / Math.PI));
  const rest = QUARTER_TURN_PARTS.reduce((left, part) => builder.fma(quarters, -part, left), angle);
  const large = reduceLarge(builder, angle);
  const isSmall = builder.lt(angle, LARGE_ANGLE);
  return {
    quarters: builder.select(isSmall, builder.convert(quarters, 's32'), large.quarters),
    rest: builder.select(isSmall, rest, builder.select(builder.lt(angle, Infinity), large.rest, Number.NaN)),
  };
}

/** The sine of the angle after `extra` more quarter turns. */
function sineOf(builder: ValueBuilder, { quarters, rest }: Reduced, extra: number): Value {
  const square = builder.mul(rest, rest);
  const hasBit = (bit: number): Value => builder.ne(builder.and(builder.add(quarters, extra), bit), 0);
  const near = builder.mul(rest, polynomial(builder, square, SIN));
  const value = builder.select(hasBit(1), polynomial(builder, square, COS), near);
  return builder.select(hasBit(2), negate(builder, value), value);
}

export function sin(builder: ValueBuilder, x: Value): Value {
  return builder.mul(sineOf(builder, reduce(builder, x), 0), withSign(builder, builder.constant('f32', 1), x));
}

export function cos(builder: ValueBuilder, x: Value): Value {
  return sineOf(builder, reduce(builder, x), 1);
}

export function tan(builder: ValueBuilder, x: Value): Value {
  return builder.div(sin(builder, x), cos(builder, x));
}

/** atan(rise / run), where neither is negative. */
function angleOf(builder: ValueBuilder, rise: Value, run: Value): Value {
  const isSteep = builder.lt(run, rise);
  const slope = builder.div(builder.select(isSteep, run, rise), builder.select(isSteep, rise, run));
  const isTurned = builder.lt(Math.tan(Math.PI / 8), slope);
  const small = builder.select(isTurned, builder.div(builder.sub(slope, 1), builder.add(slope, 1)), slope);
  const series = builder.mul(small, polynomial(builder, builder.mul(small, small), ATAN));
  const angle = builder.select(isTurned, builder.add(series, Math.PI / 4), series);
  return builder.select(isSteep, builder.sub(Math.PI / 2, angle), angle);
}

export function atan(builder: ValueBuilder, x: Value): Value {
  return withSign(builder, angleOf(builder, builder.abs(x), builder.constant('f32', 1)), x);
}

export function asin(builder: ValueBuilder, x: Value): Value {
  const run = builder.sqrt(builder.mul(builder.sub(1, x), builder.add(x, 1)));
  return withSign(builder, angleOf(builder, builder.abs(x), run), x);
}

export function acos(builder: ValueBuilder, x: Value): Value {
  return builder.mul(angleOf(builder, builder.sqrt(builder.sub(1, x)), builder.sqrt(builder.add(x, 1))), 2);
}

/** e^x / 2, which is finite a little further than e^x. */
function halfExp(builder: ValueBuilder, x: Value): Value {
  const root = exp(builder, builder.mul(x, 0.5));
  return builder.mul(builder.mul(root, 0.5), root);
}

export function sinh(builder: ValueBuilder, x: Value): Value {
  const size = builder.abs(x);
  const grown = expm1(builder, size);
  const near = builder.mul(builder.add(grown, builder.div(grown, builder.add(grown, 1))), 0.5);
  return withSign(builder, builder.select(builder.lt(size, ASYMPTOTIC_EXPONENT), near, halfExp(builder, size)), x);
}

export function cosh(builder: ValueBuilder, x: Value): Value {
  const half = halfExp(builder, builder.abs(x));
  return builder.add(half, builder.div(0.25, half));
}

/** ln(1 + excess), or ln(2 * size) for a size whose square might overflow in the excess. */
function areaOf(builder: ValueBuilder, size: Value, excess: Value): Value {
  const isLarge = builder.lt(ASYMPTOTIC_ROOT, size);
  const area = log1p(builder, builder.select(isLarge, builder.sub(size, 1), excess));
  return builder.select(builder.lt(size, Infinity), builder.select(isLarge, builder.add(area, Math.LN2), area), size);
}

export function asinh(builder: ValueBuilder, x: Value): Value {
  const [size, square] = [builder.abs(x), builder.mul(x, x)];
  const excess = builder.add(size, builder.div(square, builder.add(builder.sqrt(builder.add(square, 1)), 1)));
  return withSign(builder, areaOf(builder, size, excess), x);
}

export function acosh(builder: ValueBuilder, x: Value): Value {
  const above = builder.sub(x, 1);
  const excess = builder.add(above, builder.sqrt(builder.mul(above, builder.add(x, 1))));
  return builder.select(builder.lt(x, 1), Number.NaN, areaOf(builder, x, excess));
}

export function atanh(builder: ValueBuilder, x: Value): Value {
  const size = builder.abs(x);
  const area = builder.mul(log1p(builder, builder.div(builder.add(size, size), builder.sub(1, size))), 0.5);
  const outside = builder.select(builder.eq(size, 1), builder.constant('f32', Infinity), Number.NaN);
  return withSign(builder, builder.select(builder.lt(size, 1), area, outside), x);
}

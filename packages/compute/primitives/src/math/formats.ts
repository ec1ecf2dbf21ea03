// Conversions between values and the bits of each data type, written once for every device. None of them relies on
// subnormal f32 arithmetic, which is slow on some processors and missing on others.

import { bitsOf, type DataType } from '@tsdnn/core';
import type { Value, ValueBuilder } from '@tsdnn/kernel';
import { EXPONENT_BIAS, EXPONENT_MASK, FRACTION_BITS, ROUNDER, SIGN_BIT } from './float-bits.js';

const WORD_BITS = 32;
/** The first bit of the fraction, which makes a NaN a quiet one. */
const QUIET = 0x00400000;

/** A float with fewer exponents than f32. The codes are those of magnitudes. */
export interface SmallFloat {
  readonly fractionBits: number;
  readonly bias: number;
  /** The code of the largest finite number, and those that an overflow and a NaN get. */
  readonly largest: number;
  readonly overflow: number;
  readonly nan: number;
}

export const SMALL_FLOATS: Readonly<Partial<Record<DataType, SmallFloat>>> = {
  f16: { fractionBits: 10, bias: 15, largest: 0x7bff, overflow: 0x7c00, nan: 0x7e00 },
  f8_e5m2: { fractionBits: 2, bias: 15, largest: 0x7b, overflow: 0x7c, nan: 0x7e },
  f8_e4m3: { fractionBits: 3, bias: 7, largest: 0x7e, overflow: 0x7f, nan: 0x7f },
  f4_e2m1: { fractionBits: 1, bias: 1, largest: 7, overflow: 7, nan: 7 },
};

export const INTEGER_RANGES: Readonly<Partial<Record<DataType, readonly [least: number, most: number]>>> = {
  s32: [-(2 ** 31), 2 ** 31 - 1],
  s8: [-128, 127],
  u8: [0, 255],
  s4: [-8, 7],
  u4: [0, 15],
};

/** The largest finite value of a type of at most 32 bits that holds data. */
export function largestOf(dtype: DataType): number {
  const format = SMALL_FLOATS[dtype];
  if (!format) return INTEGER_RANGES[dtype]?.[1] ?? (2 - 2 ** -fractionBitsOf(dtype)) * 2 ** EXPONENT_BIAS;
  const steps = 2 ** format.fractionBits;
  return (1 + (format.largest % steps) / steps) * 2 ** (Math.floor(format.largest / steps) - format.bias);
}

export function fractionBitsOf(dtype: DataType): number {
  return SMALL_FLOATS[dtype]?.fractionBits ?? bitsOf(dtype) - (WORD_BITS - FRACTION_BITS);
}

/** The value of the element at bit `position` of the `s32` `word`: an `s32` for integers, and otherwise an `f32`. */
export function decode(builder: ValueBuilder, dtype: DataType, word: Value, position = 0): Value {
  const bits = bitsOf(dtype);
  const above = WORD_BITS - bits - position;
  const atTop = (): Value => (above === 0 ? word : builder.shiftLeft(word, above));
  const low = (count: number): Value =>
    builder.and(position ? builder.shiftRight(word, position) : word, 2 ** count - 1);
  if (bits === WORD_BITS) return builder.bitcast(word, dtype === 'f32' ? 'f32' : 's32');
  if (dtype === 's8' || dtype === 's4') return builder.shiftRight(atTop(), WORD_BITS - bits);
  if (dtype === 'bf16') return builder.bitcast(position === 0 ? atTop() : builder.and(word, -(2 ** bits)), 'f32');
  if (dtype === 'f16' && builder.hasSpecialFloats()) {
    return builder.special('widenHalf', position ? builder.shiftRight(word, position) : word);
  }
  if (dtype === 'e8m0') return decodePowerOfTwo(builder, low(bits));
  const format = SMALL_FLOATS[dtype];
  if (!format) return low(bits);
  const magnitude = decodeMagnitude(builder, format, low(bits - 1));
  return builder.bitcast(builder.or(magnitude, builder.and(atTop(), SIGN_BIT)), 'f32');
}

/**
 * The element nearest to the float `x`, with ties to even, in the low bits of an `s32`. The other bits are arbitrary.
 * Integers saturate, and take NaN to 0. `e8m0` keeps the exponent.
 */
export function encode(builder: ValueBuilder, dtype: DataType, x: Value): Value {
  const range = INTEGER_RANGES[dtype];
  if (range) return encodeInteger(builder, range, x);
  if ((dtype === 'f16' || dtype === 'bf16') && builder.hasSpecialFloats(x.type)) {
    return builder.special(dtype === 'f16' ? 'narrowHalf' : 'narrowBfloat', x);
  }
  const bits = builder.bitcast(builder.convert(x, 'f32'), 's32');
  if (dtype === 'f32') return bits;
  if (dtype === 'e8m0') return builder.shiftRight(bits, FRACTION_BITS);
  const dropped = WORD_BITS - bitsOf(dtype);
  const magnitude = builder.and(bits, ~SIGN_BIT);
  const isNotNumber = builder.ne(x, x);
  const format = SMALL_FLOATS[dtype];
  if (!format)
    return builder.select(isNotNumber, (EXPONENT_MASK | QUIET) >> dropped, shiftToNearest(builder, bits, dropped));
  const signed = builder.or(
    encodeMagnitude(builder, format, magnitude),
    builder.shiftRight(builder.and(bits, SIGN_BIT), dropped),
  );
  return builder.select(isNotNumber, format.nan, signed);
}

/** The word with the nearest elements to `low` and `high` in its halves. */
export function encodePair(builder: ValueBuilder, dtype: 'f16' | 'bf16', low: Value, high: Value): Value {
  if (builder.hasSpecialFloats()) return builder.special(dtype === 'f16' ? 'packHalves' : 'packBfloats', high, low);
  const [first, second] = [low, high].map((x) => encode(builder, dtype, x));
  return builder.or(builder.and(first, 2 ** bitsOf(dtype) - 1), builder.shiftLeft(second, bitsOf(dtype)));
}

function decodePowerOfTwo(builder: ValueBuilder, code: Value): Value {
  const bits = builder.shiftLeft(code, FRACTION_BITS);
  // The least code is a subnormal number and the greatest a NaN. Both have the first bit of the fraction set.
  const isEnd = builder.or(builder.eq(bits, 0), builder.eq(bits, EXPONENT_MASK));
  return builder.bitcast(builder.select(isEnd, builder.or(bits, QUIET), bits), 'f32');
}

/** Gives the bits of an f32. */
function decodeMagnitude(builder: ValueBuilder, format: SmallFloat, code: Value): Value {
  const { fractionBits, bias, largest, overflow } = format;
  const aligned = builder.shiftLeft(code, FRACTION_BITS - fractionBits);
  const normal = builder.bitcast(builder.add(aligned, (EXPONENT_BIAS - bias) << FRACTION_BITS), 'f32');
  // A subnormal number has no leading one, and twice the step. Only there is this line the lower of the two.
  const finite = builder.bitcast(builder.min(normal, builder.fma(normal, 2, -(2 ** (1 - bias)))), 's32');
  return overflow === largest
    ? finite
    : builder.select(builder.lt(largest, code), builder.or(aligned, EXPONENT_MASK), finite);
}

/** Takes the bits of an f32. */
function encodeMagnitude(builder: ValueBuilder, { fractionBits, bias, overflow }: SmallFloat, bits: Value): Value {
  const dropped = FRACTION_BITS - fractionBits;
  const normal = shiftToNearest(builder, builder.sub(bits, (EXPONENT_BIAS - bias) << FRACTION_BITS), dropped);
  // The last bit of this power of two is worth the least subnormal number, so adding it rounds to a multiple of that.
  const exponent = 1 - bias + dropped;
  const sum = builder.bitcast(builder.add(builder.bitcast(bits, 'f32'), 2 ** exponent), 's32');
  const subnormal = builder.sub(sum, (EXPONENT_BIAS + exponent) << FRACTION_BITS);
  const isSubnormal = builder.lt(bits, (EXPONENT_BIAS + 1 - bias) << FRACTION_BITS);
  return builder.select(isSubnormal, subnormal, builder.min(normal, overflow));
}

/** Drops the low `count` bits, and rounds with ties to even. */
function shiftToNearest(builder: ValueBuilder, bits: Value, count: number): Value {
  const isOdd = builder.and(builder.shiftRight(bits, count), 1);
  return builder.shiftRight(builder.add(builder.add(bits, 2 ** (count - 1) - 1), isOdd), count);
}

function encodeInteger(builder: ValueBuilder, [least, most]: readonly [number, number], x: Value): Value {
  // With a NaN, `min` and `max` give their second operand.
  if (least < 0 && most < ROUNDER && x.type === 'f32') {
    const rounded = builder.add(builder.min(most, builder.max(least, x)), ROUNDER);
    // This bound is below all numbers, and its low bits are zero.
    return builder.bitcast(builder.max(rounded, ROUNDER + 2 * least), 's32');
  }
  const raised = builder.max(least === 0 ? x : builder.select(builder.ne(x, x), 0, x), least);
  if (x.type === 'f64') return builder.convert(builder.round(builder.min(raised, most)), 's32');
  if (most < ROUNDER) return builder.bitcast(builder.add(builder.min(raised, most), ROUNDER), 's32');
  return builder.select(builder.lt(raised, most + 1), builder.convert(builder.round(raised), 's32'), most);
}

/** `decode` for element number `field` of the word. It costs least where `field` is a constant. */
export function unpack(builder: ValueBuilder, dtype: DataType, word: Value, field: Value): Value {
  const bits = bitsOf(dtype);
  if (field.constant !== undefined) return decode(builder, dtype, word, field.constant * bits);
  let moved = word;
  for (let step = 1; step * bits < WORD_BITS; step *= 2) {
    moved = builder.select(builder.eq(builder.and(field, step), 0), moved, builder.shiftRight(moved, step * bits));
  }
  return decode(builder, dtype, moved);
}

/**
 * `unpack` of a narrow integer, less `zeroPoint`, as an exact `f32`. With a constant `field` it takes a mask and a
 * subtraction: the mask leaves the element where it is, under an exponent that makes its last bit worth 1.
 */
export function unpackCentered(
  builder: ValueBuilder,
  dtype: DataType,
  word: Value,
  field: Value,
  zeroPoint: Value,
): Value {
  if (field.constant === undefined) {
    return builder.convert(builder.sub(unpack(builder, dtype, word, field), zeroPoint), 'f32');
  }
  const bits = bitsOf(dtype);
  const [least] = INTEGER_RANGES[dtype] as readonly [number, number];
  const ones = 2 ** bits - 1;
  const unsigned = least === 0 ? word : builder.xor(word, ((2 ** WORD_BITS - 1) / ones) * -least);
  // Only the lower half of a word lies within the fraction.
  const position = (field.constant * bits) % (WORD_BITS / 2);
  const half = position === field.constant * bits ? unsigned : builder.shiftRight(unsigned, WORD_BITS / 2);
  const exponent = FRACTION_BITS - position;
  const raised = builder.and(
    builder.or(half, EXPONENT_MASK),
    ((EXPONENT_BIAS + exponent) << FRACTION_BITS) | (ones << position),
  );
  const base = builder.add(builder.convert(zeroPoint, 'f32'), 2 ** exponent - least);
  return builder.sub(builder.bitcast(raised, 'f32'), base);
}

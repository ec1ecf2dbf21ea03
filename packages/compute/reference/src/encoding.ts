// Every data type's values and bits. Conversions follow oneDNN: to the nearest value, with ties to even. Integers and
// f4 saturate, f8_e4m3 overflows to NaN and the other floats to infinity, and e8m0 rounds toward zero.
import { getFloat16, setFloat16 } from '@petamoriken/float16';
import { arrayTypeOf, bitsOf, byteLengthOf, type DataType, type TypedArray } from '@tsdnn/core';
import { roundHalfToEven } from './rounding.js';

export interface Format {
  /** The finite range. */
  readonly min: number;
  readonly max: number;
  readonly isInteger: boolean;
  /** The distance between the values around `value`. */
  spacing(value: number): number;
  round(value: number): number;
  /** From a value of the type to what its typed array holds, and back. */
  toStored(value: number): number;
  fromStored(stored: number): number;
}

const identity = (value: number): number => value;
const scratch = new DataView(new ArrayBuffer(8));

/** ⌊log₂|value|⌋, read from the bits because `Math.log2` rounds. */
export function exponentOf(value: number): number {
  scratch.setFloat64(0, value);
  return ((scratch.getUint16(0) >> 4) & 0x7ff) - 1023;
}

/** Looked up, because `**` would be most of the cost of rounding. */
const LOWEST_EXPONENT = -1100;
const POWERS_OF_TWO = Float64Array.from({ length: -2 * LOWEST_EXPONENT }, (_, at) => 2 ** (at + LOWEST_EXPONENT));

function integer(min: number, max: number): Format {
  const count = max - min + 1;
  return {
    min,
    max,
    isInteger: true,
    spacing: () => 1,
    round: (value) => Math.min(Math.max(roundHalfToEven(value), min), max) || 0,
    toStored: identity,
    // A 4-bit value is stored in an unsigned array.
    fromStored: (stored) => (stored > max ? stored - count : stored),
  };
}

/** `overflow` is what a magnitude past `max` becomes. */
function float(fractionBits: number, leastExponent: number, max: number, overflow: number): Format {
  const spacing = (value: number): number =>
    POWERS_OF_TWO[Math.max(exponentOf(value), leastExponent) - fractionBits - LOWEST_EXPONENT];
  function round(value: number): number {
    if (Number.isNaN(value)) return Number.isFinite(overflow) ? overflow : value;
    const step = spacing(value);
    const rounded = roundHalfToEven(value / step) * step;
    return Math.abs(rounded) > max ? Math.sign(value) * overflow : rounded;
  }
  return { min: -max, max, isInteger: false, spacing, round, toStored: identity, fromStored: identity };
}

/** A format of at most eight bits, by the list of its values. */
function tabulated(format: Format, count: number, meaningOf: (bits: number) => number): Format {
  const values = Array.from({ length: count }, (_, bits) => meaningOf(bits));
  // Later entries win, so that a NaN gets the positive code with all its bits set, and 0 is not taken for -0.
  const codes = new Map(values.slice(0, format.min < 0 ? count / 2 : count).map((value, bits) => [value, bits]));
  return {
    ...format,
    toStored: (value) => (codes.get(Math.abs(value)) as number) + (value < 0 || Object.is(value, -0) ? count / 2 : 0),
    fromStored: (bits) => values[bits],
  };
}

function miniature(exponentBits: number, fractionBits: number, max: number, overflow: number): Format {
  const leastExponent = 2 - 2 ** (exponentBits - 1);
  const [fractions, magnitudes] = [2 ** fractionBits, 2 ** (exponentBits + fractionBits)];
  return tabulated(float(fractionBits, leastExponent, max, overflow), 2 * magnitudes, (bits) => {
    const [field, fraction] = [Math.floor((bits % magnitudes) / fractions), bits % fractions];
    const plain = (Math.min(field, 1) + fraction / fractions) * 2 ** (leastExponent + Math.max(field - 1, 0));
    const magnitude = plain <= max ? plain : fraction === 0 ? Infinity : NaN;
    return bits < magnitudes ? magnitude : -magnitude;
  });
}

const POWER_BIAS = 127;

const powerOfTwo: Format = tabulated(
  {
    ...float(0, -POWER_BIAS, 2 ** POWER_BIAS, NaN),
    min: 2 ** -POWER_BIAS,
    round: (value) => (exponentOf(value) > POWER_BIAS ? NaN : 2 ** Math.max(exponentOf(value), -POWER_BIAS)),
  },
  256,
  (bits) => (bits === 255 ? NaN : 2 ** (bits - POWER_BIAS)),
);

const FORMATS: Readonly<Record<DataType, Format>> = {
  f64: { ...float(52, -1022, Number.MAX_VALUE, Infinity), round: identity },
  f32: { ...float(23, -126, (2 - 2 ** -23) * 2 ** 127, Infinity), round: Math.fround },
  f16: {
    ...float(10, -14, 65504, Infinity),
    toStored(value): number {
      setFloat16(scratch, 0, value);
      return scratch.getUint16(0);
    },
    fromStored(bits): number {
      scratch.setUint16(0, bits);
      return getFloat16(scratch, 0);
    },
  },
  bf16: {
    ...float(7, -126, (2 - 2 ** -7) * 2 ** 127, Infinity),
    toStored(value): number {
      scratch.setFloat32(0, value);
      return scratch.getUint16(0);
    },
    fromStored(bits): number {
      scratch.setUint32(0, bits << 16);
      return scratch.getFloat32(0);
    },
  },
  f8_e5m2: miniature(5, 2, 57344, Infinity),
  f8_e4m3: miniature(4, 3, 448, NaN),
  e8m0: powerOfTwo,
  f4_e2m1: miniature(2, 1, 6, 6),
  // As far as a number is exact.
  s64: integer(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER),
  s32: integer(-(2 ** 31), 2 ** 31 - 1),
  s8: integer(-128, 127),
  u8: integer(0, 255),
  s4: integer(-8, 7),
  u4: integer(0, 15),
  boolean: { ...integer(0, 1), round: (value) => Number(value !== 0), fromStored: identity },
};

export function formatOf(dtype: DataType): Format {
  return FORMATS[dtype];
}

export function roundTo(dtype: DataType, value: number): number {
  return FORMATS[dtype].round(value);
}

/** The values, rounded to the type, in its typed array. Of two 4-bit elements the first takes the low half of a byte. */
export function encode(dtype: DataType, values: ArrayLike<number>): TypedArray {
  const { round, toStored } = FORMATS[dtype];
  const ArrayType = arrayTypeOf(dtype);
  const data = new ArrayType(byteLengthOf(dtype, values.length) / ArrayType.BYTES_PER_ELEMENT);
  const isPacked = bitsOf(dtype) === 4;
  for (let index = 0; index < values.length; index++) {
    const stored = toStored(round(values[index]));
    if (data instanceof BigInt64Array) data[index] = BigInt(stored);
    else if (isPacked) data[index >> 1] |= (stored & 0xf) << (4 * (index & 1));
    else data[index] = stored;
  }
  return data;
}

/** The first `count` values in the type's array. Default: all. */
export function decode(
  dtype: DataType,
  data: TypedArray,
  count: number = (data.byteLength * 8) / bitsOf(dtype),
): Float64Array {
  const { fromStored } = FORMATS[dtype];
  const values = new Float64Array(count);
  const isPacked = bitsOf(dtype) === 4;
  for (let index = 0; index < count; index++) {
    values[index] = fromStored(isPacked ? (Number(data[index >> 1]) >> (4 * (index & 1))) & 0xf : Number(data[index]));
  }
  return values;
}

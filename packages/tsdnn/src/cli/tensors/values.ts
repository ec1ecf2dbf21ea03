// Values in a model's types: converted from a file's, made from a seed or a number, or decoded to be shown.
import {
  arrayTypeOf,
  type DataType,
  describeValue,
  elementCount,
  type HostTensor,
  InvalidArgumentError,
  type TypedArray,
  UnimplementedError,
} from '@tsdnn/core';
import { createRandom, decode, encode, roundTo } from '@tsdnn/reference';

interface ValueRule {
  /** The value as the type holds it, or nothing if that would change it by more than a float's rounding. */
  convert(value: number | bigint): number | bigint | undefined;
  /** A value for a random `fraction` in [0, 1). */
  draw(fraction: number): number | bigint;
}

/** Wide integers are mostly token ids, segment ids or masks. Only 0 and 1 are valid as any of those. */
const drawBit = (fraction: number): number => Math.floor(2 * fraction);

function floats(round: (value: number) => number): ValueRule {
  return {
    convert(value): number | undefined {
      const rounded = round(Number(value));
      return Number.isFinite(rounded) === Number.isFinite(Number(value)) ? rounded : undefined;
    },
    draw: (fraction) => 2 * fraction - 1,
  };
}

/** From `first` up to, but without, `end`. Both are powers of two or 0, so comparing with them is exact. */
function integers(
  first: number,
  end: number,
  represent: (value: number | bigint) => number | bigint,
  draw = (fraction: number): number => first + Math.floor((end - first) * fraction),
): ValueRule {
  return {
    convert: (value) =>
      Number.isInteger(Number(value)) && value >= first && value < end ? represent(value) : undefined,
    draw: (fraction) => represent(draw(fraction)),
  };
}

const NARROW_FLOATS: readonly DataType[] = ['f16', 'bf16', 'f8_e5m2', 'f8_e4m3', 'f4_e2m1'];

/** For each type that arrays hold as codes, one that holds its numbers. */
const WIDER_TYPES: Partial<Record<DataType, DataType>> = {
  ...Object.fromEntries(NARROW_FLOATS.map((dtype) => [dtype, 'f32'])),
  s4: 's8',
  u4: 'u8',
};

const RULES: Partial<Record<DataType, ValueRule>> = {
  f64: floats(Number),
  f32: floats(Math.fround),
  ...Object.fromEntries(NARROW_FLOATS.map((dtype) => [dtype, floats((value) => roundTo(dtype, value))])),
  s64: integers(-(2 ** 63), 2 ** 63, BigInt, drawBit),
  s32: integers(-(2 ** 31), 2 ** 31, Number, drawBit),
  s8: integers(-128, 128, Number),
  u8: integers(0, 256, Number),
  s4: integers(-8, 8, Number),
  u4: integers(0, 16, Number),
  boolean: integers(0, 2, Number),
};

function ruleFor(dtype: DataType): ValueRule {
  const rule = RULES[dtype];
  if (rule) return rule;
  throw new UnimplementedError(`cannot make ${dtype} inputs; expected one of ${Object.keys(RULES).join(', ')}`);
}

function generate(dtype: DataType, length: number, valueAt: (index: number) => number | bigint): TypedArray {
  if (WIDER_TYPES[dtype]) return encode(dtype, generate('f64', length, valueAt) as Float64Array);
  const result = new (arrayTypeOf(dtype))(length);
  for (let index = 0; index < length; index++) result[index] = valueAt(index);
  return result;
}

/** `path` is for error messages. */
export function convertValues(path: string, values: ArrayLike<number | bigint>, dtype: DataType): TypedArray {
  const { convert } = ruleFor(dtype);
  return generate(dtype, values.length, (index) => {
    const converted = convert(values[index]);
    if (converted !== undefined) return converted;
    throw new InvalidArgumentError(
      path,
      `element ${index} is ${values[index]}, which the input's ${dtype} cannot hold`,
    );
  });
}

/** `text` is the number as it was typed. */
export function filledValues(text: string, length: number, dtype: DataType): TypedArray {
  const number = /^\s*-?\d+\s*$/.test(text) ? BigInt(text) : Number(text.trim() || Number.NaN);
  const value = Number.isNaN(number) ? undefined : ruleFor(dtype).convert(number);
  if (value !== undefined) return generate(dtype, length, () => value);
  throw new InvalidArgumentError('--fill', `expected a number that ${dtype} holds, got ${describeValue(text)}`);
}

export function seededValues(seed: number, length: number, dtype: DataType): TypedArray {
  const { draw } = ruleFor(dtype);
  const random = createRandom(seed);
  return generate(dtype, length, () => draw(random()));
}

/** The same numbers, in an array that holds them as they are. */
export function decoded(tensor: Required<HostTensor>): Required<HostTensor> {
  const { shape, dtype, data } = tensor;
  const wider = WIDER_TYPES[dtype];
  return wider ? { shape, dtype: wider, data: encode(wider, decode(dtype, data, elementCount(shape))) } : tensor;
}

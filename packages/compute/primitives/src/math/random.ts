// Counter-based random numbers, and rounding that uses them. An element's number depends on its index and the seed alone.
import type { DataType } from '@tsdnn/core';
import type { Value, ValueBuilder } from '@tsdnn/kernel';
import { fractionBitsOf, INTEGER_RANGES, SMALL_FLOATS } from './formats.js';

/** Philox4x32-10, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3" (2011). */
const ROUNDS = 10;
const MULTIPLIERS = [0xd2511f53, 0xcd9e8d57];
const KEY_STEPS = [0x9e3779b9, 0xbb67ae85];

/** An f32 holds a random fraction of this many bits exactly. */
const RANDOM_BITS = 24;

function shiftRightUnsigned(builder: ValueBuilder, word: Value, bits: number): Value {
  return builder.and(builder.shiftRight(word, bits), 2 ** (32 - bits) - 1);
}

/** The upper word of an unsigned product, from halves of 16 bits. */
function multiplyHigh(builder: ValueBuilder, word: Value, factor: number): Value {
  const upper = (of: Value): Value => shiftRightUnsigned(builder, of, 16);
  const lower = (of: Value): Value => builder.and(of, 0xffff);
  const [high, low, factorHigh, factorLow] = [upper(word), lower(word), factor >>> 16, factor & 0xffff];
  const middle = builder.add(builder.mul(high, factorLow), upper(builder.mul(low, factorLow)));
  const carried = builder.add(builder.mul(low, factorHigh), lower(middle));
  return builder.add(builder.add(builder.mul(high, factorHigh), upper(middle)), upper(carried));
}

/** A number in [0, 1). As in oneDNN, four neighbouring indices are the counter of one block, and each takes a word. */
export function uniform(builder: ValueBuilder, index: Value, key: readonly Value[]): Value {
  let words = [0, 1, 2, 3].map((at) => builder.add(builder.and(index, ~3), at));
  for (let round = 0; round < ROUNDS; round++) {
    const mixed = (half: number): Value[] => {
      const [word, multiplier] = [words[2 - 2 * half], MULTIPLIERS[1 - half]];
      const other = builder.xor(words[1 + 2 * half], builder.add(key[half], round * KEY_STEPS[half]));
      return [builder.xor(multiplyHigh(builder, word, multiplier), other), builder.mul(word, multiplier)];
    };
    words = [...mixed(0), ...mixed(1)];
  }
  const own = words.reduce((chosen, word, at) => builder.select(builder.eq(builder.and(index, 3), at), word, chosen));
  const fraction = shiftRightUnsigned(builder, own, 32 - RANDOM_BITS);
  return builder.mul(builder.convert(fraction, 'f32'), 2 ** -RANDOM_BITS);
}

/** One of the two values of `dtype` around `given`, each the likelier the nearer it is. `fraction` is uniform in [0, 1). */
export function roundStochastically(builder: ValueBuilder, dtype: DataType, given: Value, fraction: Value): Value {
  const [x, chance] = [given, fraction].map((float) => builder.convert(float, 'f32'));
  const toMultiple = (step: number): Value => {
    const steps = builder.mul(x, 1 / step);
    const below = builder.floor(steps);
    return builder.mul(
      builder.select(builder.lt(chance, builder.sub(steps, below)), builder.add(below, 1), below),
      step,
    );
  };
  if (dtype in INTEGER_RANGES) return toMultiple(1);
  const spacing = 2 ** (fractionBitsOf('f32') - fractionBitsOf(dtype));
  const moved = builder.add(builder.bitcast(x, 's32'), builder.convert(builder.mul(chance, spacing), 's32'));
  const normal = builder.select(builder.ne(x, x), x, builder.bitcast(builder.and(moved, -spacing), 'f32'));
  const format = SMALL_FLOATS[dtype];
  if (!format) return normal;
  const leastNormal = 2 ** (1 - format.bias);
  const subnormal = toMultiple(leastNormal * 2 ** -format.fractionBits);
  return builder.select(builder.lt(builder.abs(x), leastNormal), subnormal, normal);
}

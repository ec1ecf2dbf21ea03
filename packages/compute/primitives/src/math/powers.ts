// Powers of two as scales, since multiplying by them is exact. The vectors here have one value in all lanes.

import type { Value, ValueBuilder } from '@tsdnn/kernel';
import { EXPONENT_MASK } from './float-bits.js';

/** The bits of 2 to the 127th. Those of a power of two and of its inverse add up to them. */
const INVERSE_BITS = 0x7f000000;

/** The largest power of two whose inverse is a normal number. */
const LARGEST_POWER = 2 ** 126;

/** The power of two just below a positive `x`. It is 0 for a subnormal one, and finite even for NaN. */
export function powerBelow(builder: ValueBuilder, x: Value): Value {
  return builder.min(builder.bitcast(builder.and(builder.bitcast(x, 's32'), EXPONENT_MASK), 'f32'), LARGEST_POWER);
}

/** Of a result of `powerBelow`, with either sign. It is finite even for 0. */
export function inverseOf(builder: ValueBuilder, power: Value): Value {
  return builder.bitcast(builder.sub(INVERSE_BITS, builder.bitcast(power, 's32')), 'f32');
}

/** The sum of the lanes, in each of them. */
export function sumLanes(builder: ValueBuilder, vector: Value): Value {
  let total = vector;
  for (let distance = vector.lanes / 2; distance >= 1; distance /= 2) {
    total = builder.add(builder.swapLanes(total, distance), total);
  }
  return total;
}

// Division by constants. The driver's compiler spends some twenty instructions on each, and a branch on those of floats.
import type { Value } from '../../ir/kernel-function.js';
import { bitLength, reciprocalOf } from '../machine/reciprocal.js';
import { type Assembly, literal } from './assembly.js';

/** Within this factor of 1, a divisor and its reciprocal are far from the ends of `f32`. */
const MODERATE = 2 ** 32;

/** Takes a `div` or `rem` on `index`, whose dividend is never negative. Returns the result's register. */
export function divideIndex(assembly: Assembly, { operation, operands }: Value): string {
  const type = assembly.indexType;
  const bits = type === 's32' ? 32 : 64;
  const [[a], [b]] = operands.map((operand) => assembly.lanesOf(operand));
  const divisor = operands[1].constant ?? 0;
  if (divisor < 1) return assembly.compute(type, `${operation}.u${bits}`, a, b);

  const lowBits = BigInt(divisor) - 1n;
  if ((BigInt(divisor) & lowBits) === 0n) {
    if (operation === 'rem') return assembly.compute(type, `and.b${bits}`, a, String(lowBits));
    return assembly.compute(type, `shr.u${bits}`, a, bitLength(lowBits));
  }
  // The dividend has no sign bit, so the multiplier fits a register.
  const { multiplier, shift } = reciprocalOf(divisor, bits - 1);
  const high = assembly.compute(type, `mul.hi.u${bits}`, a, `0x${multiplier.toString(16)}`);
  const quotient = assembly.compute(type, `shr.u${bits}`, high, shift - bits);
  return operation === 'div' ? quotient : assembly.compute(type, `mad.lo.${type}`, quotient, `-${b}`, a);
}

/**
 * A product with the reciprocal, corrected by its exact remainder. It rounds as a division does, unless the remainder
 * underflows. Gives nothing for a divisor that is not a moderate constant.
 */
export function divideFloat(assembly: Assembly, dividend: string, { type, constant = 0 }: Value): string | undefined {
  const divisor = Math.fround(constant);
  if (type !== 'f32' || !(Math.abs(divisor) > 1 / MODERATE && Math.abs(divisor) < MODERATE)) return undefined;
  const reciprocal = literal(type, 1 / divisor);
  const rough = assembly.compute(type, 'mul.rn.f32', dividend, reciprocal);
  const remainder = assembly.compute(type, 'fma.rn.f32', rough, literal(type, -divisor), dividend);
  const corrected = assembly.compute(type, 'fma.rn.f32', remainder, reciprocal, rough);
  // The correction would turn an infinity into NaN, and take the sign off a zero.
  return assembly.compute(
    type,
    'selp.f32',
    corrected,
    rough,
    assembly.compute('pred', 'setp.ne.f32', corrected, rough),
  );
}

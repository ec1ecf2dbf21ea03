// Division of indices. The driver's compiler spends some twenty instructions on each, even with a constant divisor.
import type { Value } from '../../ir/kernel-function.js';
import { bitLength, reciprocalOf } from '../machine/reciprocal.js';
import type { Assembly } from './assembly.js';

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

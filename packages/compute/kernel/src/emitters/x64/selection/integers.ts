// Selection for values in general registers: `index`, `s64` and scalar `bool`.
import type { Value } from '../../../ir/kernel-function.js';
import { Address, GENERAL, type Opcode, type VirtualRegister } from '../../machine/machine-function.js';
import { bitLength, reciprocalOf } from '../../machine/reciprocal.js';
import { fitsInt32 } from '../instruction-set.js';
import { CONDITIONS, INTEGER } from '../opcodes.js';
import { isWide, type Selector, unsupported } from './selector.js';

type Comparison = 'lt' | 'le' | 'eq' | 'ne';

/** The condition that holds when the operands change places. */
const MIRRORED = { lt: CONDITIONS.gt, le: CONDITIONS.ge, eq: CONDITIONS.eq, ne: CONDITIONS.ne };

/** A dividend of up to this many bits, times its reciprocal, fits in one register. */
const NARROW_DIVIDEND_BITS = 31;
/** An `index` dividend is never negative. */
const INDEX_BITS = 63;

export function isComparison(operation: string): operation is Comparison {
  return operation === 'lt' || operation === 'le' || operation === 'eq' || operation === 'ne';
}

/** Whether an address can multiply its index by `factor`. */
export function isScale(factor: number): boolean {
  return factor === 1 || factor === 2 || factor === 4 || factor === 8;
}

function immediateOf({ constant }: Value): number | undefined {
  return constant !== undefined && fitsInt32(constant) ? constant : undefined;
}

/** The exponent of a power of two. */
function exactLog2(value: number): number | undefined {
  const exponent = Math.round(Math.log2(value));
  return value > 0 && 2 ** exponent === value ? exponent : undefined;
}

export function selectInteger(selector: Selector, value: Value): VirtualRegister {
  const { operation, operands } = value;
  const [a, b, c] = operands;
  switch (operation) {
    case 'add':
      if (b.constant !== undefined) return addConstant(selector, selector.register(a), b.constant);
      return binary(selector, INTEGER.add, INTEGER.addImmediate, a, b);
    case 'sub':
      return binary(selector, INTEGER.sub, INTEGER.subImmediate, a, b);
    case 'mul':
      if (b.constant !== undefined) return multiply(selector, selector.register(a), b.constant);
      return binary(selector, INTEGER.mul, INTEGER.mulImmediate, a, b);
    case 'div':
    case 'rem':
      return divide(selector, value);
    case 'and':
      return binary(selector, INTEGER.and, INTEGER.andImmediate, a, b);
    case 'or':
      return binary(selector, INTEGER.or, INTEGER.orImmediate, a, b);
    case 'xor':
      return binary(selector, INTEGER.xor, INTEGER.xorImmediate, a, b);
    case 'not':
      return selector.compute(INTEGER.xorImmediate, GENERAL, [selector.register(a)], 1);
    case 'min':
    case 'max':
      return extreme(selector, operation, selector.register(a), selector.register(b));
    case 'select': {
      const choices = [selector.register(c), selector.register(b)];
      return selector.compute(INTEGER.moveIf, GENERAL, choices, test(selector, a));
    }
    default: {
      if (!isComparison(operation)) throw unsupported(value);
      const lowByte = selector.compute(INTEGER.setIf, GENERAL, [], compare(selector, operation, a, b));
      return selector.compute(INTEGER.zeroExtend8, GENERAL, [lowByte]);
    }
  }
}

/** Sets the flags from a scalar `bool`, and returns the condition that then means true. */
export function test(selector: Selector, condition: Value): number {
  const { operation, operands } = condition;
  // Repeating a comparison from outside the loop would keep two values alive where one will do.
  if (selector.varies(condition)) {
    if (operation === 'not') return test(selector, operands[0]) ^ 1;
    if (isComparison(operation) && isWide(operands[0])) return compare(selector, operation, operands[0], operands[1]);
  }
  selector.emit(INTEGER.compareImmediate, undefined, [selector.register(condition)], 0);
  return CONDITIONS.ne;
}

/** Sets the flags, and returns the condition that then means true. */
export function compare(selector: Selector, comparison: Comparison, a: Value, b: Value): number {
  const isMirrored = a.constant !== undefined;
  compareWith(selector, selector.register(isMirrored ? b : a), isMirrored ? a : b);
  return (isMirrored ? MIRRORED : CONDITIONS)[comparison];
}

export function compareWith(selector: Selector, left: VirtualRegister, right: Value): void {
  const immediate = immediateOf(right);
  if (immediate === undefined) selector.emit(INTEGER.compare, undefined, [left, selector.register(right)]);
  else selector.emit(INTEGER.compareImmediate, undefined, [left], immediate);
}

export function extreme(
  selector: Selector,
  kind: 'min' | 'max',
  a: VirtualRegister,
  b: VirtualRegister,
): VirtualRegister {
  selector.emit(INTEGER.compare, undefined, [a, b]);
  return selector.compute(INTEGER.moveIf, GENERAL, [a, b], kind === 'min' ? CONDITIONS.gt : CONDITIONS.lt);
}

export function addConstant(selector: Selector, register: VirtualRegister, constant: number): VirtualRegister {
  if (!fitsInt32(constant)) return selector.compute(INTEGER.add, GENERAL, [register, selector.integer(constant)]);
  return selector.compute(INTEGER.lea, GENERAL, [new Address(register, undefined, 1, constant, false)]);
}

/** `base + index * factor`. */
export function addScaled(
  selector: Selector,
  base: VirtualRegister,
  index: VirtualRegister,
  factor: number,
): VirtualRegister {
  if (!isScale(factor)) return selector.compute(INTEGER.add, GENERAL, [base, multiply(selector, index, factor)]);
  return selector.compute(INTEGER.lea, GENERAL, [new Address(base, index, factor, 0, false)]);
}

export function multiply(selector: Selector, register: VirtualRegister, factor: number): VirtualRegister {
  if (isScale(factor - 1)) return addScaled(selector, register, register, factor - 1);
  const shift = exactLog2(factor);
  if (shift !== undefined) return selector.compute(INTEGER.shiftLeft, GENERAL, [register], shift);
  if (fitsInt32(factor)) return selector.compute(INTEGER.mulImmediate, GENERAL, [register], factor);
  return selector.compute(INTEGER.mul, GENERAL, [register, selector.integer(factor)]);
}

function binary(selector: Selector, opcode: Opcode, withImmediate: Opcode, a: Value, b: Value): VirtualRegister {
  const immediate = immediateOf(b);
  if (immediate !== undefined) return selector.compute(withImmediate, GENERAL, [selector.register(a)], immediate);
  return selector.compute(opcode, GENERAL, [selector.register(a), selector.register(b)]);
}

function divide(selector: Selector, { operation, type, operands: [a, b] }: Value): VirtualRegister {
  const dividend = selector.register(a);
  const isQuotient = operation === 'div';
  const divisor = b.constant ?? 0;
  if (type === 'index' && divisor > 0) {
    if (!isQuotient && exactLog2(divisor) !== undefined && fitsInt32(divisor - 1)) {
      return selector.compute(INTEGER.andImmediate, GENERAL, [dividend], divisor - 1);
    }
    const quotient = divideByConstant(selector, dividend, a.maximum, divisor);
    if (isQuotient) return quotient;
    return selector.compute(INTEGER.sub, GENERAL, [dividend, multiply(selector, quotient, divisor)]);
  }
  // Before Ice Lake, Intel's 64-bit division takes several times as long.
  const isNarrow = type === 'index' && Math.max(a.maximum, b.maximum) < 2 ** NARROW_DIVIDEND_BITS;
  const opcode = isNarrow ? (isQuotient ? INTEGER.div32 : INTEGER.rem32) : isQuotient ? INTEGER.div : INTEGER.rem;
  return selector.compute(opcode, GENERAL, [dividend, selector.register(b)]);
}

function divideByConstant(
  selector: Selector,
  dividend: VirtualRegister,
  maximum: number,
  divisor: number,
): VirtualRegister {
  const shiftRight = (register: VirtualRegister, bits: number): VirtualRegister =>
    selector.compute(INTEGER.shiftRightUnsigned, GENERAL, [register], bits);
  const exponent = exactLog2(divisor);
  if (exponent !== undefined) return shiftRight(dividend, exponent);
  if (Math.max(maximum, divisor) < 2 ** NARROW_DIVIDEND_BITS) {
    const { multiplier, shift } = reciprocalOf(divisor, bitLength(BigInt(Math.max(maximum, 0))));
    return shiftRight(multiply(selector, dividend, Number(multiplier)), shift);
  }
  const { multiplier, shift } = reciprocalOf(divisor, INDEX_BITS);
  const high = selector.compute(INTEGER.mulHighUnsigned, GENERAL, [dividend, selector.integer(multiplier)]);
  return shiftRight(high, shift - 64);
}

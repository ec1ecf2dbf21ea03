// Selection for `bool` vectors: mask registers under AVX-512, and lanes of all ones or all zeros under AVX2.
import type { Value } from '../../../ir/kernel-function.js';
import { isFloat } from '../../../ir/operations.js';
import { GENERAL, MASK, VECTOR, type VirtualRegister } from '../../machine/machine-function.js';
import { fitsInt32 } from '../instruction-set.js';
import { AVX2, AVX512, DOUBLE, INTEGER, LANES } from '../opcodes.js';
import { broadcastInteger } from './conversions.js';
import { extreme, isComparison } from './integers.js';
import { type Selector, unsupported } from './selector.js';

/** The quiet predicates of `vcmpps`, of which only `ne` holds for a NaN, and those of `vpcmpd`. */
const FLOAT_PREDICATES = { lt: 0x11, le: 0x12, eq: 0x00, ne: 0x04 };
const INTEGER_PREDICATES = { lt: 1, le: 2, eq: 0, ne: 4 };

export function selectMask(selector: Selector, value: Value): VirtualRegister {
  const { operation, operands } = value;
  switch (operation) {
    case 'lanePattern':
      return selector.mask(value.immediate & selector.allLanes);
    case 'firstLanes':
      return firstLanes(selector, operands[0]);
    case 'splat':
      return maskFor(selector, operands[0]);
    case 'not':
      return invert(selector, selector.register(operands[0]));
    case 'and':
    case 'or':
    case 'xor': {
      const sources = [selector.register(operands[0]), selector.register(operands[1])];
      return selector.compute((selector.avx512 ? AVX512 : LANES)[operation], selector.maskBank, sources);
    }
    default:
      return compareLanes(selector, value);
  }
}

/** A comparison of scalar floats or `s32`. Its users take the mask or the general register, and the other is dropped. */
export function selectScalarComparison(selector: Selector, value: Value): VirtualRegister {
  const mask = compareLanes(selector, value);
  // That of `f64` fills only its first lanes.
  if (value.operands[0].type !== 'f64') selector.scalarMasks.set(value, mask);
  return selector.compute(INTEGER.andImmediate, GENERAL, [maskToBits(selector, mask)], 1);
}

/** A `bool` vector, or a scalar in every lane. */
export function maskFor(selector: Selector, condition: Value): VirtualRegister {
  if (condition.lanes > 1) return selector.register(condition);
  const known = selector.scalarMasks.get(condition);
  if (known) return known;
  const bits = selector.compute(INTEGER.negate, GENERAL, [selector.register(condition)]);
  return selector.avx512 ? selector.compute(AVX512.bitsToMask, MASK, [bits]) : broadcastInteger(selector, bits);
}

export function maskToBits(selector: Selector, mask: VirtualRegister): VirtualRegister {
  return selector.compute((selector.avx512 ? AVX512 : AVX2).maskToBits, GENERAL, [mask]);
}

function invert(selector: Selector, mask: VirtualRegister): VirtualRegister {
  if (selector.avx512) return selector.compute(AVX512.not, MASK, [mask]);
  return selector.compute(LANES.xor, VECTOR, [mask, selector.uniform(-1)]);
}

function compareLanes(selector: Selector, value: Value): VirtualRegister {
  const { operation, operands } = value;
  if (!isComparison(operation) || operands[0].type === 'bool') throw unsupported(value);
  const { maskBank } = selector;
  const a = selector.register(operands[0]);
  const b = selector.register(operands[1]);
  if (isFloat(operands[0].type)) {
    const opcode = operands[0].type === 'f32' ? LANES.compareFloat : DOUBLE.compare;
    return selector.compute(opcode, maskBank, [a, b], FLOAT_PREDICATES[operation]);
  }
  if (selector.avx512) return selector.compute(AVX512.compareInteger, MASK, [a, b], INTEGER_PREDICATES[operation]);
  if (operation === 'lt') return selector.compute(LANES.greaterInteger, VECTOR, [b, a]);
  const mask = selector.compute(operation === 'le' ? LANES.greaterInteger : LANES.equalInteger, VECTOR, [a, b]);
  return operation === 'eq' ? mask : invert(selector, mask);
}

function firstLanes(selector: Selector, count: Value): VirtualRegister {
  let clamped = selector.register(count);
  if (!fitsInt32(count.minimum)) clamped = extreme(selector, 'max', clamped, selector.integer(0));
  if (!fitsInt32(count.maximum)) clamped = extreme(selector, 'min', clamped, selector.integer(selector.lanes));
  const sources = [broadcastInteger(selector, clamped), selector.byLane((lane) => lane)];
  return selector.compute(LANES.greaterInteger, selector.maskBank, sources);
}

// Selection for conversions, and the ways between general and vector registers.
import type { Value } from '../../../ir/kernel-function.js';
import { Address, GENERAL, VECTOR, type VirtualRegister } from '../../machine/machine-function.js';
import { AVX2, AVX512, INTEGER, LANES } from '../opcodes.js';
import { isWide, type Selector } from './selector.js';

export function selectConversion(selector: Selector, value: Value): VirtualRegister {
  const [operand] = value.operands;
  const address = isWide(value) && operand.type === 's32' ? selector.scalarLoads.addressOf(operand) : undefined;
  // An index from memory goes straight to a general register.
  if (address) {
    const { base, index, scale, displacement } = address;
    return selector.compute(INTEGER.signExtend32, GENERAL, [new Address(base, index, scale, displacement, false)]);
  }
  const source = selector.register(operand);
  if (isWide(value)) {
    if (isWide(operand)) return selector.copy(source);
    if (operand.type === 'f32') return selector.compute(LANES.lane0FloatToWide, GENERAL, [source]);
    return widenLane(selector, source, 0);
  }
  if (!isWide(operand)) {
    return selector.compute(value.type === 'f32' ? LANES.integerToFloat : LANES.floatToInteger, VECTOR, [source]);
  }
  if (value.type === 's32') return broadcastInteger(selector, source);
  const converted = selector.compute(LANES.wideToLane0Float, VECTOR, [selector.uniform(0), source]);
  return selector.compute(LANES.broadcast, VECTOR, [converted]);
}

/** The low 32 bits of a general register, in every lane. */
export function broadcastInteger(selector: Selector, integer: VirtualRegister): VirtualRegister {
  if (selector.avx512) return selector.compute(AVX512.broadcastInteger, VECTOR, [integer]);
  return selector.compute(LANES.broadcast, VECTOR, [selector.compute(AVX2.integerToLane0, VECTOR, [integer])]);
}

/** One of the first four lanes of an `s32` vector, in a general register. */
export function widenLane(selector: Selector, vector: VirtualRegister, lane: number): VirtualRegister {
  const narrow = selector.compute(lane === 0 ? LANES.lane0ToInteger : LANES.laneToInteger, GENERAL, [vector], lane);
  return selector.compute(INTEGER.signExtend32, GENERAL, [narrow]);
}

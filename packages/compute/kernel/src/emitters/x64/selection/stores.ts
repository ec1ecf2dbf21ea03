// Selection for stores. AVX2's masked store is very slow on AMD processors, so it is the last resort.
import { maskOf, type Value } from '../../../ir/kernel-function.js';
import { ELEMENT_BYTES } from '../../../ir/operations.js';
import { type Address, type Instruction, VECTOR, type VirtualRegister } from '../../machine/machine-function.js';
import { LANE_BYTES } from '../instruction-set.js';
import { AVX2, AVX512, CONDITIONS, INTEGER, LANES } from '../opcodes.js';
import { test } from './integers.js';
import { forEachLane } from './lane-access.js';
import { elementOf, type Selector } from './selector.js';
import { LANES_IN_128_BITS } from './vectors.js';

/** For `vpshufb`: the low bytes of the four lanes in 128 bits. */
const LOW_BYTES = 0x0c_08_04_00;

export function selectStore(selector: Selector, access: Value, address: Address): void {
  const mask = maskOf(access);
  selector.scalarLoads.forgetAll();
  if (mask?.lanes === 1) selector.branch(test(selector, mask), () => write(selector, access, address));
  else write(selector, access, address, mask);
}

function write(selector: Selector, access: Value, address: Address, mask?: Value): void {
  const elementBytes = ELEMENT_BYTES[elementOf(access)];
  const data = selector.register(access.operands[1]);
  const isBytes = elementBytes === 1;
  if (access.lanes === 1) {
    const opcode = isBytes ? LANES.storeByte : elementBytes === LANE_BYTES ? LANES.storeLane0 : INTEGER.store;
    selector.emit(opcode, undefined, [address, data]);
  } else if (isBytes && !selector.avx512) storeBytes(selector, address, data, mask);
  else if (!mask) selector.emit(isBytes ? AVX512.storeBytes : LANES.store, undefined, [address, data]);
  else if (selector.avx512) {
    const opcode = isBytes ? AVX512.maskedStoreBytes : AVX512.maskedStore;
    selector.emit(opcode, undefined, [address, data, selector.register(mask)]);
  } else storeMasked(selector, address, data, mask);
}

function storeMasked(selector: Selector, address: Address, data: VirtualRegister, mask: Value): void {
  const storeAll = (): Instruction => selector.emit(LANES.store, undefined, [address, data]);
  const storeSome = (): Instruction =>
    selector.emit(AVX2.maskedStore, undefined, [address, data, selector.register(mask)]);
  const pattern = selector.patternOf(mask);
  if (pattern === selector.allLanes) storeAll();
  else if (pattern !== undefined && (pattern & (pattern + 1)) === 0) {
    storePrefix(selector, address, data, 32 - Math.clz32(pattern));
  } else if (mask.operation === 'firstLanes' && mask.operands[0].maximum >= selector.lanes) {
    // Such a mask guards the end of a row, and is mostly full.
    selector.emit(INTEGER.compareImmediate, undefined, [selector.register(mask.operands[0])], selector.lanes);
    selector.branch(CONDITIONS.ge, storeAll, storeSome);
  } else storeSome();
}

/** Stores the first `count` lanes, fewer than all, in pieces of four, two and one. */
function storePrefix(selector: Selector, address: Address, data: VirtualRegister, count: number): void {
  if (count >= LANES_IN_128_BITS) {
    selector.emit(AVX2.store128, undefined, [address, data]);
    const upper = selector.compute(LANES.extract128, VECTOR, [data], 1);
    storePrefix(selector, address.plus(LANES_IN_128_BITS * LANE_BYTES), upper, count - LANES_IN_128_BITS);
    return;
  }
  if (count >= 2) selector.emit(AVX2.store64, undefined, [address, data]);
  const last = count - 1;
  if (count % 2 === 1) selector.emit(AVX2.storeLane, undefined, [address.plus(last * LANE_BYTES), data], last);
}

function storeBytes(selector: Selector, address: Address, data: VirtualRegister, mask?: Value): void {
  const halves = selector.compute(AVX2.shuffleBytes, VECTOR, [data, selector.uniform(LOW_BYTES)]);
  const firstOfEachHalf = selector.byLane((lane) => (lane % 2) * LANES_IN_128_BITS);
  const bytes = selector.compute(AVX2.permute32, VECTOR, [firstOfEachHalf, halves]);
  const storeAll = (): Instruction => selector.emit(AVX2.store64, undefined, [address, bytes]);
  const storeOne = (lane: number): Instruction =>
    selector.emit(LANES.storeByte, undefined, [address.plus(lane), bytes], lane);
  if (mask) forEachLane(selector, mask, storeOne, storeAll);
  else storeAll();
}

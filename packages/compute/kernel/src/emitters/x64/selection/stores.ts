// Selection for stores. AVX2's masked store is very slow on AMD processors, so it is the last resort.
import { isStreaming, maskOf, type Value } from '../../../ir/kernel-function.js';
import { ELEMENT_BYTES, type ElementType } from '../../../ir/operations.js';
import {
  type Address,
  type Instruction,
  type Opcode,
  VECTOR,
  type VirtualRegister,
} from '../../machine/machine-function.js';
import { LANE_BYTES } from '../instruction-set.js';
import { AVX2, AVX512, CONDITIONS, DOUBLE, INTEGER, LANES } from '../opcodes.js';
import { test } from './integers.js';
import { forEachLane } from './lane-access.js';
import { NARROW_ELEMENTS, type NarrowElement } from './narrow-elements.js';
import { elementOf, type Selector } from './selector.js';
import { LANES_IN_128_BITS } from './swaps.js';
import { packBfloats } from './vectors.js';

/** For `vpshufb`: the low bytes of the four lanes in 128 bits. */
const LOW_BYTES = 0x0c_08_04_00;
/** The same for their low words, two at a time. */
const LOW_WORDS = [0x05_04_01_00, 0x0d_0c_09_08];

const WIDE_STORES: Partial<Record<ElementType, Opcode>> = { s64: INTEGER.store, f64: DOUBLE.store };

/** By the bytes that they store. */
const STREAMS: Readonly<Record<number, Opcode>> = { 16: LANES.stream128, 32: LANES.stream256, 64: LANES.stream };

export function selectStore(selector: Selector, access: Value, address: Address): void {
  const mask = maskOf(access);
  selector.scalarLoads.forgetAll();
  if (mask?.lanes === 1) selector.branch(test(selector, mask), () => write(selector, access, address));
  else write(selector, access, address, mask);
}

function write(selector: Selector, access: Value, address: Address, mask?: Value): void {
  const element = elementOf(access);
  const narrow = NARROW_ELEMENTS[element];
  const data = selector.register(access.operands[1]);
  if (access.lanes === 1) {
    const opcode = narrow?.storeOne ?? WIDE_STORES[element] ?? LANES.storeLane0;
    selector.emit(opcode, undefined, [address, element === 'f16' ? pack(selector, element, data) : data]);
  } else if (isStreaming(access) && selector.lanes * ELEMENT_BYTES[element] in STREAMS)
    stream(selector, access, address);
  else if (element === 'u16' && access.operands[1].operation === 'roundBfloat') {
    const sources = [address, packBfloats(selector, access.operands[1])];
    if (mask) selector.emit(AVX512.maskedStorePackedWords, undefined, [...sources, selector.register(mask)]);
    else selector.emit(AVX512.storePackedWords, undefined, sources);
  } else if (narrow && !selector.avx512) storeNarrow(selector, element, address, data, mask);
  else if (!mask) selector.emit(narrow?.store ?? LANES.store, undefined, [address, data]);
  else if (selector.avx512) {
    selector.emit(narrow?.maskedStore ?? AVX512.maskedStore, undefined, [address, data, selector.register(mask)]);
  } else storeMasked(selector, address, data, mask);
}

function stream(selector: Selector, access: Value, address: Address): void {
  const element = elementOf(access);
  const [, value] = access.operands;
  let data = selector.register(value);
  if (element === 'u16' && value.operation === 'roundBfloat') data = packBfloats(selector, value);
  else if (element in NARROW_ELEMENTS) data = pack(selector, element, data);
  selector.emit(STREAMS[selector.lanes * ELEMENT_BYTES[element]], undefined, [address, data]);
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

/** Puts the lanes side by side, as narrow elements. */
function pack(selector: Selector, element: ElementType, data: VirtualRegister): VirtualRegister {
  if (element === 'f16') return selector.compute(LANES.toHalves, VECTOR, [data]);
  if (selector.avx512) return selector.compute(element === 'u16' ? AVX512.toWords : AVX512.toBytes, VECTOR, [data]);
  // So many lanes of each half of the vector hold its elements after the shuffle.
  const filled = ELEMENT_BYTES[element];
  const shuffle = filled === 1 ? selector.uniform(LOW_BYTES) : selector.byLane((lane) => LOW_WORDS[lane % 2]);
  const halves = selector.compute(AVX2.shuffleBytes, VECTOR, [data, shuffle]);
  const order = selector.byLane((lane) => (Math.floor(lane / filled) % 2) * LANES_IN_128_BITS + (lane % filled));
  return selector.compute(LANES.permute32, VECTOR, [order, halves]);
}

function storeNarrow(
  selector: Selector,
  element: ElementType,
  address: Address,
  data: VirtualRegister,
  mask?: Value,
): void {
  const { storeOne, storeEight } = NARROW_ELEMENTS[element] as NarrowElement;
  const packed = pack(selector, element, data);
  const storeAll = (): Instruction => selector.emit(storeEight, undefined, [address, packed]);
  const storeLane = (lane: number): Instruction =>
    selector.emit(storeOne, undefined, [address.plus(lane * ELEMENT_BYTES[element]), packed], lane);
  if (mask) forEachLane(selector, mask, storeLane, storeAll);
  else storeAll();
}

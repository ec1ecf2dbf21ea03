// Selection for loads and gathers. A scalar mask becomes a branch, which costs no mask register and touches nothing.
import { maskOf, type Value } from '../../../ir/kernel-function.js';
import { ELEMENT_BYTES, type ElementType } from '../../../ir/operations.js';
import { Address, GENERAL, type Source, VECTOR, type VirtualRegister } from '../../machine/machine-function.js';
import { LANE_BYTES } from '../instruction-set.js';
import { AVX2, AVX512, DOUBLE, INTEGER, LANES } from '../opcodes.js';
import type { Addresses } from './addresses.js';
import { widenLane } from './conversions.js';
import { test } from './integers.js';
import { forEachLane } from './lane-access.js';
import { NARROW_ELEMENTS, type NarrowElement } from './narrow-elements.js';
import { elementOf, isWide, type Selector, unsupported } from './selector.js';
import { loadStrided, shortStrideOf } from './strided-loads.js';
import { LANES_IN_128_BITS } from './swaps.js';

/** An element can be inserted only into the first 128 bits of a register. */
const INSERTABLE_BYTES = 16;

export function selectLoad(selector: Selector, addresses: Addresses, access: Value): Source {
  const isScalar = access.lanes === 1;
  const isGather = access.operation === 'gather';
  if (isGather && isScalar) throw unsupported(access);
  const mask = maskOf(access);
  const address =
    isGather && !shortStrideOf(selector, access)
      ? addresses.withoutIndex(addresses.of(access))
      : addresses.of(access, isScalar);
  const select = isGather ? gather : load;
  if (mask?.lanes === 1) {
    const result = selector.variable(isWide(access) ? selector.integer(0) : selector.uniform(0));
    selector.branch(test(selector, mask), () => selector.assignOnlyUse(result, select(selector, access, address)));
    return result;
  }
  if (selector.avx512 && !isGather && !isScalar && elementOf(access) === 'u16') {
    const packed = mask
      ? selector.compute(AVX512.maskedLoadPackedWords, VECTOR, [address, selector.register(mask)])
      : selector.compute(AVX512.loadPackedWords, VECTOR, [address]);
    selector.packedWords.set(access, packed);
  }
  if (isGather || mask || ELEMENT_BYTES[elementOf(access)] !== LANE_BYTES)
    return select(selector, access, address, mask);

  // Only EVEX can broadcast an operand.
  if (selector.uses.inPlace[access.id] && (!isScalar || selector.avx512)) return address;
  const result = selector.load(address);
  if (isScalar) selector.scalarLoads.add(access, address, result);
  return result;
}

function load(selector: Selector, access: Value, address: Address, mask?: Value): VirtualRegister {
  const element = elementOf(access);
  if (element === 's64') return selector.compute(INTEGER.load, GENERAL, [address]);
  if (element === 'f64') return selector.compute(DOUBLE.load, VECTOR, [address]);
  if (element in NARROW_ELEMENTS) {
    return access.lanes === 1 ? loadOne(selector, element, address) : loadNarrow(selector, element, address, mask);
  }
  if (!mask) return selector.load(address);
  return selector.compute((selector.avx512 ? AVX512 : AVX2).maskedLoad, VECTOR, [address, selector.register(mask)]);
}

function gather(selector: Selector, access: Value, address: Address, mask?: Value): VirtualRegister {
  const element = elementOf(access);
  const stride = shortStrideOf(selector, access);
  if (stride) {
    const opcode = NARROW_ELEMENTS[element]?.maskedWiden ?? AVX512.maskedLoad;
    return loadStrided(selector, address, [stride, ELEMENT_BYTES[element]], mask, (...sources) =>
      selector.compute(opcode, VECTOR, sources),
    );
  }
  const offsets = selector.register(access.operands[1]);
  if (element in NARROW_ELEMENTS) return gatherNarrow(selector, element, address, offsets, mask);
  const pending = selector.copy(mask ? selector.register(mask) : selector.mask(selector.allLanes));
  // The copy gives the result a register apart from those of the offsets and the mask, as the instruction demands.
  const sources = [selector.copy(selector.uniform(0)), indexed(address, offsets, element), pending];
  return selector.compute((selector.avx512 ? AVX512 : AVX2).gather, VECTOR, sources);
}

function indexed({ base, displacement, broadcast }: Address, index: VirtualRegister, element: ElementType): Address {
  return new Address(base, index, ELEMENT_BYTES[element], displacement, broadcast);
}

function loadOne(selector: Selector, element: ElementType, address: Address): VirtualRegister {
  const { broadcast, widen } = NARROW_ELEMENTS[element] as NarrowElement;
  const repeated = selector.compute(broadcast, VECTOR, [address]);
  if (element === 'f16') return selector.compute(widen, VECTOR, [repeated]);
  const shift = element === 's8' ? LANES.shiftRight : LANES.shiftRightUnsigned;
  return selector.compute(shift, VECTOR, [repeated], 8 * (LANE_BYTES - ELEMENT_BYTES[element]));
}

function loadNarrow(selector: Selector, element: ElementType, address: Address, mask?: Value): VirtualRegister {
  const { widen, maskedWiden, insert, loadEight } = NARROW_ELEMENTS[element] as NarrowElement;
  if (!mask) return selector.compute(widen, VECTOR, [address]);
  if (selector.avx512) return selector.compute(maskedWiden, VECTOR, [address, selector.register(mask)]);
  const packed = selector.variable(selector.uniform(0));
  forEachLane(
    selector,
    mask,
    (lane) => selector.emit(insert, packed, [packed, address.plus(lane * ELEMENT_BYTES[element])], lane),
    () => selector.emit(loadEight, packed, [address]),
  );
  return selector.compute(widen, VECTOR, [packed]);
}

/** The gather instruction reads four bytes for each lane, which could reach past the buffer. */
function gatherNarrow(
  selector: Selector,
  element: ElementType,
  address: Address,
  offsets: VirtualRegister,
  mask?: Value,
): VirtualRegister {
  const { widen, insert } = NARROW_ELEMENTS[element] as NarrowElement;
  const parts = Array.from({ length: selector.lanes / LANES_IN_128_BITS }, (_, part) =>
    part === 0 ? offsets : selector.compute(LANES.extract128, VECTOR, [offsets], part),
  );
  const places = INSERTABLE_BYTES / ELEMENT_BYTES[element];
  const pieces = Array.from({ length: Math.ceil(selector.lanes / places) }, () =>
    selector.variable(selector.uniform(0)),
  );
  forEachLane(selector, mask, (lane) => {
    const offset = widenLane(selector, parts[Math.floor(lane / LANES_IN_128_BITS)], lane % LANES_IN_128_BITS);
    const piece = pieces[Math.floor(lane / places)];
    selector.emit(insert, piece, [piece, indexed(address, offset, element)], lane % places);
  });
  const packed = pieces.length === 1 ? pieces[0] : selector.compute(LANES.insert128, VECTOR, pieces, 1);
  return selector.compute(widen, VECTOR, [packed]);
}

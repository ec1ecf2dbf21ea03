// A gather whose lanes lie a few elements apart, as in a window with a stride, is much quicker as some masked loads.
import type { Value } from '../../../ir/kernel-function.js';
import { SHORT_STRIDE } from '../../../ir/operations.js';
import { type Address, GENERAL, MASK, VECTOR, type VirtualRegister } from '../../machine/machine-function.js';
import { AVX512, INTEGER, LANES } from '../opcodes.js';
import { maskToBits } from './masks.js';
import type { Selector } from './selector.js';

/** The elements from one lane of a gather to the next, if `loadStrided` takes it. */
export function shortStrideOf(selector: Selector, { operands: [, offsets] }: Value): number | undefined {
  if (!selector.avx512 || offsets.operation !== 'mul' || offsets.operands[0].operation !== 'laneNumbers')
    return undefined;
  const stride = offsets.operands[1].constant ?? 0;
  return stride > 1 && stride <= SHORT_STRIDE ? stride : undefined;
}

/**
 * Load number `part` starts where its elements fall into the lanes `part`, `part + stride` and so on, which no other
 * load fills. One permutation then sorts them. No element between them is touched.
 */
export function loadStrided(
  selector: Selector,
  address: Address,
  [stride, elementBytes]: readonly [number, number],
  mask: Value | undefined,
  load: (address: Address, mask: VirtualRegister) => VirtualRegister,
): VirtualRegister {
  const places: number[] = [];
  const parts = Array.from({ length: stride }, (_, part) => {
    const first = places.length;
    for (let place = part; place < selector.lanes; place += stride) places.push(place);
    const spread = spreadMask(selector, mask, first, places.slice(first));
    return spread ? [load(address.plus((first * stride - part) * elementBytes), spread)] : [];
  }).flat();
  if (parts.length === 0) return selector.copy(selector.uniform(0));
  const merged = parts.reduce((all, part) => selector.compute(LANES.or, VECTOR, [all, part]));
  return selector.compute(LANES.permute32, VECTOR, [selector.byLane((lane) => places[lane]), merged]);
}

/** Moves the lanes of `mask` from `first` on to `places`, which rise. Gives nothing if all are known to be off. */
function spreadMask(
  selector: Selector,
  mask: Value | undefined,
  first: number,
  places: number[],
): VirtualRegister | undefined {
  const spread = (bits: number): number => places.reduce((all, place, at) => all | (((bits >> at) & 1) << place), 0);
  if (!mask) return selector.mask(spread(selector.allLanes));
  const pattern = selector.patternOf(mask);
  if (pattern !== undefined)
    return spread(pattern >> first) === 0 ? undefined : selector.mask(spread(pattern >> first));
  const all = maskToBits(selector, selector.register(mask));
  const bits = first === 0 ? all : selector.compute(INTEGER.shiftRightUnsigned, GENERAL, [all], first);
  const moved = selector.compute(INTEGER.depositBits, GENERAL, [bits, selector.integer(spread(selector.allLanes))]);
  return selector.compute(AVX512.bitsToMask, MASK, [moved]);
}

// Selection for swaps of lanes, alone or as the steps of a transposition.
import type { Value } from '../../../ir/kernel-function.js';
import { VECTOR, type VirtualRegister } from '../../machine/machine-function.js';
import { AVX2, AVX512, LANES } from '../opcodes.js';
import type { Selector } from './selector.js';

/** Orders of four items: with neighbours swapped, and with halves swapped. */
const SWAP_NEIGHBOURS = 0b10_11_00_01;
const SWAP_HALVES = 0b01_00_11_10;
export const LANES_IN_128_BITS = 4;

/** The lower halves of two sources and their upper ones: as four items each, and for AVX2's two. */
const HALVES_OF_FOUR = [0b01_00_01_00, 0b11_10_11_10];
const HALVES_OF_TWO = [0x20, 0x31];

function orderFor(distance: number): number {
  return distance === 1 || distance === LANES_IN_128_BITS ? SWAP_NEIGHBOURS : SWAP_HALVES;
}

export function swapLanes(selector: Selector, { operands, immediate: distance }: Value): VirtualRegister {
  const source = selector.register(operands[0]);
  const order = orderFor(distance);
  if (distance < LANES_IN_128_BITS) return selector.compute(LANES.permuteWithin128, VECTOR, [source], order);
  if (selector.avx512) return selector.compute(AVX512.permute128, VECTOR, [source, source], order);
  return selector.compute(AVX2.permute64, VECTOR, [source], SWAP_HALVES);
}

export function isPrivateSwap(selector: Selector, value: Value): boolean {
  return value.operation === 'swapLanes' && selector.uses.counts[value.id] === 1 && selector.varies(value);
}

/**
 * The lanes of `pattern` from `swap` and the others from `background`, if one shuffle gives that. The plain shuffle
 * that was selected for `swap` is then dropped.
 */
export function swapInto(
  selector: Selector,
  background: Value,
  swap: Value,
  pattern: number,
): VirtualRegister | undefined {
  const { avx512, lanes, allLanes } = selector;
  const distance = swap.immediate;
  let upper = 0;
  for (let lane = 0; lane < lanes; lane++) if (lane & distance) upper |= 1 << lane;
  const half = [upper, upper ^ allLanes].indexOf(pattern);
  const isWithin128 = distance === LANES_IN_128_BITS / 2;
  const joinsHalves = half >= 0 && (isWithin128 || distance === lanes / 2);
  if (!joinsHalves && !avx512) return undefined;

  const [kept, source] = [background, swap.operands[0]].map((value) => selector.register(value));
  if (joinsHalves) {
    const opcode = isWithin128 ? LANES.shuffleWithin128 : (avx512 ? AVX512 : AVX2).permute128;
    const orders = isWithin128 || avx512 ? HALVES_OF_FOUR : HALVES_OF_TWO;
    return selector.compute(opcode, VECTOR, half === 0 ? [kept, source] : [source, kept], orders[half]);
  }
  const mask = selector.mask(pattern);
  return distance < LANES_IN_128_BITS
    ? selector.compute(AVX512.maskedPermuteWithin128, VECTOR, [kept, source, mask], orderFor(distance))
    : selector.compute(AVX512.maskedPermute128, VECTOR, [kept, source, source, mask], orderFor(distance));
}

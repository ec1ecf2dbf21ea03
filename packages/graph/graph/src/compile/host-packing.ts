// Packs weights on the host, which for small ones takes less time than to generate a kernel that would.
import { bitsOf } from '@tsdnn/core';
import type { Packing } from './packer.js';

/** A loop that V8 has yet to optimise moves about this many in the time that a packing kernel takes to generate. */
const MOST_ELEMENTS = 2 ** 19;

const ARRAYS = { 8: Uint8Array, 16: Uint16Array, 32: Uint32Array } as const;

type Elements = InstanceType<(typeof ARRAYS)[keyof typeof ARRAYS]>;

/** One axis: its step in the plain tensor, and what each of its coordinates adds to a packed address. */
interface Walk {
  readonly stride: number;
  readonly offsets: Int32Array;
}

/** The smallest of the packings that only move whole bytes, as many as are worth it. */
export function chooseHostPackings(packings: readonly Packing[]): Set<Packing> {
  let total = 0;
  return new Set(
    packings
      .filter(
        ({ plain, packed, winograd }) => !winograd && plain.dtype === packed.dtype && bitsOf(plain.dtype) in ARRAYS,
      )
      .sort((first, second) => first.packed.elementCount - second.packed.elementCount)
      .filter(({ packed: { elementCount } }) => {
        total += elementCount;
        return total <= MOST_ELEMENTS;
      }),
  );
}

function move(
  source: Elements,
  from: number,
  target: Elements,
  to: number,
  walks: readonly Walk[],
  depth: number,
): void {
  const { stride, offsets } = walks[depth];
  if (depth === walks.length - 1) {
    for (let at = 0; at < offsets.length; at++) target[to + offsets[at]] = source[from + at * stride];
  } else {
    for (let at = 0; at < offsets.length; at++)
      move(source, from + at * stride, target, to + offsets[at], walks, depth + 1);
  }
}

export function packOnHost(bytes: Uint8Array, { plain, packed }: Packing): Uint8Array {
  const ArrayType = ARRAYS[bitsOf(packed.dtype) as keyof typeof ARRAYS];
  const walks = packed.shape.map((size, axis): Walk => {
    const along = (at: number): number => packed.offsetOf(packed.shape.map((_, other) => (other === axis ? at : 0)));
    const block = Math.min(size, packed.blocks.find((one) => one.axis === axis)?.size ?? 1);
    const offsets = new Int32Array(size);
    for (let at = 0; at < size; at++) offsets[at] = at < block ? along(at) : offsets[at - block] + packed.strides[axis];
    return { stride: plain.strides[axis] as number, offsets };
  });
  // The longest axis makes the inner loop.
  walks.sort((first, second) => first.offsets.length - second.offsets.length);
  const result = new ArrayBuffer(packed.byteLength);
  const source = new ArrayType(bytes.buffer as ArrayBuffer, bytes.byteOffset, packed.elementCount);
  move(source, 0, new ArrayType(result), 0, walks, 0);
  return new Uint8Array(result);
}

// Puts values into a descriptor's layout and takes them out again, on the host, so that no reorder kernel is trusted.
import { bitsOf, type DataType, type MemoryDescriptor, type Shape, type TypedArray } from '@tsdnn/core';
import { decode, encode, formatOf, roundTo } from '@tsdnn/reference';

/** For a type without NaN: an odd value, which results seldom are. */
const POISON_SHARE = 0.71;

/** What an output holds before the run, and what lies between the elements of any tensor. */
export function poisonOf(dtype: DataType): number {
  const nan = roundTo(dtype, NaN);
  return Number.isNaN(nan) ? nan : roundTo(dtype, formatOf(dtype).max * POISON_SHARE);
}

/** The elements that the descriptor's buffer has room for. */
function spanOf({ byteLength, dtype }: MemoryDescriptor): number {
  return (byteLength * 8) / bitsOf(dtype);
}

/** The position in the buffer of each element of `shape`, in row-major order. Each axis adds its own part to it. */
function positionsOf(descriptor: MemoryDescriptor, shape: Shape): Float64Array {
  const origin = shape.map(() => 0);
  let positions = Float64Array.of(descriptor.offset);
  for (const [axis, size] of shape.entries()) {
    const steps = Array.from(
      { length: size },
      (_, at) => descriptor.offsetOf(origin.with(axis, at)) - descriptor.offset,
    );
    const outer = positions;
    positions = new Float64Array(outer.length * size);
    for (let index = 0; index < positions.length; index++) {
      positions[index] = outer[Math.floor(index / size)] + steps[index % size];
    }
  }
  return positions;
}

/** The buffer's values without any elements: poison in the gaps, and `padding` in the padding of blocks. */
function background(descriptor: MemoryDescriptor, padding: number): Float64Array {
  const values = new Float64Array(spanOf(descriptor)).fill(poisonOf(descriptor.dtype));
  if (descriptor.blocks.length === 0) return values;
  for (const position of positionsOf(descriptor, descriptor.paddedShape)) values[position] = padding;
  return values;
}

/** The buffer for row-major values. Without any it is all poison, also the padding, which a primitive must clear. */
export function layOut(descriptor: MemoryDescriptor, values?: ArrayLike<number>): TypedArray {
  const laidOut = background(descriptor, values ? 0 : poisonOf(descriptor.dtype));
  if (values) {
    const positions = positionsOf(descriptor, descriptor.shape);
    for (let index = 0; index < positions.length; index++) laidOut[positions[index]] = values[index];
  }
  return encode(descriptor.dtype, laidOut);
}

export interface Contents {
  /** Row-major. */
  readonly data: Float64Array;
  /** The places in the padding that are not zero, and those in the gaps that were written. */
  readonly strays: number;
}

export function takeOut(descriptor: MemoryDescriptor, buffer: TypedArray): Contents {
  const values = decode(descriptor.dtype, buffer);
  const expected = background(descriptor, 0);
  const data = positionsOf(descriptor, descriptor.shape).map((position) => {
    expected[position] = values[position];
    return values[position];
  });
  // Half of a last byte is no part of the tensor.
  const end = bitsOf(descriptor.dtype) < 8 ? values.length - 1 : values.length;
  let strays = 0;
  for (let at = 0; at < end; at++)
    strays += Number(values[at] !== expected[at] && !Object.is(values[at], expected[at]));
  return { data, strays };
}

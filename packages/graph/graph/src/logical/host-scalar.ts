// Host scalars: numbers that a run takes in place of memory.
import { describeValue, type Engine, InvalidArgumentError, Memory, type MemoryDescriptor } from '@tsdnn/core';
import { arrayOf } from '../nodes/create.js';
import { isExact } from '../nodes/known-values.js';
import { isCoded } from '../nodes/types.js';

/** The memory is filled at once, so a run on any stream can read it. */
export function hostScalarMemory(
  engine: Engine,
  argument: string,
  descriptor: MemoryDescriptor,
  value: unknown,
): Memory {
  const { dtype } = descriptor;
  if (dtype === 's64' && typeof value === 'bigint' && value === BigInt.asIntN(64, value)) {
    return Memory.create(engine, descriptor, BigInt64Array.of(value));
  }
  const isHeld = typeof value === 'number' && (dtype === 'f32' || (Number.isInteger(value) && isExact(dtype, value)));
  if (isHeld && !isCoded(dtype)) return Memory.create(engine, descriptor, arrayOf(dtype, [value]));
  const expected = isCoded(dtype) ? `a Memory, since no array holds ${dtype} numbers` : `a number that ${dtype} holds`;
  throw new InvalidArgumentError(argument, `expected ${expected}, got ${describeValue(value)}`);
}

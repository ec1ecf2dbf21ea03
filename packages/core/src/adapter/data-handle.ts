// Checks and arithmetic for the handles that native code passes.
import { checkInteger, checkNativeHandle, checkObject } from '../checks.js';
import type { DataHandle } from '../contracts/storage.js';
import { InvalidArgumentError } from '../errors.js';

/** Returns a copy. Kernels count on `alignment`, whoever made the memory. */
export function checkDataHandle(given: DataHandle, alignment: number): DataHandle {
  checkObject('handle', given, 'a handle { pointer } or { buffer, offset }');
  if ('buffer' in given) {
    const offset = checkAligned('handle.offset', checkInteger('handle.offset', given.offset ?? 0), alignment);
    return { buffer: checkNativeHandle('handle.buffer', given.buffer), offset };
  }
  return { pointer: checkAligned('handle.pointer', checkNativeHandle('handle.pointer', given.pointer), alignment) };
}

export function checkAligned<Place extends number | bigint>(argument: string, place: Place, alignment: number): Place {
  if (BigInt(place) % BigInt(alignment) === 0n) return place;
  throw new InvalidArgumentError(argument, `expected a multiple of ${alignment}, the engine's alignment, got ${place}`);
}

export function advanceHandle(handle: DataHandle, bytes: number): DataHandle {
  if ('pointer' in handle) return { pointer: handle.pointer + BigInt(bytes) };
  return { buffer: handle.buffer, offset: (handle.offset ?? 0) + bytes };
}

/** The bytes from `origin` to `handle`, if both are addresses or lie in one buffer. */
export function handleDistance(handle: DataHandle, origin: DataHandle): number | undefined {
  if ('pointer' in handle) return 'pointer' in origin ? Number(handle.pointer - origin.pointer) : undefined;
  if ('pointer' in origin || origin.buffer !== handle.buffer) return undefined;
  return (handle.offset ?? 0) - (origin.offset ?? 0);
}

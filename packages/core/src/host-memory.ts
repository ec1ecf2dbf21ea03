// The arrays that reads fill.
import { OutOfMemoryError } from './errors.js';

/** Every runtime has arrays of less than this. Above it, each has a limit of its own that it does not tell. */
const DOUBTFUL_BYTES = 2 ** 30;

export function allocateHostBytes(byteLength: number): Uint8Array<ArrayBuffer> {
  try {
    // A small array made by its length would start in the JavaScript heap, and be moved out at a cost.
    return new Uint8Array(new ArrayBuffer(byteLength));
  } catch (cause) {
    throw new OutOfMemoryError(`cannot allocate ${byteLength} bytes on the host for a read`, { cause });
  }
}

/** Throws what a read of that size would, before work is enqueued for it. An untouched array takes no pages. */
export function checkHostRoom(byteLength: number): void {
  if (byteLength >= DOUBTFUL_BYTES) allocateHostBytes(byteLength);
}

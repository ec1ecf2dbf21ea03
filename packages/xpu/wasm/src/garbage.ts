// Only the garbage collector frees a WebAssembly memory, and V8 does not count a shared one as a reason to run.
// Closed engines could leave gigabytes lying.
import { requestGarbageCollection } from '@tsdnn/core';

/** Less than this is not worth a collection. */
const TOLERATED_BYTES = 32 * 2 ** 20;

let garbageBytes = 0;

export function reportGarbage(byteLength: number): void {
  garbageBytes += byteLength;
  if (garbageBytes < TOLERATED_BYTES) return;
  garbageBytes = 0;
  requestGarbageCollection();
}

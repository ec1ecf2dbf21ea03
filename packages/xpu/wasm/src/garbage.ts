// Only the garbage collector frees a WebAssembly memory, and V8 does not count a shared one as a reason to run.
// Closed engines could leave gigabytes lying. An ordinary buffer does count, and takes no pages while it is untouched.

/** Less than this is not worth a collection. */
const TOLERATED_BYTES = 32 * 2 ** 20;

/** Well above the 64 MiB at which V8 starts one. */
const BALLAST_BYTES = 256 * 2 ** 20;

const garbage: { byteLength: number; ballast?: WeakRef<ArrayBuffer> } = { byteLength: 0 };

export function reportGarbage(byteLength: number): void {
  garbage.byteLength += byteLength;
  if (garbage.byteLength < TOLERATED_BYTES) return;
  garbage.byteLength = 0;
  try {
    // A weak reference keeps it until a full collection, and no longer.
    garbage.ballast = new WeakRef(new ArrayBuffer(BALLAST_BYTES));
  } catch {
    // A runtime collects its garbage before it refuses, which serves as well.
  }
}

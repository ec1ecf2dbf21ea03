// Has the garbage collector run before forgotten storages fill a device. It sees only their small wrappers.

/** Each collection holds up the event loop, so they should be seldom. */
const TOLERATED_BYTES = 128 * 2 ** 20;

/** On a small device, no more than this part of its memory. */
const TOLERATED_PART = 1 / 8;

/** Well above the 64 MiB at which V8 starts a collection. */
const BALLAST_BYTES = 128 * 2 ** 20;

const latest: { ballast?: WeakRef<ArrayBuffer> } = {};

/** An ordinary buffer counts as a reason to collect, and takes no pages while it is untouched. */
export function requestGarbageCollection(): void {
  try {
    // A weak reference keeps it until a full collection, and no longer.
    latest.ballast = new WeakRef(new ArrayBuffer(BALLAST_BYTES));
  } catch {
    // A runtime collects its garbage before it refuses, which serves as well.
  }
}

/** Counts the bytes of an engine's storages. Whatever they have grown by since the last collection may be garbage. */
export class MemoryGauge {
  #bytes = 0;
  /** The fewest since the last request. */
  #fewestBytes = 0;
  readonly #toleratedBytes: number;

  constructor(
    deviceBytes: number,
    private readonly collect: () => void = requestGarbageCollection,
  ) {
    this.#toleratedBytes = Math.min(TOLERATED_BYTES, deviceBytes * TOLERATED_PART);
  }

  get bytes(): number {
    return this.#bytes;
  }

  add(byteLength: number): void {
    this.#bytes += byteLength;
    if (this.#bytes - this.#fewestBytes <= this.#toleratedBytes) return;
    this.#fewestBytes = this.#bytes;
    this.collect();
  }

  remove(byteLength: number): void {
    this.#bytes -= byteLength;
    this.#fewestBytes = Math.min(this.#fewestBytes, this.#bytes);
  }
}

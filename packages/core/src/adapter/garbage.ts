// Has the garbage collector run before forgotten storages fill a device. It sees only their small wrappers.

/** More garbage makes a collection's pause longer, and with this much it stays at a few milliseconds. */
const TOLERATED_BYTES = 40 * 2 ** 20;

/** The same until a storage has been forgotten. Most programs forget none, and a collection would slow their start. */
const TRUSTED_BYTES = 256 * 2 ** 20;

/** Or this part of the bytes in use, so that loading a large model does not take dozens of collections. */
const TOLERATED_GROWTH = 1 / 4;

/** But never more than this part of the device's memory. */
const TOLERATED_PART = 1 / 8;

/** Well above the 64 MiB at which V8 starts a collection. */
const BALLAST_BYTES = 128 * 2 ** 20;

/** An ordinary buffer counts as a reason to collect, and takes no pages while it is untouched. */
export function requestGarbageCollection(): void {
  let ballast: ArrayBuffer;
  try {
    ballast = new ArrayBuffer(BALLAST_BYTES);
  } catch {
    // A runtime collects its garbage before it refuses, which serves as well.
    return;
  }
  // It is sent nowhere at once. While it counted, each new buffer would do a millisecond of the collector's work.
  const { port1, port2 } = new MessageChannel();
  port1.postMessage(undefined, [ballast]);
  port2.close();
}

/** Counts the bytes of an engine's storages. Whatever is allocated and not disposed may be garbage. */
export class MemoryGauge {
  #bytes = 0;
  /** Since the last request. Disposing takes it below zero, so a loop that disposes large storages makes just one. */
  #undisposedBytes = 0;
  #toleratedBytes = TRUSTED_BYTES;

  constructor(
    private readonly deviceBytes: number,
    private readonly collect: () => void = requestGarbageCollection,
  ) {}

  get bytes(): number {
    return this.#bytes;
  }

  add(byteLength: number): void {
    const tolerated = Math.max(this.#toleratedBytes, this.#bytes * TOLERATED_GROWTH);
    this.#bytes += byteLength;
    this.#undisposedBytes += byteLength;
    if (this.#undisposedBytes <= Math.min(tolerated, this.deviceBytes * TOLERATED_PART)) return;
    this.#undisposedBytes = 0;
    this.collect();
  }

  remove(byteLength: number, wasForgotten: boolean): void {
    this.#bytes -= byteLength;
    if (wasForgotten) this.#toleratedBytes = TOLERATED_BYTES;
    else this.#undisposedBytes -= byteLength;
  }
}

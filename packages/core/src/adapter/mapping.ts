// A mapping. However it ends, its buffer is detached, so nothing reaches the memory through it afterwards.
import type { Engine } from '../contracts/engine.js';
import type { Mapping } from '../contracts/storage.js';
import type { Event } from '../contracts/stream.js';
import { DisposedError } from '../errors.js';
import type { HostAccess } from './backend.js';
import { Counted, type Owner } from './counted.js';
import { EngineResource } from './resources.js';

/** Whoever keeps only the buffer keeps the mapping and its storage from the garbage collector too. */
const mappings = new WeakMap<ArrayBuffer, Mapping>();

export class EngineMapping extends EngineResource<Counted<WeakRef<ArrayBuffer>>> implements Mapping {
  #writeBack: (() => Event) | undefined;
  #unmapped: Event | undefined;

  /** `hostAccess` is what made `buffer`, unless it is a copy. */
  constructor(
    engine: Engine,
    owner: Owner,
    readonly buffer: ArrayBuffer,
    hostAccess: HostAccess | undefined,
    writeBack: () => Event,
  ) {
    super(engine, owner, detachAtRelease(new WeakRef(buffer), hostAccess));
    this.#writeBack = writeBack;
    mappings.set(buffer, this);
  }

  unmap(): Event {
    this.dispose();
    if (!this.#unmapped) throw new DisposedError('storage');
    return this.#unmapped;
  }

  /** Ends the mapping of a storage that is going away. */
  abandon(): void {
    this.#writeBack = undefined;
    this.dispose();
  }

  override async [Symbol.asyncDispose](): Promise<void> {
    this.dispose();
    await this.#unmapped;
  }

  protected override release(): void {
    try {
      if (!this.engine.disposed) this.#unmapped = this.#writeBack?.();
    } finally {
      super.release();
    }
  }
}

function detachAtRelease(weakBuffer: WeakRef<ArrayBuffer>, hostAccess?: HostAccess): Counted<WeakRef<ArrayBuffer>> {
  return new Counted(weakBuffer, () => {
    const buffer = weakBuffer.deref();
    if (!buffer?.byteLength) return;
    if (hostAccess) hostAccess.detach(buffer);
    else structuredClone(buffer, { transfer: [buffer] });
  });
}

// --cold-cache: timed runs take turns among copies of some arguments, so that none finds them in a cache.
import { BaseResource, type Capabilities, Memory, type MemoryStorage } from '@tsdnn/core';

/** The copies add up to this many times the caches, which do not always drop their oldest lines. */
const CACHE_MULTIPLE = 2;
/** For a device that does not report its last cache. A large GPU's is about half of this. */
const ASSUMED_CACHE_BYTES = 2 ** 27;
/** Drivers are slow to make and to bind more buffers than this. */
const MOST_COPIES = 4096;

type Memories = Readonly<Record<string, Memory>>;

function cacheBytesOf(capabilities: Capabilities): number {
  if (capabilities.schedule !== 'vector' || !capabilities.level3Bytes) return ASSUMED_CACHE_BYTES;
  return capabilities.level3Bytes + capabilities.level2Bytes * capabilities.computeUnits;
}

export class ColdCopies extends BaseResource {
  private readonly sets: Memories[] = [];
  private readonly storages: MemoryStorage[] = [];
  private turn = 0;

  /** `cold` are those of `memories` to copy. Any others in the same storage, as in place, go with them. */
  constructor(memories: Memories, cold: readonly Memory[], capabilities: Capabilities) {
    super();
    const originals = [...new Set(cold.map(({ storage }) => storage))];
    const bytes = originals.reduce((sum, { byteLength }) => sum + byteLength, 0);
    const count =
      bytes === 0 ? 0 : Math.min(Math.floor((CACHE_MULTIPLE * cacheBytesOf(capabilities)) / bytes), MOST_COPIES);
    try {
      while (this.sets.length < count) this.sets.push(this.copy(memories, originals));
    } catch (error) {
      this.dispose();
      throw error;
    }
    this.sets.push(memories);
  }

  /** The runs after which the first set comes again. */
  get period(): number {
    return this.sets.length;
  }

  /** The arguments of the next run. */
  next(): Memories {
    return this.sets[this.turn++ % this.sets.length];
  }

  protected release(): void {
    for (const storage of this.storages) storage.dispose();
  }

  private copy(memories: Memories, originals: readonly MemoryStorage[]): Memories {
    const copies = originals.map((original) => {
      const { engine, byteLength } = original;
      const storage = engine.allocate(byteLength);
      this.storages.push(storage);
      engine.stream.copy({ storage }, { storage: original }, byteLength);
      return storage;
    });
    const moved = Object.entries(memories).map(([name, memory]) => {
      const copy = copies[originals.indexOf(memory.storage)];
      return [name, copy ? Memory.borrow(copy, memory.descriptor) : memory];
    });
    return Object.fromEntries(moved);
  }
}

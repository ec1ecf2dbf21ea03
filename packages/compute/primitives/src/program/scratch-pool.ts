// Scratch arenas, shared by all of an engine's programs. Runs that may overlap get different ones.
import type { Engine, Event, MemoryStorage, Stream } from '@tsdnn/core';

interface Arena {
  storage: MemoryStorage;
  /** The last run that used it. */
  stream: WeakRef<Stream>;
  event: Event<unknown> | undefined;
}

const pools = new WeakMap<Engine, ScratchPool>();

export class ScratchPool {
  private arenas: Arena[] = [];
  private users = 0;

  private constructor(private readonly engine: Engine) {}

  /** The pool holds its arenas until every user has called `leave`. */
  static join(engine: Engine): ScratchPool {
    const pool = pools.get(engine) ?? new ScratchPool(engine);
    pools.set(engine, pool);
    pool.users++;
    return pool;
  }

  leave(): void {
    if (--this.users > 0) return;
    for (const { storage } of this.arenas) storage.dispose();
    this.arenas = [];
  }

  /** Lends an arena to the commands that `enqueue` puts on `stream`, until the event that it returns has ended. */
  lend<Last extends Event<unknown>>(stream: Stream, byteLength: number, enqueue: (arena: MemoryStorage) => Last): Last {
    // A stream runs in order, so its next run can share with its last.
    let arena =
      this.arenas.find((candidate) => candidate.stream.deref() === stream) ??
      this.arenas.find(({ event }) => event?.ended ?? true);
    if (!arena) {
      arena = { storage: this.engine.allocate(byteLength), stream: new WeakRef(stream), event: undefined };
      this.arenas.push(arena);
    } else if (arena.storage.byteLength < byteLength) {
      const larger = this.engine.allocate(byteLength);
      arena.storage.dispose();
      arena.storage = larger;
    }
    if (arena.stream.deref() !== stream) arena.stream = new WeakRef(stream);
    const event = enqueue(arena.storage);
    arena.event = event;
    return event;
  }
}

// Scratch arenas, shared by all of an engine's programs. Runs that may overlap get different ones.
import type { Engine, Event, MemoryStorage, Stream } from '@tsdnn/core';

const pools = new WeakMap<Engine, ScratchPool>();

export class Scratch {
  readonly arenas: MemoryStorage[] = [];
  /** That of the last run that was left in flight. It is weak so that a forgotten stream can be freed. */
  private stream: WeakRef<Stream> | undefined;
  /** The runs that may still use it. The last does not tell for all, since a run that fails ends at once. */
  private readonly runs: Event<unknown>[] = [];

  /** Counts the runs, and the changes of its arenas. */
  version = 0;
  /** The version at which its first word was last read as zero. */
  clearVersion = -1;

  /** The next run of an in-order stream can share with its last. */
  isFreeFor(stream: Stream): boolean {
    const { runs } = this;
    if (runs.length === 0) return true;
    return (stream.order === 'in-order' && this.stream?.deref() === stream) || runs.every((run) => run.ended);
  }

  /** It is in use until `event` of `stream` has ended. */
  lendUntil(stream: Stream, event: Event<unknown>): void {
    const { runs } = this;
    this.version++;
    while (runs.length > 0 && runs[0].ended) runs.shift();
    if (event.ended) return;
    if (this.stream?.deref() !== stream) this.stream = new WeakRef(stream);
    runs.push(event);
  }
}

export class ScratchPool {
  private scratches: Scratch[] = [];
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
    for (const { arenas } of this.scratches) for (const arena of arenas) arena.dispose();
    this.scratches = [];
  }

  /** One that is free for the next commands of `stream`. It may have more and larger arenas than were asked for. */
  find(stream: Stream, byteLengths: readonly number[]): Scratch {
    let scratch = this.scratches.find((candidate) => candidate.isFreeFor(stream));
    if (!scratch) {
      scratch = new Scratch();
      this.scratches.push(scratch);
    }
    const { arenas } = scratch;
    for (let at = 0; at < byteLengths.length; at++) {
      if (at < arenas.length && arenas[at].byteLength >= byteLengths[at]) continue;
      const larger = this.engine.allocate(byteLengths[at]);
      arenas[at]?.dispose();
      arenas[at] = larger;
      scratch.version++;
    }
    return scratch;
  }
}

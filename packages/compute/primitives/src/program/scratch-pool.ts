// Scratch arenas, shared by all of an engine's programs. Runs that may overlap get different ones.
import type { Engine, Event, MemoryStorage, Stream } from '@tsdnn/core';

interface Scratch {
  readonly arenas: MemoryStorage[];
  /** Of the last run that used it. */
  stream: WeakRef<Stream>;
  /** The runs that may still use it. The last does not tell for all, since a run that fails ends at once. */
  readonly runs: Event<unknown>[];
}

const pools = new WeakMap<Engine, ScratchPool>();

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

  /**
   * Lends arenas to the commands that `enqueue` puts on `stream`, until the event that it returns has ended. There
   * may be more than were asked for.
   */
  lend<Last extends Event<unknown>>(
    stream: Stream,
    byteLengths: readonly number[],
    enqueue: (arenas: readonly MemoryStorage[]) => Last,
  ): Last {
    // The next run of an in-order stream can share with its last.
    let scratch =
      this.scratches.find((candidate) => candidate.stream.deref() === stream && stream.order === 'in-order') ??
      this.scratches.find(({ runs }) => runs.every((run) => run.ended));
    if (!scratch) {
      scratch = { arenas: [], stream: new WeakRef(stream), runs: [] };
      this.scratches.push(scratch);
    }
    const { arenas } = scratch;
    for (let at = 0; at < byteLengths.length; at++) {
      if (at < arenas.length && arenas[at].byteLength >= byteLengths[at]) continue;
      const larger = this.engine.allocate(byteLengths[at]);
      arenas[at]?.dispose();
      arenas[at] = larger;
    }
    if (scratch.stream.deref() !== stream) scratch.stream = new WeakRef(stream);
    const event = enqueue(arenas);
    while (scratch.runs[0]?.ended) scratch.runs.shift();
    scratch.runs.push(event);
    return event;
  }
}

// Local memory of a kernel with cooperative operations. It finds races by what each thread knows to have ended.
import type { LocalBuffer, Value } from '../../ir/kernel-function.js';
import { ELEMENT_BYTES } from '../../ir/operations.js';
import { CheckedBuffer } from '../checked-buffer.js';
import type { Group } from '../group.js';
import type { Ordering } from './ordering.js';

/** Who makes an access, and when. `thread` is the one that starts it. */
export interface Actor {
  readonly thread: number;
  readonly agent: number;
  readonly stamp: number;
  /** Whether it is a box or an asynchronous product. */
  readonly needsPublished?: boolean;
  /** Whether it may read what was never written, and finds poison there. */
  readonly takesAnything?: boolean;
}

/** A list of accesses, latest first. */
interface Trace {
  readonly agent: number;
  readonly stamp: number;
  readonly earlier: Trace | undefined;
}

export class OrderedBuffer extends CheckedBuffer {
  /** For each element: its last writes, of which there are several only if they stored the same bits. */
  private readonly writes: (Trace | undefined)[];
  /** The reads since then. */
  private readonly reads: (Trace | undefined)[];

  constructor(
    group: Group,
    buffer: LocalBuffer,
    private readonly ordering: Ordering,
  ) {
    super(
      group,
      buffer,
      { storage: new ArrayBuffer(buffer.length * ELEMENT_BYTES[buffer.element]), offset: 0 },
      undefined,
    );
    this.writes = new Array(buffer.length);
    this.reads = new Array(buffer.length);
  }

  override startGroup(): void {
    super.startGroup();
    this.writes.fill(undefined);
    this.reads.fill(undefined);
  }

  protected override watchRead(access: Value, thread: number, position: number, actor = this.actorOf(thread)): void {
    this.checkEnded(access, actor, position, this.writes[position], 'write');
    for (let write = this.writes[position]; write && actor.needsPublished; write = write.earlier) {
      if (this.ordering.knowsPublished(thread, write.agent, write.stamp)) continue;
      this.fail(
        'race',
        access,
        thread,
        position,
        `was written by ${this.ordering.describe(write.agent)}, and not published`,
      );
    }
    const latest = this.reads[position];
    const earlier = latest?.agent === actor.agent ? latest.earlier : latest;
    this.reads[position] = { agent: actor.agent, stamp: actor.stamp, earlier };
  }

  protected override watchWrite(
    access: Value,
    thread: number,
    position: number,
    changes: boolean,
    actor = this.actorOf(thread),
  ): void {
    this.checkEnded(access, actor, position, this.reads[position], 'read');
    if (changes) this.checkEnded(access, actor, position, this.writes[position], 'write');
    const latest = this.writes[position];
    const stays = !changes && latest && !this.ordering.knows(thread, latest.agent, latest.stamp);
    this.writes[position] = { agent: actor.agent, stamp: actor.stamp, earlier: stays ? latest : undefined };
    this.reads[position] = undefined;
  }

  private actorOf(thread: number): Actor {
    return { thread, agent: thread, stamp: this.ordering.stampOf(thread) };
  }

  private checkEnded(
    access: Value,
    { thread }: Actor,
    position: number,
    latest: Trace | undefined,
    kind: string,
  ): void {
    for (let trace = latest; trace; trace = trace.earlier) {
      if (this.ordering.knows(thread, trace.agent, trace.stamp)) continue;
      this.fail(
        'race',
        access,
        thread,
        position,
        `is in a race with a ${kind} by ${this.ordering.describe(trace.agent)}`,
      );
    }
  }
}

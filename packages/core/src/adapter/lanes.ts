// The in-order queues behind one stream. An out-of-order stream spreads its commands over several.
import type { Dependencies } from '../contracts/stream.js';
import { Counted } from './counted.js';
import { CommandEvent } from './event.js';
import type { OpenBackend } from './open-backend.js';
import { Queue } from './queue.js';

/** Enough for an upload, a download and two kernels at once. Each queue can cost a driver a thread. */
const MAX_LANES = 4;

export class Lanes extends Counted<Queue[]> {
  readonly first: Queue;
  readonly #limit: number;
  #turn = 0;

  constructor(
    readonly open: OpenBackend,
    firstHandle: unknown,
    readonly isInOrder: boolean,
  ) {
    super([new Queue(open, firstHandle)], (queues) => {
      for (const queue of queues) queue.retire();
    });
    this.first = this.value[0];
    this.#limit = isInOrder || !open.backend.follow ? 1 : MAX_LANES;
  }

  /** A chain stays on its queue, where order is free. Other work goes where it need not wait. */
  choose(dependencies: Dependencies): Queue {
    if (this.#limit === 1) return this.first;
    const queues = this.value;
    for (const event of dependencies) {
      if (event instanceof CommandEvent && queues.includes(event.queue) && event.queue.endsWith(event.completion)) {
        return event.queue;
      }
    }
    const idle = queues.find((queue) => queue.isIdle);
    if (idle) return idle;
    if (queues.length === this.#limit) return queues[this.#turn++ % queues.length];
    const added = new Queue(this.open, this.open.backend.createQueue());
    queues.push(added);
    return added;
  }

  /** Waits for the commands so far. */
  async drain(): Promise<void> {
    for (const outcome of await Promise.allSettled(this.value.map((queue) => queue.drain()))) {
      if (outcome.status === 'rejected') throw outcome.reason;
    }
  }
}

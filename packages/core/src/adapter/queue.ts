// One of a backend's queues. It outlives its stream until its last command has ended.
import type { Backend, Command, Completion } from './backend.js';
import type { OpenBackend } from './open-backend.js';

/** A command for `submit`, or a call of one of the backend's other methods that submit one. */
export type Work = Command | { readonly kind: 'call'; start(queue: unknown): Completion | undefined };

export class Queue {
  readonly backend: Backend;
  /** The last command, unless it ended at once. */
  #last: Completion | undefined;
  /** Once the handle is freed: how its last command ended, which then answers for all. */
  #outcome: Promise<void> | undefined;
  #lastError: unknown;

  /** It takes over `handle`, and keeps the backend open until that is freed. */
  constructor(
    private readonly open: OpenBackend,
    readonly handle: unknown,
  ) {
    this.backend = open.backend;
    open.share.retain();
  }

  get isIdle(): boolean {
    return this.hasEnded(this.#last);
  }

  submit(work: Work): Completion | undefined {
    this.#last = work.kind === 'call' ? work.start(this.handle) : this.backend.submit(this.handle, work);
    return this.#last;
  }

  follow(leader: Queue): void {
    if (leader !== this) this.backend.follow?.(this.handle, leader.handle);
  }

  endsWith(completion: Completion | undefined): boolean {
    return completion === this.#last;
  }

  hasEnded(completion: Completion | undefined): boolean {
    return completion === undefined || this.#outcome !== undefined || completion.hasEnded();
  }

  /** Of a command that has ended. */
  errorOf(completion: Completion | undefined): unknown {
    return completion && (this.#outcome ? this.#lastError : completion.error?.());
  }

  wait(completion: Completion | undefined): Promise<void> {
    return completion === undefined ? Promise.resolve() : (this.#outcome ?? completion.wait());
  }

  /** Waits for the commands so far. */
  drain(): Promise<void> {
    return this.wait(this.#last);
  }

  /** Frees the handle when its commands have ended. */
  retire(): void {
    const idle = this.isIdle;
    const outcome = this.drain();
    const free = (): void => {
      if (this.#outcome) return;
      this.#lastError = this.errorOf(this.#last);
      this.#outcome = outcome;
      this.backend.free?.(this.handle);
      this.open.share.release();
    };
    outcome.then(free, free);
    // Without a turn of the event loop, so that a loop that opens and disposes engines holds one at a time.
    if (idle) free();
  }
}

// One of a backend's queues. It outlives its stream until its last command has ended.
import type { Backend, Command, Completion } from './backend.js';
import { Counted, type Share } from './counted.js';

export class Queue implements Share {
  readonly #handle: unknown;
  readonly #users: Counted<undefined>;
  /** The last command, unless it ended at once. */
  #last: Completion | undefined;
  /** Once the handle is freed: how its last command ended, which then answers for all. */
  #outcome: Promise<void> | undefined;

  /** It keeps a share of `device` until the handle is freed. */
  constructor(
    readonly backend: Backend,
    private readonly device: Share,
  ) {
    this.#handle = backend.createQueue();
    this.#users = new Counted(undefined, () => this.#retire());
    device.retain();
  }

  retain(): void {
    this.#users.retain();
  }

  release(): void {
    this.#users.release();
  }

  submit(command: Command): Completion | undefined {
    this.#last = this.backend.submit(this.#handle, command);
    return this.#last;
  }

  follow(leader: Queue): void {
    if (leader !== this) this.backend.follow?.(this.#handle, leader.#handle);
  }

  hasEnded(completion: Completion | undefined): boolean {
    return completion === undefined || this.#outcome !== undefined || completion.hasEnded();
  }

  wait(completion: Completion | undefined): Promise<void> {
    return completion === undefined ? Promise.resolve() : (this.#outcome ?? completion.wait());
  }

  /** Waits for the commands so far. */
  drain(): Promise<void> {
    return this.wait(this.#last);
  }

  #retire(): void {
    const idle = this.hasEnded(this.#last);
    const outcome = this.drain();
    const free = (): void => {
      if (this.#outcome) return;
      this.#outcome = outcome;
      this.backend.free?.(this.#handle);
      this.device.release();
    };
    outcome.then(free, free);
    // Without a turn of the event loop, so that a loop that opens and disposes engines holds one at a time.
    if (idle) free();
  }
}

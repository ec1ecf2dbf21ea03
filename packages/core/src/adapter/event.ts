// Events: thenables that ask the backend for nothing until somebody asks them.
import type { Event } from '../contracts/stream.js';
import type { Completion } from './backend.js';
import type { Queue } from './queue.js';

/** An error, shared by the command that raised it and those that waited for it. */
export class Failure {
  /** Whether somebody has awaited one of those commands, so that `finish` need not report it. */
  seen = false;

  constructor(readonly error: unknown) {}
}

export class CommandEvent<Result> implements Event<Result> {
  /** While the command is held back on the host: resolves when it has been submitted or has failed. */
  held: Promise<void> | undefined;
  #failure: Failure | undefined;
  #promise: Promise<Result> | undefined;

  /** `queue` is one of the stream's, until the command is submitted to the one that runs it. */
  constructor(
    public queue: Queue,
    private readonly result: Result,
    /** Unset if the command ended as it was submitted. */
    public completion?: Completion,
  ) {}

  /** Set if the command never reached the device. */
  get failure(): Failure | undefined {
    return this.#failure;
  }

  get ended(): boolean {
    return this.held === undefined && this.queue.hasEnded(this.completion);
  }

  fail(failure: Failure): void {
    this.#failure = failure;
    if (this.#promise) failure.seen = true;
  }

  then<Fulfilled = Result, Rejected = never>(
    onFulfilled?: ((result: Result) => Fulfilled | PromiseLike<Fulfilled>) | null,
    onRejected?: ((error: unknown) => Rejected | PromiseLike<Rejected>) | null,
  ): Promise<Fulfilled | Rejected> {
    if (this.#failure) this.#failure.seen = true;
    this.#promise ??= this.#settle();
    return this.#promise.then(onFulfilled, onRejected);
  }

  /** Waits for the command, without counting as somebody who has seen its error. */
  async outcome(): Promise<Failure | undefined> {
    if (this.held) await this.held;
    return this.#failure ?? this.queue.wait(this.completion).then(noFailure, toFailure);
  }

  async #settle(): Promise<Result> {
    if (this.held) await this.held;
    if (this.#failure) throw this.#failure.error;
    if (this.completion) await this.queue.wait(this.completion);
    return this.result;
  }
}

function noFailure(): undefined {
  return undefined;
}

function toFailure(error: unknown): Failure {
  return new Failure(error);
}

/**
 * What a command of `queue` must wait for on the host because of `dependency`, if anything.
 * The promise rejects with a Failure.
 */
export function hostWait(dependency: PromiseLike<unknown>, queue: Queue): Promise<void> | undefined {
  if (!(dependency instanceof CommandEvent)) {
    return Promise.resolve(dependency).then(noFailure, toFailure).then(rejectWith);
  }
  if (dependency.queue.backend === queue.backend) return dependency.held?.then(() => rejectWith(dependency.failure));
  return dependency.held || dependency.completion ? dependency.outcome().then(rejectWith) : undefined;
}

function rejectWith(failure: Failure | undefined): void {
  if (failure) throw failure;
}

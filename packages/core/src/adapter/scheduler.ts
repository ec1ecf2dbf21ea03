// Keeps a stream's order. A command goes straight to the backend unless it, or one before it, waits on the host.
import { checkArrayLength, describeValue } from '../checks.js';
import type { Dependencies, Event } from '../contracts/stream.js';
import { InvalidArgumentError } from '../errors.js';
import type { Command } from './backend.js';
import type { Share } from './counted.js';
import { CommandEvent, Failure, hostWait } from './event.js';
import type { Queue } from './queue.js';

/** `finish` reports the first that is still unseen. The limit bounds a stream that keeps failing unobserved. */
const MAX_UNSEEN_FAILURES = 64;

const NO_DEPENDENCIES: Dependencies = [];

export class Scheduler {
  /** Resolves when the last held command has been submitted. It never rejects. */
  #backlog: Promise<void> | undefined;
  /** Those of the commands since the last `finish`. */
  #failures = new Set<Failure>();

  constructor(private readonly queue: Queue) {}

  /** `operands` gives the shares that keep the command's handles alive, should it be held back. */
  enqueue<Result>(
    command: Command,
    operands: () => Share[],
    waitFor: Dependencies | undefined,
    result: Result,
  ): Event<Result> {
    const dependencies = waitFor === undefined ? NO_DEPENDENCIES : checkDependencies(waitFor);
    const event = new CommandEvent(this.queue, result);
    const waits: Promise<void>[] = [];
    for (const dependency of dependencies) {
      const wait = hostWait(dependency, this.queue);
      if (wait) waits.push(wait);
    }
    if (this.#backlog || waits.length > 0) this.#hold(event, command, operands(), dependencies, waits);
    else report(event, this.#submit(event, command, dependencies), this.#failures);
    return event;
  }

  async finish(): Promise<void> {
    const failures = this.#failures;
    this.#failures = new Set();
    if (this.#backlog) await this.#backlog;
    await this.queue.drain();
    for (const failure of failures) if (!failure.seen) throw failure.error;
  }

  #hold(
    event: CommandEvent<unknown>,
    given: Command,
    operands: Share[],
    dependencies: Dependencies,
    waits: Promise<void>[],
  ): void {
    const command = given.kind === 'write' ? { ...given, bytes: given.bytes.slice() } : given;
    const failures = this.#failures;
    const shares = [...operands, this.queue];
    for (const share of shares) share.retain();
    const waited = Promise.all(waits).then(
      () => undefined,
      (failure: Failure) => failure,
    );
    const held = Promise.all([waited, this.#backlog]).then(([failure]) => {
      report(event, failure ?? this.#submit(event, command, dependencies), failures);
      event.held = undefined;
      if (this.#backlog === held) this.#backlog = undefined;
      for (const share of shares) share.release();
    });
    event.held = held;
    this.#backlog = held;
  }

  /** All that the host must wait for has happened by now. */
  #submit(event: CommandEvent<unknown>, command: Command, dependencies: Dependencies): Failure | undefined {
    try {
      for (const dependency of dependencies) {
        if (!(dependency instanceof CommandEvent)) continue;
        if (dependency.failure) return dependency.failure;
        if (dependency.queue.backend === this.queue.backend && !dependency.ended) this.queue.follow(dependency.queue);
      }
      event.completion = this.queue.submit(command);
      return undefined;
    } catch (error) {
      return new Failure(error);
    }
  }
}

function report(event: CommandEvent<unknown>, failure: Failure | undefined, failures: Set<Failure>): void {
  if (!failure) return;
  event.fail(failure);
  for (const earlier of failures) if (earlier.seen) failures.delete(earlier);
  if (failures.size < MAX_UNSEEN_FAILURES) failures.add(failure);
}

/** Returns a copy, since the caller may change the list while the command is held back. */
function checkDependencies(waitFor: Dependencies): Dependencies {
  return Array.from(checkArrayLength('waitFor', waitFor), (dependency, index) => {
    if (typeof dependency?.then === 'function') return dependency;
    throw new InvalidArgumentError(
      `waitFor[${index}]`,
      `expected an event or a promise, got ${describeValue(dependency)}`,
    );
  });
}

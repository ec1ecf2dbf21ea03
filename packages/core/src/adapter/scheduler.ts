// Keeps a stream's order. A command goes straight to the backend unless it, or one before it, waits on the host.
import { checkArrayLength, describeValue } from '../checks.js';
import type { Dependencies } from '../contracts/stream.js';
import { InvalidArgumentError } from '../errors.js';
import type { Share } from './counted.js';
import { CommandEvent, Failure, hostWait } from './event.js';
import type { Lanes } from './lanes.js';
import type { Work } from './queue.js';

/** `finish` reports the first that is still unseen. The limit bounds a stream that keeps failing unobserved. */
const MAX_UNSEEN_FAILURES = 64;

const NO_DEPENDENCIES: Dependencies = [];

export interface Request<Result> {
  readonly work: Work;
  /** These two keep the command's handles alive, should it be held back. */
  readonly bindings: readonly { readonly share: Share }[];
  readonly plan: Share | undefined;
  readonly dependencies: Dependencies;
  readonly result: Result;
}

/** Runs a command to its end, in place of the scheduler, when the stream's earlier ones have ended. */
type RunAlone = (work: Work) => Promise<void>;

export class Scheduler {
  /** Resolves when the last command that holds back later ones has been submitted. It never rejects. */
  #backlog: Promise<void> | undefined;
  /** The same for each command that is held back. */
  readonly #held = new Set<Promise<void>>();
  /** Those of the commands since the last `finish`. */
  #failures = new Set<Failure>();

  constructor(private readonly lanes: Lanes) {}

  /** Whether nothing on the host holds later commands back. */
  get isClear(): boolean {
    return this.#backlog === undefined;
  }

  /** The short way, for a command without dependencies while `isClear`. */
  submit<Result>(work: Work, result: Result): CommandEvent<Result> {
    try {
      const queue = this.lanes.choose(NO_DEPENDENCIES);
      return new CommandEvent(queue, result, queue.submit(work));
    } catch (error) {
      const event = new CommandEvent(this.lanes.first, result);
      report(event, new Failure(error), this.#failures);
      return event;
    }
  }

  enqueue<Result>(request: Request<Result>, runAlone?: RunAlone): CommandEvent<Result> {
    const event = new CommandEvent(this.lanes.first, request.result);
    const waits: Promise<void>[] = [];
    for (const dependency of request.dependencies) {
      const wait = hostWait(dependency, this.lanes.first);
      if (wait) waits.push(wait);
    }
    if (this.#backlog || waits.length > 0 || runAlone) this.#hold(event, request, waits, runAlone);
    else report(event, this.#submit(event, request.work, request.dependencies), this.#failures);
    return event;
  }

  async finish(): Promise<void> {
    const failures = this.#failures;
    this.#failures = new Set();
    if (this.#held.size > 0) await Promise.all(this.#held);
    await this.lanes.drain();
    for (const failure of failures) if (!failure.seen) throw failure.error;
  }

  #hold(event: CommandEvent<unknown>, request: Request<unknown>, waits: Promise<void>[], runAlone?: RunAlone): void {
    const { work: given, bindings, plan, dependencies } = request;
    const work = given.kind === 'write' ? { ...given, bytes: given.bytes.slice() } : given;
    const failures = this.#failures;
    const shares = [...bindings.map(({ share }) => share), ...(plan ? [plan] : []), this.lanes];
    for (const share of shares) share.retain();
    const waited = Promise.all(waits).then(
      () => undefined,
      (failure: Failure) => failure,
    );
    const conclude = (failure: Failure | undefined): void => {
      report(event, failure, failures);
      event.held = undefined;
      this.#held.delete(held);
      if (this.#backlog === held) this.#backlog = undefined;
      for (const share of shares) share.release();
    };
    const held: Promise<void> = Promise.all([waited, this.#backlog]).then(([failure]) =>
      runAlone && !failure
        ? this.#runAlone(() => runAlone(work), dependencies).then(conclude)
        : conclude(failure ?? this.#submit(event, work, dependencies)),
    );
    event.held = held;
    this.#held.add(held);
    if (this.lanes.isInOrder || runAlone) this.#backlog = held;
  }

  /** All that the host must wait for has happened by now. */
  #submit(event: CommandEvent<unknown>, work: Work, dependencies: Dependencies): Failure | undefined {
    try {
      const queue = this.lanes.choose(dependencies);
      for (const dependency of dependencies) {
        if (!(dependency instanceof CommandEvent)) continue;
        if (dependency.failure) return dependency.failure;
        if (dependency.queue === queue || dependency.queue.backend !== queue.backend) continue;
        if (dependency.ended) {
          const error = dependency.queue.errorOf(dependency.completion);
          if (error) throw error;
        } else queue.follow(dependency.queue);
      }
      event.queue = queue;
      event.completion = queue.submit(work);
      return undefined;
    } catch (error) {
      return new Failure(error);
    }
  }

  async #runAlone(run: () => Promise<void>, dependencies: Dependencies): Promise<Failure | undefined> {
    try {
      for (const dependency of dependencies) {
        const failure = dependency instanceof CommandEvent && (await dependency.outcome());
        if (failure) return failure;
      }
      await this.lanes.drain();
      await run();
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
export function checkDependencies(waitFor: Dependencies | undefined): Dependencies {
  return waitFor === undefined ? NO_DEPENDENCIES : copyDependencies(waitFor);
}

function copyDependencies(waitFor: Dependencies): Dependencies {
  return Array.from(checkArrayLength('waitFor', waitFor), (dependency, index) => {
    if (typeof dependency?.then === 'function') return dependency;
    throw new InvalidArgumentError(
      `waitFor[${index}]`,
      `expected an event or a promise, got ${describeValue(dependency)}`,
    );
  });
}

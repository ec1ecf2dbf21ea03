// The end of work on the host, as an event. Like any other, it raises no unhandled rejection.
import type { Event } from '@tsdnn/core';

export class HostEvent implements Event {
  #ended = false;
  #wasAwaited = false;
  #failure: { readonly error: unknown } | undefined;
  /** It never rejects, and waiting for it does not count as having seen the error. */
  readonly settled: Promise<void>;

  constructor(work: Promise<unknown>) {
    const end = (): void => {
      this.#ended = true;
    };
    this.settled = work.then(end, (error) => {
      this.#failure = { error };
      end();
    });
  }

  get ended(): boolean {
    return this.#ended;
  }

  /** Set if the work has failed, and nobody has awaited it. */
  get unseenFailure(): { readonly error: unknown } | undefined {
    return this.#wasAwaited ? undefined : this.#failure;
  }

  then<Fulfilled = void, Rejected = never>(
    onFulfilled?: ((result: undefined) => Fulfilled | PromiseLike<Fulfilled>) | null,
    onRejected?: ((error: unknown) => Rejected | PromiseLike<Rejected>) | null,
  ): Promise<Fulfilled | Rejected> {
    this.#wasAwaited = true;
    return this.settled
      .then(() => this.#failure && Promise.reject(this.#failure.error))
      .then<Fulfilled, Rejected>(onFulfilled, onRejected);
  }
}

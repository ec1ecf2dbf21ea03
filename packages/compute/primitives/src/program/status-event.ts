// The end of a run whose kernels may report a bad index.
import { type Event, InvalidArgumentError } from '@tsdnn/core';

export class StatusEvent implements Event {
  /** `status` reads the word in which a launch leaves its number, counted from 1. */
  constructor(
    private readonly status: Event<ArrayBuffer>,
    private readonly launches: readonly { readonly label: string }[],
    private readonly onClear: () => void,
  ) {}

  get ended(): boolean {
    return this.status.ended;
  }

  then<Fulfilled = void, Rejected = never>(
    onFulfilled?: (() => Fulfilled | PromiseLike<Fulfilled>) | null,
    onRejected?: ((reason: unknown) => Rejected | PromiseLike<Rejected>) | null,
  ): PromiseLike<Fulfilled | Rejected> {
    return this.status.then((bytes) => this.check(bytes)).then(onFulfilled, onRejected);
  }

  private check(bytes: ArrayBuffer): void {
    const [fault] = new Int32Array(bytes);
    if (fault !== 0)
      throw new InvalidArgumentError(this.launches[fault - 1].label, 'an index in the data is outside its tensor');
    this.onClear();
  }
}

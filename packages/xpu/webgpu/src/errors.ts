// WebGPU reports errors late, and only to those who ask. This asks, and gives them tsdnn's types.
import { DeviceError, OutOfMemoryError, type TsdnnError } from '@tsdnn/core';

const FILTERS: readonly GPUErrorFilter[] = ['validation', 'out-of-memory'];

/** How long to wait for the reason of a loss, which may come after the failure that it caused. */
const LOSS_REPORT_MILLISECONDS = 50;

export class DeviceErrors {
  /** The first error. Work that followed it may have used what it left undone, so the engine is lost. */
  first: TsdnnError | undefined;
  #unanswered: Promise<unknown>[] = [];
  #isWatching = false;

  /** The owner of a device that `isBorrowed` uses it too, and their errors are not ours. */
  constructor(
    private readonly device: GPUDevice,
    private readonly isBorrowed: boolean,
  ) {}

  /** Closing a scope costs a native promise, so those of the engine's own device stay open until `collect`. */
  watch<Result>(action: () => Result): Result {
    if (!this.#isWatching) for (const filter of FILTERS) this.device.pushErrorScope(filter);
    this.#isWatching = true;
    try {
      return action();
    } finally {
      if (this.isBorrowed) this.#closeScopes();
    }
  }

  /** Resolves when `first` accounts for all that was watched so far. */
  collect(): Promise<unknown> {
    this.#closeScopes();
    return Promise.all(this.#unanswered.splice(0));
  }

  /** Notes that a call which should not fail did. */
  async noteFailure(cause: unknown): Promise<void> {
    if (this.first) return;
    const timeout = new Promise<void>((resolve) => setTimeout(resolve, LOSS_REPORT_MILLISECONDS));
    const loss = await Promise.race([this.device.lost, timeout]);
    const problem = loss ? `was lost (${loss.reason}: ${loss.message.trim()})` : `failed (${cause})`;
    this.first ??= new DeviceError(`the WebGPU device ${problem}; open a new engine`, { cause });
  }

  #closeScopes(): void {
    if (!this.#isWatching) return;
    this.#isWatching = false;
    for (const filter of FILTERS.toReversed()) {
      const note = (error: GPUError | null): void => {
        if (error) this.first ??= describe(filter, error.message);
      };
      // A scope fails only with its device, which the next submission finds out.
      this.#unanswered.push(this.device.popErrorScope().then(note, () => undefined));
    }
  }
}

function describe(filter: GPUErrorFilter, message: string): TsdnnError {
  const advice = `open a new engine. ${message.trim()}`;
  if (filter === 'out-of-memory') return new OutOfMemoryError(`the WebGPU device ran out of memory; ${advice}`);
  return new DeviceError(`WebGPU refused a command; ${advice}`);
}

// What everything that holds memory, threads or driver objects has in common.

// Some browsers lack these symbols, without which the compiled form of `using` throws.
for (const name of ['dispose', 'asyncDispose']) {
  if (!(name in Symbol))
    Object.defineProperty(Symbol, name, { value: Symbol.for(`Symbol.${name}`), configurable: true });
}

/**
 * Disposing twice is harmless, and so is disposing while work is in flight: the work keeps what it uses until it
 * ends. A finaliser frees what is never disposed. Both `using` and `await using` apply.
 */
export interface Resource extends Disposable, AsyncDisposable {
  readonly disposed: boolean;
  dispose(): void;
}

export abstract class BaseResource implements Resource {
  /** Whether its own `dispose()` was called. Subclasses read this, since a getter through `super` is slow. */
  protected wasDisposed = false;

  get disposed(): boolean {
    return this.wasDisposed;
  }

  dispose(): void {
    if (this.wasDisposed) return;
    this.wasDisposed = true;
    this.release();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.dispose();
  }

  /** Called once, by the first `dispose()`. */
  protected abstract release(): void;
}

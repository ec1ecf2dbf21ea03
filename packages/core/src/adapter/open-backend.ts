// Counts a backend's handles, and closes it after the last. It is apart from the engine so as not to pin it.
import { UnimplementedError } from '../errors.js';
import type { Backend } from './backend.js';
import { Counted, type Share } from './counted.js';

export class OpenBackend {
  readonly closed: Promise<void>;
  readonly share: Share;

  constructor(readonly backend: Backend) {
    let markClosed: () => void;
    this.closed = new Promise((resolve) => {
      markClosed = resolve;
    });
    this.share = new Counted(backend, () => {
      backend.close?.();
      markClosed();
    });
  }

  count(handle: unknown, parts: Iterable<Share> = []): Counted {
    return new Counted(handle, () => this.backend.free?.(handle), [...parts, this.share]);
  }
}

/** One of a backend's optional parts, for a call that cannot do without it. */
export function interopOf<Part extends 'memoryInterop' | 'queueInterop'>(
  backend: Backend,
  part: Part,
): NonNullable<Backend[Part]> {
  const interop = backend[part];
  if (interop) return interop;
  const shared = part === 'memoryInterop' ? 'memory' : 'queues or events';
  throw new UnimplementedError(`the ${backend.name} engine shares no ${shared} with native code`);
}

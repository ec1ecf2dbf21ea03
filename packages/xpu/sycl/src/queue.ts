// Queues, which take command groups. They are out of order unless asked otherwise, as in SYCL.
import {
  BaseResource,
  checkFlag,
  checkOptions,
  type Dependencies,
  DisposedError,
  describeValue,
  type Event,
  InvalidArgumentError,
  type Stream,
} from '@tsdnn/core';
import { type Context, checkContext } from './context.js';
import { Handler } from './handler.js';
import { HostEvent } from './host-event.js';

export interface QueueOptions {
  /** Default: false, unless `native` is given. */
  readonly inOrder?: boolean;
  /** Native code's in-order queue, list or stream, in the same context. It must outlive this queue's work. */
  readonly native?: bigint;
}

export class Queue extends BaseResource {
  /** For primitives on unified shared memory, for profiling, and for native events. */
  readonly stream: Stream;
  /** What the stream's own `finish` does not cover: commands that end on the host, until they have ended well. */
  readonly #onHost = new Set<HostEvent>();

  constructor(
    readonly context: Context,
    options: QueueOptions = {},
  ) {
    super();
    checkOptions('options', options, ['inOrder', 'native']);
    const { native, inOrder = native !== undefined } = options;
    const order = checkFlag('options.inOrder', inOrder) ? 'in-order' : 'out-of-order';
    this.stream = checkContext(context).engine.createStream({ order, native });
  }

  override get disposed(): boolean {
    return this.stream.disposed;
  }

  /** The driver's queue behind an in-order queue. */
  get native(): bigint {
    return this.stream.getHandle();
  }

  /** `group` is called at once, and gives its handler one command. */
  submit(group: (handler: Handler) => void): Event<unknown> {
    if (this.disposed) throw new DisposedError('queue');
    if (typeof group !== 'function') {
      throw new InvalidArgumentError('group', `expected a function, got ${describeValue(group)}`);
    }
    const event = Handler.submit(this.stream, group);
    if (event instanceof HostEvent) {
      this.#onHost.add(event);
      void event.settled.then(() => event.unseenFailure ?? this.#onHost.delete(event));
    }
    return event;
  }

  parallelFor(...[kernel, range, given, waitFor]: Shortcut<'parallelFor'>): Event<unknown> {
    return this.#submitAfter(waitFor, (handler) => handler.parallelFor(kernel, range, given));
  }

  memcpy(...[destination, source, byteLength, waitFor]: Shortcut<'memcpy'>): Event<unknown> {
    return this.#submitAfter(waitFor, (handler) => handler.memcpy(destination, source, byteLength));
  }

  memset(...[destination, byte, byteLength, waitFor]: Shortcut<'memset'>): Event<unknown> {
    return this.#submitAfter(waitFor, (handler) => handler.memset(destination, byte, byteLength));
  }

  /** Waits for the commands so far, and rejects with the first error that nobody awaited. */
  async wait(): Promise<void> {
    const onHost = [...this.#onHost];
    try {
      await this.stream.finish();
    } finally {
      await Promise.all(onHost.map(({ settled }) => settled));
      for (const event of onHost) this.#onHost.delete(event);
    }
    for (const { unseenFailure } of onHost) if (unseenFailure) throw unseenFailure.error;
  }

  protected release(): void {
    this.stream.dispose();
  }

  #submitAfter(waitFor: Dependencies | undefined, group: (handler: Handler) => void): Event<unknown> {
    return this.submit((handler) => {
      handler.dependsOn(...(waitFor ?? []));
      group(handler);
    });
  }
}

/** The parameters of a handler's command, and then the events to wait for. */
type Shortcut<Name extends 'parallelFor' | 'memcpy' | 'memset'> = [
  ...Parameters<Handler[Name]>,
  waitFor?: Dependencies,
];

// A command group: the accessors and events that one command needs, and then the command.
import {
  type Binding,
  checkArrayLength,
  checkChoice,
  checkInteger,
  type Dependencies,
  DisposedError,
  describeValue,
  type EnqueueOptions,
  type Event,
  InvalidArgumentError,
  type Kernel,
  type KernelArgument,
  type MemoryStorage,
  type Stream,
  type ThreadRange,
} from '@tsdnn/core';
import { SyclBuffer } from './buffer.js';
import { type AccessMode, accessModes } from './hazards.js';
import { HostEvent } from './host-event.js';

/** More than any driver lets a kernel have. */
const MAX_ARGUMENTS = 1024;

/** A buffer as one command group may use it. It serves wherever a binding does, within that group. */
export class Accessor implements Binding {
  readonly storage: MemoryStorage;

  constructor(
    readonly buffer: SyclBuffer,
    readonly mode: AccessMode,
  ) {
    this.storage = buffer.state.storage;
  }
}

/** Memory for a command: an accessor, or unified shared memory, whole or from an offset. */
export type Pointer = Accessor | MemoryStorage | Binding;

/** Enqueues work under the given options, and returns its event. A primitive's `execute` fits. */
export type Command = (options: Required<EnqueueOptions>) => Event<unknown>;

export class Handler {
  private readonly accessors: Accessor[] = [];
  private readonly events: PromiseLike<unknown>[] = [];
  private command: Command | undefined;
  private isOpen = true;

  private constructor(private readonly stream: Stream) {}

  /** Calls `group`, enqueues its command behind all that it needs, and records the command as a use of its buffers. */
  static submit(stream: Stream, group: (handler: Handler) => void): Event<unknown> {
    const handler = new Handler(stream);
    try {
      group(handler);
    } finally {
      handler.isOpen = false;
    }
    const { accessors, events, command } = handler;
    if (!command) throw new InvalidArgumentError('group', 'expected it to give a command before it returns');
    const hazards = accessors.flatMap(({ buffer, mode }) => buffer.state.hazards.dependenciesOf(mode));
    const event = command({ stream, waitFor: [...new Set([...events, ...hazards])] });
    if (typeof event?.ended !== 'boolean') {
      throw new InvalidArgumentError('command', `expected it to return an event, got ${describeValue(event)}`);
    }
    for (const { buffer, mode } of accessors) buffer.state.hazards.record(mode, event);
    return event;
  }

  access(buffer: SyclBuffer, mode: AccessMode = 'read_write'): Accessor {
    this.checkOpen();
    if (!(buffer instanceof SyclBuffer) || buffer.context.engine !== this.stream.engine) {
      throw new InvalidArgumentError(
        'buffer',
        `expected a buffer of the queue's context, got ${describeValue(buffer)}`,
      );
    }
    if (buffer.disposed) throw new DisposedError('buffer');
    const accessor = new Accessor(buffer, checkChoice('mode', mode, accessModes));
    this.accessors.push(accessor);
    return accessor;
  }

  dependsOn(...events: Dependencies): void {
    this.checkOpen();
    this.events.push(...events);
  }

  /** A buffer among the arguments gets the accessor that the kernel's signature calls for. */
  parallelFor(kernel: Kernel, range: ThreadRange, given: readonly (KernelArgument | Pointer | SyclBuffer)[]): void {
    const parameters = kernel?.signature?.parameters ?? kernel?.signature?.buffers ?? [];
    const kernelArguments = checkArrayLength('arguments', given, 0, MAX_ARGUMENTS).map((argument, at) => {
      const parameter = parameters[at];
      if (parameter !== 'read' && parameter !== 'write') return argument as KernelArgument;
      const pointer = argument instanceof SyclBuffer ? this.access(argument, parameter) : (argument as Pointer);
      return this.bind(`arguments[${at}]`, pointer, parameter);
    });
    this.enqueue(({ stream, waitFor }) => stream.parallelFor(kernel, range, kernelArguments, waitFor));
  }

  /** Either side may be a typed array. A source array may change once submitted; a destination when the event ends. */
  memcpy(destination: Pointer | ArrayBufferView, source: Pointer | ArrayBufferView, byteLength: number): void {
    checkInteger('byteLength', byteLength);
    const bytesOf = (argument: string, array: ArrayBufferView): Uint8Array => {
      if (byteLength <= array.byteLength) return new Uint8Array(array.buffer, array.byteOffset, byteLength);
      throw new InvalidArgumentError(argument, `expected at least ${byteLength} bytes, got ${array.byteLength}`);
    };
    if (ArrayBuffer.isView(destination)) {
      const [to, from] = [bytesOf('destination', destination), this.bind('source', source as Pointer, 'read')];
      const deliver = async (read: Event<ArrayBuffer>): Promise<void> => to.set(new Uint8Array(await read));
      this.enqueue(({ stream, waitFor }) => new HostEvent(deliver(stream.read(from, byteLength, waitFor))));
      return;
    }
    const to = this.bind('destination', destination, 'write');
    const from = ArrayBuffer.isView(source) ? bytesOf('source', source) : this.bind('source', source, 'read');
    this.enqueue(({ stream, waitFor }) =>
      from instanceof Uint8Array ? stream.write(to, from, waitFor) : stream.copy(to, from, byteLength, waitFor),
    );
  }

  memset(destination: Pointer, byte: number, byteLength: number): void {
    const to = this.bind('destination', destination, 'write');
    this.enqueue(({ stream, waitFor }) => stream.fill(to, byte, byteLength, waitFor));
  }

  /** Any other work, such as a primitive on the accessors' storages. */
  enqueue(command: Command): void {
    this.checkOpen();
    if (this.command) throw new InvalidArgumentError('group', 'expected one command, got a second');
    this.command = command;
  }

  private bind(argument: string, pointer: Pointer, use: 'read' | 'write'): Binding {
    if (!(pointer instanceof Accessor)) {
      return typeof pointer === 'object' && pointer !== null && 'engine' in pointer ? { storage: pointer } : pointer;
    }
    if (!this.accessors.includes(pointer)) {
      throw new InvalidArgumentError(argument, 'expected an accessor of this command group, got one of another');
    }
    if (use === 'write' && pointer.mode === 'read') {
      throw new InvalidArgumentError(
        argument,
        'is written, so expected an accessor that may write, got one that reads',
      );
    }
    return pointer;
  }

  private checkOpen(): void {
    if (!this.isOpen) throw new InvalidArgumentError('handler', 'expected it to be used before its group returns');
  }
}

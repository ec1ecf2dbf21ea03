// A tensor on a device: a descriptor over a storage.
import type { Engine } from './contracts/engine.js';
import type { MemoryKind, MemoryStorage } from './contracts/storage.js';
import type { EnqueueOptions, Event } from './contracts/stream.js';
import { arrayTypeOf, type TypedArray } from './data-type.js';
import { DisposedError, InvalidArgumentError } from './errors.js';
import { checkArray } from './host-tensor.js';
import { type DescriptorLike, MemoryDescriptor } from './memory-descriptor.js';
import { checkEngine, checkOwner, streamOf } from './ownership.js';
import { BaseResource } from './resource.js';

/** Counts a memory and its views. A storage that the user lent has no count, and stays theirs to dispose. */
interface Owners {
  count: number;
}

let lastSerial = 0;

export class Memory extends BaseResource {
  /** No other memory has this number, so one can be recognised without being kept alive. */
  readonly serial: number = ++lastSerial;

  private constructor(
    readonly descriptor: MemoryDescriptor,
    readonly storage: MemoryStorage,
    private readonly owners?: Owners,
  ) {
    super();
    if (storage.byteLength < descriptor.byteLength) {
      throw new InvalidArgumentError(
        'storage',
        `expected at least ${descriptor.byteLength} bytes for ${descriptor}, got ${storage.byteLength}`,
      );
    }
    if (owners) owners.count++;
  }

  /** New memory that holds `data`, in the descriptor's own layout, or else zeros. Any stream can use it at once. */
  static create(engine: Engine, descriptor: DescriptorLike, data?: TypedArray, kind?: MemoryKind): Memory {
    const layout = checkLayout(descriptor);
    if (data !== undefined) checkContents(data, layout);
    const storage = checkEngine('engine', engine).allocate(layout.byteLength, { kind, contents: data ?? 'zeros' });
    return Memory.adopt(storage, layout);
  }

  /** Memory over a storage that the caller still owns. */
  static borrow(storage: MemoryStorage, descriptor: DescriptorLike): Memory {
    checkOwner('storage', storage, checkEngine('storage.engine', storage?.engine));
    return new Memory(checkLayout(descriptor), storage);
  }

  /** Memory that takes over a storage, and disposes it in the end. */
  static adopt(storage: MemoryStorage, descriptor: DescriptorLike): Memory {
    return new Memory(Memory.borrow(storage, descriptor).descriptor, storage, { count: 0 });
  }

  get engine(): Engine {
    return this.storage.engine;
  }

  override get disposed(): boolean {
    return this.wasDisposed || this.storage.disposed;
  }

  /** The same storage under another descriptor, such as a sub-memory's. The view keeps the storage alive. */
  view(descriptor: DescriptorLike): Memory {
    this.checkAlive();
    return new Memory(checkLayout(descriptor), this.storage, this.owners);
  }

  /** Replaces the descriptor's whole span of the buffer, from its start: gaps and padding too. */
  write(data: TypedArray, options: EnqueueOptions = {}): Event {
    this.checkAlive();
    checkContents(data, this.descriptor);
    return streamOf(options, this.engine).write(this, data, options.waitFor);
  }

  /** A copy of what `write` replaces. */
  async read(options: EnqueueOptions = {}): Promise<TypedArray> {
    this.checkAlive();
    const stream = streamOf(options, this.engine);
    const bytes = await stream.read(this, this.descriptor.byteLength, options.waitFor);
    return new (arrayTypeOf(this.descriptor.dtype))(bytes);
  }

  protected release(): void {
    if (this.owners && --this.owners.count === 0) this.storage.dispose();
  }

  private checkAlive(): void {
    if (this.disposed) throw new DisposedError('memory');
  }
}

function checkLayout(descriptor: DescriptorLike): MemoryDescriptor {
  const layout = MemoryDescriptor.from(descriptor);
  if (layout.isAny) {
    throw new InvalidArgumentError('descriptor', "expected a layout, got the tag any; use the primitive's descriptor");
  }
  return layout;
}

function checkContents(data: TypedArray, descriptor: MemoryDescriptor): void {
  checkArray('data', data, descriptor.dtype);
  if (data.byteLength !== descriptor.byteLength) {
    const expected = descriptor.byteLength / data.BYTES_PER_ELEMENT;
    throw new InvalidArgumentError('data', `expected ${expected} elements for ${descriptor}, got ${data.length}`);
  }
}

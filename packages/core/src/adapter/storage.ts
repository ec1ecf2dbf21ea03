// A storage: a range of an allocation.
import { checkChoice, checkInteger, checkObject, checkOptions } from '../checks.js';
import type { Engine } from '../contracts/engine.js';
import type { Binding, DataHandle, MapOptions, Mapping, MemoryKind, MemoryStorage } from '../contracts/storage.js';
import type { EnqueueOptions, Event } from '../contracts/stream.js';
import { DisposedError, InvalidArgumentError } from '../errors.js';
import { streamOf } from '../ownership.js';
import type { Allocation, Allocator, Place } from './allocator.js';
import type { BackendBinding } from './backend.js';
import type { Owner } from './counted.js';
import { advanceHandle, checkAligned, handleDistance } from './data-handle.js';
import { EngineMapping } from './mapping.js';
import { checkResource, EngineResource } from './resources.js';

export class EngineStorage extends EngineResource<Allocation> implements MemoryStorage {
  readonly #allocator: Allocator;
  readonly #byteLength: number;
  #start: number;
  #mappings: Set<EngineMapping> | undefined;

  constructor(engine: Engine, owner: Owner, allocator: Allocator, { allocation, offset }: Place, byteLength: number) {
    super(engine, owner, allocation);
    this.#allocator = allocator;
    this.#start = offset;
    this.#byteLength = byteLength;
  }

  get byteLength(): number {
    return this.#byteLength;
  }

  /** In the allocation. */
  get start(): number {
    return this.#start;
  }

  get kind(): MemoryKind {
    return this.held.kind;
  }

  get hostAccessible(): boolean {
    return this.#allocator.backend.hostAccess !== undefined && (this.kind === 'host' || this.kind === 'shared');
  }

  isLiveIn(engine: Engine): boolean {
    return this.engine === engine && !this.wasDisposed && !engine.disposed;
  }

  getHandle(): DataHandle {
    this.#checkAlive();
    return advanceHandle(this.#allocator.expose(this.held), this.#start);
  }

  setHandle(handle: DataHandle): void {
    this.#checkAlive();
    const { allocation, offset } = this.#allocator.borrow(handle, this.#byteLength);
    this.#abandonMappings();
    this.replaceHeld(allocation);
    this.#start = offset;
  }

  async map(options: MapOptions = {}): Promise<Mapping> {
    checkOptions('options', options, ['access', 'stream', 'waitFor']);
    const stream = streamOf(options, this.engine);
    const access = checkChoice('access', options.access ?? 'write', ['read', 'write']);
    const [allocation, start, whole] = [this.held, this.#start, { storage: this }];
    // An empty read only waits for the stream's turn.
    const copy = await stream.read(whole, this.hostAccessible ? 0 : this.#byteLength, options.waitFor);
    this.#checkAlive();
    if (this.held !== allocation || this.#start !== start) {
      throw new InvalidArgumentError('storage', 'expected it to keep its handle until it is mapped');
    }
    const hostAccess = this.hostAccessible && this.#byteLength > 0 ? this.#allocator.backend.hostAccess : undefined;
    const buffer = hostAccess?.view({ storage: allocation.value, offset: start }, this.#byteLength) ?? copy;
    const changed = new Uint8Array(buffer, 0, !hostAccess && access === 'write' ? buffer.byteLength : 0);
    const mapping = new EngineMapping(this.engine, this.owner, buffer, hostAccess, () => {
      this.#mappings?.delete(mapping);
      return (stream.disposed ? this.engine.stream : stream).write(whole, changed);
    });
    this.#mappings ??= new Set();
    this.#mappings.add(mapping);
    return mapping;
  }

  subStorage(offset: number, byteLength?: number): MemoryStorage {
    this.#checkAlive();
    checkAligned('offset', checkInteger('offset', offset, 0, this.#byteLength), this.engine.capabilities.alignment);
    const room = this.#byteLength - offset;
    const length = checkInteger('byteLength', byteLength ?? room, 0, room);
    this.held.retain();
    const place = { allocation: this.held, offset: this.#start + offset };
    return new EngineStorage(this.engine, this.owner, this.#allocator, place, length);
  }

  clone(options: EnqueueOptions = {}): MemoryStorage {
    this.#checkAlive();
    checkOptions('options', options, ['stream', 'waitFor']);
    const stream = streamOf(options, this.engine);
    const kind = this.#allocator.kinds.includes(this.kind) ? this.kind : undefined;
    const place = { allocation: this.#allocator.allocate(this.#byteLength, kind), offset: 0 };
    const clone = new EngineStorage(this.engine, this.owner, this.#allocator, place, this.#byteLength);
    return clone.initialize(() =>
      stream.copy({ storage: clone }, { storage: this }, this.#byteLength, options.waitFor),
    );
  }

  offsetFrom(other: MemoryStorage): number | undefined {
    const isUsual = other instanceof EngineStorage && other.isLiveIn(this.engine);
    const origin = isUsual ? other : checkResource('other', other, this.engine, EngineStorage, 'a storage');
    if (origin.held === this.held) return this.#start - origin.#start;
    if (!origin.held.isBorrowed && !this.held.isBorrowed) return undefined;
    return handleDistance(
      advanceHandle(this.held.handle, this.#start),
      advanceHandle(origin.held.handle, origin.#start),
    );
  }

  /** Makes every later command wait for the one that `write` enqueues. If that throws, the storage is disposed. */
  initialize(write: () => Event): this {
    try {
      this.held.firstWrite = write();
      return this;
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  protected override release(): void {
    this.#abandonMappings();
    super.release();
  }

  #abandonMappings(): void {
    for (const mapping of this.#mappings ?? []) mapping.abandon();
    this.#mappings = undefined;
  }

  #checkAlive(): void {
    if (this.disposed) throw new DisposedError('storage');
  }
}

export interface CheckedBinding extends BackendBinding {
  readonly share: Allocation;
}

/** Checks that `byteLength` bytes from `binding` lie inside a live storage of `engine`. */
export function checkBinding(argument: string, binding: Binding, engine: Engine, byteLength = 0): CheckedBinding {
  // Every run comes here for every buffer, so the usual case does not pay for the names that errors need.
  const whole = binding?.offset === undefined ? binding?.storage : undefined;
  if (whole instanceof EngineStorage && whole.isLiveIn(engine) && byteLength <= whole.byteLength) {
    const { held } = whole;
    return { storage: held.value, offset: whole.start, share: held };
  }
  const { storage, offset = 0 } = checkObject(argument, binding, 'a binding { storage, offset }');
  const checked = checkResource(`${argument}.storage`, storage, engine, EngineStorage, 'a storage');
  const size = checked.byteLength;
  const room = size - checkInteger(`${argument}.offset`, offset, 0, size);
  if (byteLength > room) {
    throw new InvalidArgumentError(
      argument,
      `expected room for ${byteLength} bytes at offset ${offset}, but the storage has ${size} bytes`,
    );
  }
  return { storage: checked.held.value, offset: checked.start + offset, share: checked.held };
}

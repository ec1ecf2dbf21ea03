// An engine's memory: what it allocates, what it borrows, and what it lends to native code.
import { checkChoice } from '../checks.js';
import type { DataHandle, MemoryKind } from '../contracts/storage.js';
import type { Event } from '../contracts/stream.js';
import { InvalidArgumentError, OutOfMemoryError } from '../errors.js';
import type { Backend } from './backend.js';
import { Counted } from './counted.js';
import { advanceHandle, checkDataHandle, handleDistance } from './data-handle.js';
import { CommandEvent } from './event.js';
import { isFinalising } from './finaliser.js';
import { MemoryGauge } from './garbage.js';
import { interopOf, type OpenBackend } from './open-backend.js';

/** One of the backend's storages. A storage and its sub-storages are ranges of it. */
export class Allocation extends Counted {
  /** The command that gives it its first contents. Commands of every stream wait for that. */
  firstWrite: Event | undefined;
  readonly #backend: Backend;
  #handle: DataHandle | undefined;

  constructor(
    { backend, share }: OpenBackend,
    storage: unknown,
    readonly byteLength: number,
    readonly kind: MemoryKind,
    readonly isBorrowed: boolean,
    onFreed?: () => void,
  ) {
    const free = (): void => {
      onFreed?.();
      backend.free?.(storage);
    };
    super(storage, free, [share]);
    this.#backend = backend;
  }

  get handle(): DataHandle {
    this.#handle ??= interopOf(this.#backend, 'memoryInterop').handleOf(this.value);
    return this.#handle;
  }

  /** The first write, unless it has ended well. */
  get pendingWrite(): Event | undefined {
    const write = this.firstWrite;
    if (write instanceof CommandEvent && write.ended && !write.failure) this.firstWrite = undefined;
    return this.firstWrite;
  }
}

/** Where a storage starts. It comes with a share of the allocation. */
export interface Place {
  readonly allocation: Allocation;
  readonly offset: number;
}

export class Allocator {
  readonly kinds: readonly MemoryKind[];
  readonly backend: Backend;
  readonly #gauge: MemoryGauge;
  /** The engine's own allocations whose handles native code has, and those of them that it has to free. */
  readonly #exposed = new Set<Allocation>();
  readonly #raw = new Set<Allocation>();

  constructor(private readonly open: OpenBackend) {
    this.backend = open.backend;
    this.#gauge = new MemoryGauge(this.backend.device.memoryBytes);
    this.kinds = Object.freeze([...(this.backend.memoryKinds ?? ['device' as const])]);
  }

  /** Operating systems and some drivers hand out memory that they lack, and fail only when it is used. */
  allocate(byteLength: number, kind: MemoryKind = this.kinds[0]): Allocation {
    checkChoice('kind', kind, this.kinds);
    const { device, capabilities } = this.backend;
    const available = Math.min(capabilities.maxAllocationBytes, device.memoryBytes - this.#gauge.bytes);
    if (byteLength > available) {
      const ofTotal = Number.isFinite(device.memoryBytes) ? ` of ${device.memoryBytes}` : '';
      throw new OutOfMemoryError(
        `cannot allocate ${byteLength} bytes on ${device.engine}: one storage holds at most ` +
          `${capabilities.maxAllocationBytes}, and ${this.#gauge.bytes}${ofTotal} are in use`,
      );
    }
    const storage = this.backend.allocate(byteLength, kind);
    this.#gauge.add(byteLength);
    const allocation = new Allocation(this.open, storage, byteLength, kind, false, () => {
      this.#gauge.remove(byteLength, isFinalising());
      this.#exposed.delete(allocation);
    });
    return allocation;
  }

  expose(allocation: Allocation): DataHandle {
    const { handle } = allocation;
    if (!allocation.isBorrowed) this.#exposed.add(allocation);
    return handle;
  }

  /** The engine's own memory is shared rather than borrowed, so that freeing it early harms nothing. */
  borrow(given: DataHandle, byteLength: number): Place {
    const interop = interopOf(this.backend, 'memoryInterop');
    const handle = checkDataHandle(given, this.backend.capabilities.alignment);
    for (const allocation of this.#exposed) {
      const length = allocation.byteLength;
      const offset = handleDistance(handle, allocation.handle) ?? -1;
      // An address at the very end may be the start of other memory.
      if (offset < 0 || offset > length || (offset === length && length > 0 && byteLength > 0)) continue;
      if (byteLength > length - offset) {
        throw new InvalidArgumentError('handle', `expected room for ${byteLength} bytes, got ${length - offset}`);
      }
      allocation.retain();
      return { allocation, offset };
    }
    const offset = ('buffer' in handle && handle.offset) || 0;
    const whole = 'buffer' in handle ? { buffer: handle.buffer } : handle;
    const { storage, kind } = interop.borrow(whole, offset + byteLength);
    return { allocation: new Allocation(this.open, storage, offset + byteLength, kind, true), offset };
  }

  allocateRaw(byteLength: number, kind?: MemoryKind): DataHandle {
    interopOf(this.backend, 'memoryInterop');
    const allocation = this.allocate(byteLength, kind);
    this.#raw.add(allocation);
    return advanceHandle(this.expose(allocation), 0);
  }

  freeRaw(given: DataHandle): void {
    const handle = checkDataHandle(given, 1);
    const allocation = [...this.#raw].find((raw) => handleDistance(handle, raw.handle) === 0);
    if (!allocation) throw new InvalidArgumentError('handle', 'expected one from allocateRaw that is not yet freed');
    this.#raw.delete(allocation);
    allocation.release();
  }

  freeAllRaw(): void {
    for (const allocation of this.#raw) allocation.release();
    this.#raw.clear();
  }
}

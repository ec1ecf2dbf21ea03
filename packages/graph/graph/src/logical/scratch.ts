// Scratch memory that the caller of a partition provides: a scratchpad for one run, or an allocator for all.
import {
  type Binding,
  checkOwner,
  describeValue,
  type Engine,
  type Event,
  InvalidArgumentError,
  type MemoryStorage,
} from '@tsdnn/core';

export interface Allocator {
  /** A storage of the partition's engine with at least that many bytes. */
  allocate(byteLength: number): MemoryStorage;
  /** Called for each, once the run that took it has ended. */
  free(storage: MemoryStorage): void;
}

export function checkAllocator(argument: string, given: Allocator | undefined): Allocator | undefined {
  if (given === undefined || (typeof given?.allocate === 'function' && typeof given.free === 'function')) return given;
  throw new InvalidArgumentError(argument, `expected allocate and free, got ${describeValue(given)}`);
}

export function checkScratch(argument: string, storage: MemoryStorage, byteLength: number, engine: Engine): Binding {
  checkOwner(argument, storage, engine);
  if (storage.byteLength >= byteLength) return { storage };
  throw new InvalidArgumentError(
    argument,
    `expected a storage of at least ${byteLength} bytes, got ${storage.byteLength}`,
  );
}

/** Calls `run` with a storage for each of `byteLengths`. */
export function withAllocations(
  allocator: Allocator,
  byteLengths: readonly number[],
  engine: Engine,
  run: (arenas: readonly Binding[]) => Event,
): Event {
  const storages: MemoryStorage[] = [];
  const free = (): void => {
    for (const storage of storages) allocator.free(storage);
  };
  try {
    const arenas = byteLengths.map((byteLength, at) => {
      storages.push(allocator.allocate(byteLength));
      return checkScratch('allocator.allocate()', storages[at], byteLength, engine);
    });
    const event = run(arenas);
    if (storages.length > 0) event.then(free, free);
    return event;
  } catch (error) {
    free();
    throw error;
  }
}

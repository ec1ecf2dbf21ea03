// An engine's one WebAssembly memory: reserved bytes, each thread's local memory, and then the storages.
import { InvalidArgumentError, OutOfMemoryError, WASM_RESERVED_BYTES } from '@tsdnn/core';
import { reportGarbage } from './garbage.js';
import { type Block, endOf, Heap } from './heap.js';
import type { Settings } from './settings.js';
import { type MemoryLimits, PAGE_BYTES, type WasmMemory, type WebAssemblyApi } from './web-assembly.js';
import type { Layout } from './worker/protocol.js';

declare const WebAssembly: WebAssemblyApi;

export const LAYOUT: Layout = {
  // After the words that the threads meet on.
  arguments: PAGE_BYTES,
  localMemory: WASM_RESERVED_BYTES,
  localMemoryBytes: 2 ** 21,
  pageBytes: PAGE_BYTES,
};

/** Growing interrupts every thread, so it goes in steps of 16 MiB. Pages cost nothing until they are touched. */
const GROWTH_PAGES = 256;

export class EngineMemory {
  /** If it is not shared, the worker has the real one, and this only lets modules link. Unset once closed. */
  memory: WasmMemory | undefined;
  readonly limits: MemoryLimits;
  /** What storages can take, all together. */
  readonly capacityBytes: number;
  /** The size that holds every storage so far. */
  pages: number;
  private readonly heap: Heap;

  constructor({ threads, maxMemoryBytes, sharedMemory }: Settings) {
    const start = LAYOUT.localMemory + threads * LAYOUT.localMemoryBytes;
    if (maxMemoryBytes < start + PAGE_BYTES) {
      const expected = `expected at least ${start + PAGE_BYTES} for ${threads} threads`;
      throw new InvalidArgumentError('maxMemoryBytes', `${expected}, got ${maxMemoryBytes}`);
    }
    this.pages = start / PAGE_BYTES;
    const maximum = Math.floor(maxMemoryBytes / PAGE_BYTES);
    [this.memory, this.limits] = reserve({ initial: this.pages, maximum, shared: sharedMemory });
    this.capacityBytes = this.limits.maximum * PAGE_BYTES - start;
    this.heap = new Heap(start, start + this.capacityBytes);
  }

  allocate(byteLength: number): Block {
    const block = this.heap.allocate(byteLength);
    if (!block) throw this.refusal(byteLength, `its largest free range has ${this.heap.largestGap}`);
    try {
      this.growTo(Math.ceil(endOf(block) / PAGE_BYTES));
    } catch (cause) {
      this.heap.free(block);
      throw this.refusal(byteLength, `the runtime does not let it grow past ${this.pages * PAGE_BYTES}`, cause);
    }
    return block;
  }

  free(block: Block): void {
    this.heap.free(block);
  }

  close(): void {
    this.memory = undefined;
    if (this.limits.shared) reportGarbage(this.pages * PAGE_BYTES);
  }

  private growTo(needed: number): void {
    if (needed <= this.pages) return;
    const pages = Math.min(this.limits.maximum, Math.max(needed, this.pages + GROWTH_PAGES));
    if (this.limits.shared) this.memory?.grow(pages - this.pages);
    this.pages = pages;
  }

  private refusal(byteLength: number, reason: string, cause?: unknown): OutOfMemoryError {
    const limit = `the WebAssembly memory holds at most ${this.limits.maximum * PAGE_BYTES} bytes`;
    return new OutOfMemoryError(`cannot allocate ${byteLength} bytes on wasm:0: ${limit}, and ${reason}`, { cause });
  }
}

/** A shared memory takes its whole address range at once, and phones and 32-bit systems have less to give. */
function reserve(limits: MemoryLimits): [WasmMemory, MemoryLimits] {
  try {
    return [new WebAssembly.Memory(limits), limits];
  } catch (cause) {
    const maximum = Math.floor(limits.maximum / 2);
    if (maximum > limits.initial) return reserve({ ...limits, maximum });
    throw new OutOfMemoryError(`cannot create a WebAssembly memory of ${limits.maximum * PAGE_BYTES} bytes`, { cause });
  }
}

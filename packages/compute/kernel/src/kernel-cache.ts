// A bounded cache of loaded kernels for each engine, so that a problem is generated and compiled once.
import { checkInteger, type Engine, EngineMap, type Kernel, type KernelCode, LruCache } from '@tsdnn/core';
import { emit } from './emitters/table.js';
import type { KernelFunction } from './ir/kernel-function.js';
import { type KernelBlob, packBlob } from './persistence/blob.js';
import { DiskCache } from './persistence/disk-cache.js';

/** The same as oneDNN's primitive cache. */
const DEFAULT_CAPACITY = 1024;
const MAX_CAPACITY = 2 ** 20;

/** A kernel, and whatever else its generator needs to launch it. */
export interface Generated<Details> {
  readonly kernel: KernelFunction;
  readonly details: Details;
}

/** Keeps a kernel loaded, even if it is evicted, until `release`. A recorded plan keeps its kernels by itself. */
export interface KernelLease<Details> {
  readonly kernel: Promise<Kernel>;
  readonly code: KernelCode;
  readonly details: Details;
  /** Calling it again is harmless. */
  release(): void;
}

export interface KernelCacheStatistics {
  readonly size: number;
  readonly hits: number;
  readonly compilations: number;
  /** The kernels that came from the disk or from a blob, and so were not compiled. */
  readonly restorations: number;
}

interface Entry {
  readonly kernel: Promise<Kernel>;
  readonly code: KernelCode;
  readonly details: unknown;
  /** The leases, and the cache itself. */
  holders: number;
}

export class KernelCache {
  static readonly #caches = new EngineMap((engine) => new KernelCache(engine));
  private entries = new LruCache<string, Entry>(DEFAULT_CAPACITY, drop);
  private hits = 0;
  private compilations = 0;
  private restorations = 0;
  private readonly disk: DiskCache | undefined;

  private constructor(private readonly engine: Engine) {
    this.disk = DiskCache.for(engine);
  }

  static of(engine: Engine): KernelCache {
    return KernelCache.#caches.get(engine);
  }

  get statistics(): KernelCacheStatistics {
    const { entries, hits, compilations, restorations } = this;
    return { size: entries.size, hits, compilations, restorations };
  }

  /** Empties the cache, and sets how many kernels it keeps from now on. */
  reset(capacity: number = DEFAULT_CAPACITY): void {
    checkInteger('capacity', capacity, 1, MAX_CAPACITY);
    this.entries.clear();
    this.entries = new LruCache(capacity, drop);
  }

  has(key: string): boolean {
    return this.entries.peek(key) !== undefined;
  }

  /** `key` must determine what `generate` returns for this engine. A kernel that `blob` holds is not compiled. */
  acquire<Details>(key: string, generate: () => Generated<Details>, blob?: KernelBlob): KernelLease<Details> {
    const cached = this.entries.get(key);
    if (cached) this.hits++;
    const entry = cached ?? this.add(key, generate(), blob);
    entry.holders++;
    let isHeld = true;
    const release = (): void => {
      if (isHeld) drop(entry);
      isHeld = false;
    };
    return { kernel: entry.kernel, code: entry.code, details: entry.details as Details, release };
  }

  /** A blob for `acquire`, with the kernels of `leases`. */
  async save(leases: readonly KernelLease<unknown>[]): Promise<Uint8Array> {
    const kernels = await Promise.all(leases.map(({ kernel }) => kernel));
    return packBlob(
      this.engine,
      kernels,
      leases.map(({ code }) => code),
    );
  }

  private add(key: string, { kernel, details }: Generated<unknown>, blob: KernelBlob | undefined): Entry {
    const code = emit(kernel, this.engine.capabilities);
    const entry: Entry = { kernel: this.load(code, blob), code, details, holders: 1 };
    this.entries.set(key, entry);
    // The failure may pass, as when memory was short. Each lease reports it.
    entry.kernel.catch(() => this.entries.peek(key) === entry && this.entries.delete(key));
    return entry;
  }

  private async load(code: KernelCode, blob: KernelBlob | undefined): Promise<Kernel> {
    // Where there is nothing to look in, the compiler starts before the next kernel is generated.
    const restored = (blob || this.disk) && ((await blob?.restore(code)) ?? (await this.disk?.restore(code)));
    if (restored) {
      this.restorations++;
      return restored;
    }
    this.compilations++;
    const [kernel] = await this.engine.load(code);
    await this.disk?.keep(code, kernel);
    return kernel;
  }
}

function drop(entry: Entry): void {
  if (--entry.holders > 0) return;
  entry.kernel.then(
    (kernel) => kernel.dispose(),
    () => undefined,
  );
}

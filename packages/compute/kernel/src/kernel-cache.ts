// A bounded cache of loaded kernels for each engine, so that a problem is generated and compiled once.
import { checkInteger, type Engine, type Kernel } from '@tsdnn/core';
import { LRUCache } from 'lru-cache';
import { emit } from './emit.js';
import type { KernelFunction } from './ir/kernel-function.js';

/** The same as oneDNN's primitive cache. */
const DEFAULT_CAPACITY = 1024;

/** A kernel, and whatever else its generator needs to launch it. */
export interface Generated<Details> {
  readonly kernel: KernelFunction;
  readonly details: Details;
}

/** Keeps a kernel loaded, even if it is evicted, until `release`. A recorded plan keeps its kernels by itself. */
export interface KernelLease<Details> {
  readonly kernel: Promise<Kernel>;
  readonly details: Details;
  /** Calling it again is harmless. */
  release(): void;
}

export interface KernelCacheStatistics {
  readonly size: number;
  readonly hits: number;
  readonly compilations: number;
}

interface Entry {
  readonly kernel: Promise<Kernel>;
  readonly details: unknown;
  /** The leases, and the cache itself. */
  holders: number;
}

const caches = new WeakMap<Engine, KernelCache>();

export class KernelCache {
  private entries = createEntries(DEFAULT_CAPACITY);
  private hits = 0;
  private compilations = 0;

  private constructor(private readonly engine: Engine) {}

  static of(engine: Engine): KernelCache {
    const cache = caches.get(engine) ?? new KernelCache(engine);
    caches.set(engine, cache);
    return cache;
  }

  get statistics(): KernelCacheStatistics {
    return { size: this.entries.size, hits: this.hits, compilations: this.compilations };
  }

  /** Empties the cache, and sets how many kernels it keeps from now on. */
  reset(capacity: number = DEFAULT_CAPACITY): void {
    const entries = createEntries(checkInteger('capacity', capacity, 1, 2 ** 20));
    this.entries.clear();
    this.entries = entries;
  }

  /** `key` must determine what `generate` returns for this engine. */
  acquire<Details>(key: string, generate: () => Generated<Details>): KernelLease<Details> {
    const cached = this.entries.get(key);
    if (cached) this.hits++;
    const entry = cached ?? this.compile(key, generate());
    entry.holders++;
    let isHeld = true;
    const release = (): void => {
      if (isHeld) drop(entry);
      isHeld = false;
    };
    return { kernel: entry.kernel, details: entry.details as Details, release };
  }

  private compile(key: string, { kernel, details }: Generated<unknown>): Entry {
    const loading = this.engine.load(emit(kernel, this.engine.capabilities));
    const entry: Entry = { kernel: loading.then(([loaded]) => loaded), details, holders: 1 };
    this.compilations++;
    this.entries.set(key, entry);
    // The failure may pass, as when memory was short. Each lease reports it.
    entry.kernel.catch(() => this.entries.peek(key) === entry && this.entries.delete(key));
    return entry;
  }
}

function createEntries(capacity: number): LRUCache<string, Entry> {
  return new LRUCache({ max: capacity, dispose: drop });
}

function drop(entry: Entry): void {
  if (--entry.holders > 0) return;
  entry.kernel.then(
    (kernel) => kernel.dispose(),
    () => undefined,
  );
}

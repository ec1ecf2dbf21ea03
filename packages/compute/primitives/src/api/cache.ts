// The primitives that an engine has described lately, so that asking for one again costs only a look-up.
import { checkEngine, checkInteger, type Engine, EngineMap, LruCache, MemoryDescriptor } from '@tsdnn/core';
import type { PrimitiveDescriptor } from './descriptor.js';

/** The same as oneDNN's. */
const DEFAULT_CAPACITY = 1024;
const MAX_CAPACITY = 2 ** 20;

/** More than any valid options have. It ends the walk of those that hold themselves. */
const MAX_KEY_VALUES = 2 ** 16;
const MAX_KEY_DEPTH = 8;

export interface PrimitiveCacheStatistics {
  readonly size: number;
  readonly hits: number;
  readonly misses: number;
}

/** Each engine has one, which lets go of the primitive that was asked for longest ago. */
export class PrimitiveCache {
  static readonly #caches = new EngineMap((engine) => new PrimitiveCache(engine));
  private entries: LruCache<string, PrimitiveDescriptor> | undefined;
  private hits = 0;
  private misses = 0;

  private constructor(private readonly engine: Engine) {
    this.capacity = DEFAULT_CAPACITY;
  }

  static of(engine: Engine): PrimitiveCache {
    return PrimitiveCache.#caches.get(checkEngine('engine', engine));
  }

  get capacity(): number {
    return this.entries?.capacity ?? 0;
  }

  /** Setting it empties the cache, and 0 turns it off. Primitives that are in use go on working. */
  set capacity(capacity: number) {
    const max = checkInteger('capacity', capacity, 0, MAX_CAPACITY);
    this.entries?.clear();
    this.entries = max === 0 ? undefined : new LruCache(max, (entry) => entry.compiled.evict());
  }

  get statistics(): PrimitiveCacheStatistics {
    // The engine has freed the plans and kernels by itself.
    if (this.engine.disposed) this.entries?.clear();
    return { size: this.entries?.size ?? 0, hits: this.hits, misses: this.misses };
  }

  /** What `describe` gives, or gave for equal options under the same name. */
  obtain(name: string, options: unknown, describe: () => PrimitiveDescriptor): PrimitiveDescriptor {
    const text = this.entries && keyOf(options);
    if (!this.entries || text === undefined) return describe();
    const key = name + text;
    const cached = this.entries.get(key);
    if (cached) {
      this.hits++;
      return cached;
    }
    const described = describe();
    this.misses++;
    described.compiled.keep();
    this.entries.set(key, described);
    return described;
  }
}

/** Nothing, for options that are not plain data. JSON would not do: it takes NaN, ±∞ and null for the same. */
function keyOf(options: unknown): string | undefined {
  let budget = MAX_KEY_VALUES;
  const write = (value: unknown, depth: number): string => {
    if (depth > MAX_KEY_DEPTH) budget = 0;
    if (--budget < 0) return '';
    if (typeof value === 'number') return Object.is(value, -0) ? '-0' : `${value}`;
    if (typeof value === 'string') return JSON.stringify(value);
    if (typeof value === 'boolean' || value === undefined) return `${value}`;
    let text = '';
    if (Array.isArray(value)) {
      for (let at = 0; at < value.length && budget >= 0; at++) text += `${write(value[at], depth + 1)},`;
      return `[${text}]`;
    }
    const isPlain = value instanceof MemoryDescriptor || (value && Object.getPrototypeOf(value) === Object.prototype);
    if (!isPlain) budget = -1;
    for (const [name, field] of isPlain ? Object.entries(value as object) : []) {
      if (field !== undefined) text += `${name.length}:${name}${write(field, depth + 1)},`;
    }
    return value instanceof MemoryDescriptor ? `<${text}>` : `{${text}}`;
  };
  const key = write(options, 0);
  return budget < 0 ? undefined : key;
}

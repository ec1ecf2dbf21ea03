// The packed forms of constant inputs. They are made by the first run that needs them, and shared by all partitions.
import {
  type Binding,
  checkEngine,
  checkInteger,
  type Engine,
  EngineMap,
  type EnqueueOptions,
  type Event,
  LruCache,
  type MemoryStorage,
} from '@tsdnn/core';
import { keyOfPacking, Packer, type Packing, type Reorder } from '../compile/packer.js';

/** The share of the device's memory that packed constants may take by default. */
const DEFAULT_SHARE = 1 / 4;

/** For a device that does not tell its memory. */
const FALLBACK_CAPACITY = 2 ** 30;

interface PackedConstant {
  readonly storage: MemoryStorage;
  readonly filled: Event;
}

/** Each engine has one, which lets go of the form that was used longest ago. */
export class ConstantCache {
  static readonly #caches = new EngineMap((engine) => new ConstantCache(engine));
  #forms: LruCache<string, PackedConstant> | undefined;
  /** Numbers, so that a key keeps no storage alive. */
  readonly #sources = new WeakMap<MemoryStorage, number>();
  #nextSource = 0;

  private constructor(private readonly engine: Engine) {
    const share = Math.floor(engine.device.memoryBytes * DEFAULT_SHARE);
    this.capacity = Number.isFinite(share) ? share : FALLBACK_CAPACITY;
  }

  static of(engine: Engine): ConstantCache {
    return ConstantCache.#caches.get(checkEngine('engine', engine));
  }

  /** In bytes. Setting it empties the cache, and with 0 every run packs anew. */
  get capacity(): number {
    return this.#forms?.capacity ?? 0;
  }

  set capacity(capacity: number) {
    const maxSize = checkInteger('capacity', capacity);
    this.#forms?.clear();
    this.#forms = maxSize === 0 ? undefined : new LruCache(maxSize, ({ storage }) => storage.dispose());
  }

  /** The bytes that it holds. */
  get byteLength(): number {
    return this.#forms?.weight ?? 0;
  }

  /** @internal Calls `use` with each input's form. New ones enter only afterwards, since they may evict the others. */
  withForms(
    requests: readonly (readonly [source: MemoryStorage, input: PackedInput])[],
    options: EnqueueOptions,
    use: (forms: readonly PackedConstant[]) => Event,
  ): Event {
    const made = new Map<string, PackedConstant>();
    try {
      const forms = requests.map(([source, { key: formKey, packing, reorder }]) => {
        if (!this.#sources.has(source)) this.#sources.set(source, this.#nextSource++);
        const key = `${this.#sources.get(source)} ${formKey}`;
        const known = this.#forms?.get(key) ?? made.get(key);
        if (known) return known;
        const storage = this.engine.allocate(packing.packed.byteLength);
        const form = { storage, filled: reorder({ storage: source }, { storage }, options) };
        made.set(key, form);
        return form;
      });
      return use(forms);
    } finally {
      for (const [key, form] of made) this.#keep(key, form);
    }
  }

  #keep(key: string, form: PackedConstant): void {
    if (this.#forms) this.#forms.set(key, form, Math.max(form.storage.byteLength, 1));
    else form.storage.dispose();
    // If what the packing waited for fails, a later run must try again.
    form.filled.then(undefined, () => this.#forms?.peek(key) === form && this.#forms.delete(key));
  }
}

interface PackedInput {
  readonly slot: number;
  readonly packing: Packing;
  /** Equal for equal forms of one storage. */
  readonly key: string;
  readonly reorder: Reorder;
}

/** The packed forms that one partition's program takes after its outputs. */
export class PackedInputs {
  readonly #packer: Packer;
  readonly #requested: Pick<PackedInput, 'slot' | 'packing'>[] = [];
  readonly #inputs: PackedInput[] = [];

  constructor(private readonly engine: Engine) {
    this.#packer = new Packer(engine);
  }

  add(slot: number, packing: Packing): void {
    this.#requested.push({ slot, packing });
  }

  /** Compiles the packing, after the last `add`. */
  async prepare(): Promise<void> {
    for (const { slot, packing } of this.#requested) {
      const key = keyOfPacking(packing);
      this.#inputs.push({ slot, packing, key, reorder: await this.#packer.prepare(packing, 'pack') });
    }
  }

  /** Calls `run` with the forms behind `buffers`, and the options under which it sees them filled. */
  bind(
    buffers: readonly Binding[],
    options: EnqueueOptions,
    run: (buffers: readonly Binding[], options: EnqueueOptions) => Event,
  ): Event {
    if (this.#inputs.length === 0) return run(buffers, options);
    const requests = this.#inputs.map((input) => [buffers[input.slot].storage, input] as const);
    return ConstantCache.of(this.engine).withForms(requests, options, (forms) => {
      const waitFor = [...(options.waitFor ?? []), ...forms.map(({ filled }) => filled)];
      return run([...buffers, ...forms], { ...options, waitFor });
    });
  }

  dispose(): void {
    void this.#packer.dispose();
  }
}

// A bounded map that lets go of what was used longest ago. Every program parses this at its start, and a general
// library for it would be a third of this package's size.

interface Entry<Value> {
  readonly value: Value;
  readonly weight: number;
}

export class LruCache<Key, Value> {
  /** From the oldest to the newest. */
  readonly #entries = new Map<Key, Entry<Value>>();
  #weight = 0;

  /** `capacity` bounds the sum of the weights. `release` is called once for each value that leaves, for any reason. */
  constructor(
    readonly capacity: number,
    private readonly release: (value: Value) => void,
  ) {}

  get size(): number {
    return this.#entries.size;
  }

  get weight(): number {
    return this.#weight;
  }

  /** Unlike `get` and `find`, this does not count as a use. */
  peek(key: Key): Value | undefined {
    return this.#entries.get(key)?.value;
  }

  get(key: Key): Value | undefined {
    const entry = this.#entries.get(key);
    if (!entry) return undefined;
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    return entry.value;
  }

  find(isWanted: (value: Value) => boolean): Value | undefined {
    for (const [key, { value }] of this.#entries) if (isWanted(value)) return this.get(key);
    return undefined;
  }

  /** A value that is heavier than the whole capacity is released at once, and evicts nothing. */
  set(key: Key, value: Value, weight = 1): void {
    this.delete(key);
    if (weight > this.capacity) {
      this.release(value);
      return;
    }
    this.#entries.set(key, { value, weight });
    this.#weight += weight;
    this.#shrinkTo(this.capacity);
  }

  delete(key: Key): void {
    const entry = this.#entries.get(key);
    if (!entry) return;
    this.#entries.delete(key);
    this.#weight -= entry.weight;
    this.release(entry.value);
  }

  clear(): void {
    for (const key of this.#entries.keys()) this.delete(key);
  }

  #shrinkTo(weight: number): void {
    while (this.#weight > weight) this.delete(this.#entries.keys().next().value as Key);
  }
}

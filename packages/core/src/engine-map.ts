// What higher tiers keep for each engine, such as a cache, for as long as the engine lives.
import type { Engine } from './contracts/engine.js';

/** Its constructor gives `engine` as the new object, so that a subclass adds its private fields to that. */
class OnEngine {
  constructor(engine: Engine) {
    // biome-ignore lint/correctness/noConstructorReturn: see above
    return engine;
  }
}

class Entries extends OnEngine {
  readonly #values = new Map<object, unknown>();

  static of(engine: Engine): Map<object, unknown> {
    return (#values in engine ? (engine as Entries) : new Entries(engine)).#values;
  }
}

/**
 * Like a WeakMap, but the engine holds the value itself. V8 may leave all that only a WeakMap leads to for the last
 * pause of a garbage collection, which a full cache makes tens of milliseconds long.
 */
export class EngineMap<Value> {
  constructor(private readonly create: (engine: Engine) => Value) {}

  /** The first call for an engine creates its value. */
  get(engine: Engine): Value {
    const values = Entries.of(engine);
    if (!values.has(this)) values.set(this, this.create(engine));
    return values.get(this) as Value;
  }
}

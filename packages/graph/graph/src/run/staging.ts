// The storages that host tensors pass through, by slot. The stream runs in order, so all runs can share them.
import type { Binding, Engine, MemoryStorage } from '@tsdnn/core';

/** A storage is oversized if it has this many times the room that a run needs, and wastes enough to matter. */
const OVERSIZE_RATIO = 4;
const TOLERATED_BYTES = 2 ** 20;

/** It shrinks after this many such runs in a row, so that sizes which alternate do not allocate each time. */
export const RUNS_BEFORE_SHRINKING = 32;

interface Stage {
  readonly storage: MemoryStorage;
  oversizedRuns: number;
}

export class Staging {
  readonly #stages: (Stage | undefined)[] = [];

  constructor(private readonly engine: Engine) {}

  /** Once for each slot of a run. */
  take(slot: number, byteLength: number): Binding {
    const old = this.#stages[slot];
    if (old && old.storage.byteLength >= byteLength) {
      const isOversized = old.storage.byteLength > OVERSIZE_RATIO * byteLength + TOLERATED_BYTES;
      old.oversizedRuns = isOversized ? old.oversizedRuns + 1 : 0;
      if (old.oversizedRuns < RUNS_BEFORE_SHRINKING) return { storage: old.storage };
    }
    const storage = this.engine.allocate(byteLength);
    this.#stages[slot] = { storage, oversizedRuns: 0 };
    old?.storage.dispose();
    return { storage };
  }

  dispose(): void {
    for (const stage of this.#stages.splice(0)) stage?.storage.dispose();
  }
}

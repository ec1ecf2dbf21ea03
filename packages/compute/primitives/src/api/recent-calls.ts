// The arguments that a primitive has lately checked. Coming again, they need only be recognised.
import { Memory, type Stream } from '@tsdnn/core';
import type { BoundProgram } from '../program/bound-program.js';

/** Enough for a primitive that serves every layer of a deep network. */
const MOST_CALLS = 128;

/** A full table is only seldom cleared, since calls that it keeps for a while cost the garbage collector dearly. */
const ADDITIONS_BETWEEN_CLEARINGS = 16 * MOST_CALLS;

/** Keeps a hash among V8's small integers. */
const HASH_MASK = 2 ** 30 - 1;
const HASH_FACTOR = 8191;

type Memories = Readonly<Record<string, Memory | undefined>>;

/** It holds no memory, so that one that is forgotten can still be freed. */
interface Call {
  /** The properties of the arguments, in their order, and the `serial` of each value. */
  readonly names: readonly string[];
  readonly serials: readonly number[];
  readonly program: BoundProgram;
}

export class RecentCalls {
  private readonly byHash = new Map<number, Call>();
  private last: Call | undefined;
  private additions = 0;

  /** The program that is bound to just these memories, if they are all alive and it can run. */
  find(given: Memories, stream: Stream): BoundProgram | undefined {
    let call = this.last;
    if (call === undefined || !matches(call, given)) {
      call = this.byHash.get(hashOf(given));
      if (call === undefined || !matches(call, given)) return undefined;
      this.last = call;
    }
    return call.program.canRunOn(stream) ? call.program : undefined;
  }

  /** `program` is bound to `checked`, which are the values in `given` of the `expected` names. */
  add(given: Memories, expected: readonly string[], checked: readonly Memory[], program: BoundProgram): void {
    const names: string[] = [];
    const serials: number[] = [];
    for (const name in given) {
      const slot = expected.indexOf(name);
      if (slot < 0) continue;
      names.push(name);
      serials.push(checked[slot].serial);
    }
    // A property that is not enumerable could change unseen.
    if (names.length < expected.length) return;
    this.last = { names, serials, program };
    if (++this.additions % ADDITIONS_BETWEEN_CLEARINGS === 0) this.byHash.clear();
    const hash = hashOf(given);
    if (this.byHash.size < MOST_CALLS || this.byHash.has(hash)) this.byHash.set(hash, this.last);
  }
}

function hashOf(given: Memories): number {
  let hash = 0;
  for (const name in given) {
    const memory = given[name];
    if (memory instanceof Memory) hash = (Math.imul(hash, HASH_FACTOR) + memory.serial) & HASH_MASK;
  }
  return hash;
}

function matches({ names, serials }: Call, given: Memories): boolean {
  let at = 0;
  // This is the quickest way to read properties whose names differ from one primitive to the next.
  for (const name in given) {
    const memory = given[name];
    if (memory === undefined) continue;
    if (name !== names[at] || !(memory instanceof Memory) || memory.serial !== serials[at] || memory.disposed)
      return false;
    at++;
  }
  return at === names.length;
}

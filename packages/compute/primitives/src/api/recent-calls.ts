// The arguments that a primitive has lately checked. Coming again, they need only be recognised.
import { Memory, type Stream } from '@tsdnn/core';
import type { BoundProgram } from '../program/bound-program.js';

/** Enough for a loop that takes turns between a few sets of buffers, and few enough to search quickly. */
const MOST_CALLS = 4;

type Memories = Readonly<Record<string, Memory | undefined>>;

/** It holds no memory, so that one that is forgotten can still be freed. */
interface Call {
  /** The properties of the arguments, in their order, and the `serial` of each value. */
  readonly names: readonly string[];
  readonly serials: readonly number[];
  readonly program: BoundProgram;
}

export class RecentCalls {
  private readonly calls: Call[] = [];
  private next = 0;

  /** The program that is bound to just these memories, if they are all alive and it can run. */
  find(given: Memories, stream: Stream): BoundProgram | undefined {
    const { calls } = this;
    for (let at = 0; at < calls.length; at++) {
      if (calls[at].program.canRunOn(stream) && matches(calls[at], given)) return calls[at].program;
    }
    return undefined;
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
    this.calls[this.next] = { names, serials, program };
    this.next = (this.next + 1) % MOST_CALLS;
  }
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

// Threads that wait for others. A step that cannot end yet returns what is left of it, to be tried again later.
import type { Value } from '../ir/kernel-function.js';

export interface Waiting {
  /** Where one of the threads waits. */
  readonly instruction: Value;
  readonly thread: number;
  /** Goes as far as it can. Returns this same object if no thread has moved. */
  resume(): Rest;
}

// biome-ignore lint/suspicious/noConfusingVoidType: most steps never wait, and so return nothing
export type Rest = Waiting | void;

export function waitUntil(
  instruction: Value,
  [thread]: readonly number[],
  isReady: () => boolean,
  then: () => void,
): Rest {
  const waiting: Waiting = { instruction, thread, resume: () => (isReady() ? then() : waiting) };
  return waiting.resume();
}

export function andThen(first: Waiting, next: () => Rest): Waiting {
  const waiting: Waiting = {
    ...first,
    resume() {
      const rest = first.resume();
      if (rest === first) return waiting;
      return rest ? andThen(rest, next) : next();
    },
  };
  return waiting;
}

/** Ends when both have. */
export function together(first: Rest, second: Rest): Rest {
  if (!first || !second) return first || second;
  const waiting: Waiting = {
    ...first,
    resume() {
      const rests = [first.resume(), second.resume()];
      return rests[0] === first && rests[1] === second ? waiting : together(rests[0], rests[1]);
    },
  };
  return waiting;
}

// Launches that repeat. A kernel in a loop is made once: the loop's counter reaches it through its scalar arguments.
import type { Extent, SizeSymbol } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import type { Step } from './program.js';

/** Below the ids of a pipeline's block positions, which are below those of a run's sizes. */
const OUTERMOST_COUNTER_ID = -1024;

/** Loops are told apart by identity. */
export interface Loop {
  readonly counter: SizeSymbol;
  readonly values: readonly number[];
}

/** The last value is the typical one, so that it is the one whose views are checked against their buffers. */
export function counterOf(depth: number, count: number): SizeSymbol {
  return { id: OUTERMOST_COUNTER_ID - depth, minimum: 0, maximum: count - 1, typical: count - 1 };
}

/** A step, for given values of the counters around it. */
type StepMaker = (counters: readonly number[]) => Step;

function stepMaker(step: Step, loops: readonly Loop[]): StepMaker {
  if (loops.length === 0) return () => step;
  // Each scalar is taken apart once, so that a launch costs only a few multiplications.
  const scalars = step.scalars.map((scalar): ((counters: readonly number[]) => Extent | 'fault') => {
    if (scalar === 'fault') return () => scalar;
    let rest: Extent = scalar;
    const factors = loops.map(({ counter }) => {
      const [factor, others] = extent.separate(rest, counter);
      rest = others;
      return factor;
    });
    return (counters) =>
      factors.reduce((sum: Extent, factor, depth) => extent.add(sum, extent.multiply(factor, counters[depth])), rest);
  });
  return (counters) => ({ ...step, scalars: scalars.map((scalar) => scalar(counters)) });
}

/** Every launch in turn. `nests` has the loops around each step, from the outermost. */
export function unroll(steps: readonly Step[], nests: readonly (readonly Loop[])[]): Step[] {
  const makers = steps.map((step, at) => stepMaker(step, nests[at]));
  const launches: Step[] = [];
  const run = (from: number, to: number, counters: readonly number[]): void => {
    for (let at = from, next = at + 1; at < to; at = next++) {
      const loop = nests[at][counters.length];
      if (!loop) {
        launches.push(makers[at](counters));
        continue;
      }
      while (next < to && nests[next][counters.length] === loop) next++;
      for (const value of loop.values) run(at, next, [...counters, value]);
    }
  };
  run(0, steps.length, []);
  return launches;
}

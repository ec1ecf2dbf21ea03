// The race against native oneDNN.
import { type BenchCase, describePass, type Problem, patternOf } from '@tsdnn/bench';
import type { Engine } from '@tsdnn/core';
import { openEngine } from 'tsdnn';
import type { Values } from '../onednn/description.js';
import { ONEDNN_VERSION } from '../onednn/install.js';
import { OnednnSide } from '../onednn/side.js';
import { type Column, RATE_COLUMNS, Results, TIME_COLUMNS } from '../results.js';
import type { Settings } from '../settings.js';
import { type Admission, type PrimitivePeer, racePrimitives, readCases } from './primitives.js';

export const ONEDNN_NAME = `oneDNN ${ONEDNN_VERSION}`;
export const ONEDNN_COLUMNS: readonly Column[] = [...TIME_COLUMNS, ...RATE_COLUMNS];

export async function raceOnednn(args: readonly string[], settings: Settings): Promise<number> {
  const cases = readCases(args, settings.filter);
  const results = new Results(ONEDNN_NAME, ONEDNN_COLUMNS, settings);
  await raceOnednnCases(cases, settings, results);
  return results.close();
}

export async function raceOnednnCases(
  cases: readonly BenchCase[],
  settings: Settings,
  results: Results,
  admits?: Admission,
  yardstick?: PrimitivePeer,
): Promise<void> {
  await using side = new OnednnSide(settings);
  // It never runs anything here: it only tells which arguments a problem has.
  await using engine = await openEngine('cpu', { threads: 1 });
  const load = (problem: Problem): Promise<string> => side.loadProblem(problem, patterns(engine, problem));
  await racePrimitives(cases, { side, load }, settings, results, admits, yardstick);
}

/** The values that tsdnn's side is timed on. */
function patterns(engine: Engine, problem: Problem): Record<string, Values> {
  const { descriptors } = describePass(engine, problem);
  const earlier = problem.forward && describePass(engine, problem.forward).descriptors;
  const entries = Object.entries({ ...earlier, ...descriptors }).map(([name, descriptor]) => {
    const { shape, dtype } = descriptor;
    return [name, { shape, dtype, data: patternOf(problem, name, descriptor) }];
  });
  return Object.fromEntries(entries);
}

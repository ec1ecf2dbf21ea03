// The race against native oneDNN.
import { describePass, type Problem, patternOf } from '@tsdnn/bench';
import type { Engine } from '@tsdnn/core';
import { openEngine } from 'tsdnn';
import type { Values } from '../onednn/description.js';
import { ONEDNN_VERSION } from '../onednn/install.js';
import { OnednnSide } from '../onednn/side.js';
import { RATE_COLUMNS, Results, TIME_COLUMNS } from '../results.js';
import type { Settings } from '../settings.js';
import { racePrimitives, readCases } from './primitives.js';

export async function raceOnednn(args: readonly string[], settings: Settings): Promise<number> {
  const cases = readCases(args, settings.filter);
  await using side = new OnednnSide(settings);
  // It never runs anything here: it only tells which arguments a problem has.
  await using engine = await openEngine('cpu', { threads: 1 });
  const results = new Results(`oneDNN ${ONEDNN_VERSION}`, [...TIME_COLUMNS, ...RATE_COLUMNS], settings);
  await racePrimitives(
    cases,
    { side, load: (problem) => side.loadProblem(problem, patterns(engine, problem)) },
    settings,
    results,
  );
  return results.close();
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

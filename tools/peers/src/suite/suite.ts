// A suite is a list of races, each with its targets. It runs them, and ends with every figure beside its target.
import { createRandom } from '@tsdnn/reference';
import { type Column, type NamedRow, Results } from '../results.js';
import type { Settings } from '../settings.js';
import { formatVerdict, judge, type Target, type Verdict } from './targets.js';

export interface SuiteSettings extends Settings {
  /** Keeps the sections whose name matches. */
  readonly only?: RegExp;
  /** How many problems of each section to race. Default: all. */
  readonly sample?: number;
  readonly seed: number;
}

export interface Section<Own extends SuiteSettings = SuiteSettings> {
  readonly name: string;
  readonly peer: string;
  readonly columns: readonly Column[];
  readonly targets: readonly Target[];
  /** What it needs whatever the command line says, such as a cap on the instruction set. */
  readonly overrides?: Partial<Settings>;
  race(results: Results, settings: Own): Promise<void>;
}

/** The problems that `--sample` and `--seed` choose, in their order. */
export function sampled<Item>(items: readonly Item[], { sample, seed }: SuiteSettings): Item[] {
  const random = createRandom(seed);
  const keys = items.map(() => random());
  const limit = keys.toSorted((first, second) => first - second)[sample ?? items.length] ?? Infinity;
  return items.filter((_, at) => keys[at] < limit);
}

/** Gives the exit status: 1 if a row failed or a target was missed. */
export async function runSuite<Own extends SuiteSettings>(
  sections: readonly Section<Own>[],
  settings: Own,
  write: (line: string) => void = console.log,
): Promise<number> {
  const chosen = sections.filter(({ name }) => settings.only?.test(name) ?? true);
  if (chosen.length === 0) {
    throw new Error(`no section is left to run; there are: ${sections.map(({ name }) => name).join(', ')}`);
  }
  const rows: Record<string, readonly NamedRow[]> = {};
  const verdicts: Verdict[] = [];
  for (const section of chosen) {
    const own = { ...settings, ...section.overrides };
    if (!settings.json) write(`\n${section.name}`);
    const results = new Results(section.peer, section.columns, own, write);
    await section.race(results, own);
    rows[section.name] = results.rows;
    verdicts.push(...section.targets.map((target) => judge(section.name, target, results.rows)));
  }
  const failures = Object.values(rows).flatMap((all) => all.filter(({ failure }) => failure));
  if (settings.json) write(JSON.stringify({ settings, rows, verdicts }, null, 2));
  else {
    write('\n  figure   target');
    for (const verdict of verdicts) write(formatVerdict(verdict));
    for (const { problem, failure } of failures) write(`FAILED: ${problem}: ${failure}`);
  }
  return failures.length > 0 || verdicts.some(({ isMissed }) => isMissed) ? 1 : 0;
}

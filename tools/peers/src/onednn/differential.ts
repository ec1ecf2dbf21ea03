// Runs problems on tsdnn and on native oneDNN with the same inputs, and compares what they accept and what they give.
import { type BenchCase, describePass, type Problem, runCase, Workload } from '@tsdnn/bench';
import type { DataType, Engine } from '@tsdnn/core';
import { encode, formatOf, relativeL2 } from '@tsdnn/reference';
import { openEngine } from 'tsdnn';
import { readCases } from '../races/primitives.js';
import type { Settings } from '../settings.js';
import { DeclinedError, EndedError } from '../side.js';
import type { Values } from './description.js';
import { knownFault } from './known-faults.js';
import { OnednnSide, PRIVATE_ARGUMENTS } from './side.js';

/** Relative L2 errors, beyond a step of the output's type. oneDNN may keep what lies between in a narrow type too. */
const TOLERANCE = 1e-4;
const NARROW_TOLERANCE = 2e-2;

/** The last two are failures. */
const VERDICTS = ['agree', 'random', 'only tsdnn', 'neither', 'known difference', 'ONLY ONEDNN', 'DIFFER'] as const;

type Finding = readonly [verdict: (typeof VERDICTS)[number], detail?: string];

export async function compareWithOnednn(args: readonly string[], settings: Settings): Promise<number> {
  const cases = readCases(args, settings.filter);

  await using engine = await openEngine(settings.engine, { threads: settings.threads, maxIsa: settings.maxIsa });
  const counts = new Map(VERDICTS.map((verdict) => [verdict, 0]));
  let side = new OnednnSide(settings);
  try {
    for (const benchCase of cases) {
      // Where the result goes changes neither it nor oneDNN's consent.
      const problem = { ...benchCase.problem, inPlace: undefined };
      const [verdict, detail] = await compareCase(engine, side, { ...benchCase, problem }).catch(
        async (error: unknown): Promise<Finding> => {
          if (!(error instanceof EndedError)) throw error;
          await side[Symbol.asyncDispose]();
          side = new OnednnSide(settings);
          return ['only tsdnn', error.message];
        },
      );
      counts.set(verdict, (counts.get(verdict) ?? 0) + 1);
      console.log(`${verdict}${detail ? ` (${detail})` : ''}: ${benchCase.reproducer.join(' ')}`);
    }
  } finally {
    await side[Symbol.asyncDispose]();
  }
  console.log([...counts].map(([verdict, count]) => `${verdict}: ${count}`).join(', '));
  return cases.length === 0 || VERDICTS.slice(-2).some((verdict) => counts.get(verdict)) ? 1 : 0;
}

async function compareCase(engine: Engine, side: OnednnSide, benchCase: BenchCase): Promise<Finding> {
  const { problem, common, lacking } = benchCase;
  const refusal = await side.loadProblem(problem).then(
    () => undefined,
    (error: unknown) => (error instanceof DeclinedError ? error.message : Promise.reject(error)),
  );
  if (lacking.length > 0) return [refusal ? 'neither' : 'ONLY ONEDNN', `no support for ${lacking.join(' ')}`];
  const { status, reason } = await runCase(engine, { ...benchCase, common: { ...common, mode: 'I' } });
  if (status !== 'INITIALIZED') return [refusal ? 'neither' : 'ONLY ONEDNN', `${status}: ${reason}`];
  if (refusal) return ['only tsdnn', refusal];
  if (problem.attributes.dropout || problem.attributes.rounding) return ['random'];
  return compareResults(engine, side, problem).catch((error: unknown) =>
    error instanceof DeclinedError ? ['only tsdnn', error.message] : Promise.reject(error),
  );
}

async function compareResults(engine: Engine, side: OnednnSide, problem: Problem): Promise<Finding> {
  using primitive = await describePass(engine, problem).compile();
  using workload = await Workload.forChecking(primitive, problem);
  const earlier = problem.forward && describePass(engine, problem.forward).descriptors;
  const values: Record<string, Values> = {};
  for (const [name, { shape, dtype }] of Object.entries({ ...earlier, ...primitive.descriptors })) {
    values[name] = { shape, dtype, data: encode(dtype, workload.inputs[name]?.data ?? [0, 0]) };
  }
  const implementation = await side.loadProblem(problem, values);
  await side.runBatch(1);
  await workload.runBatch(1);

  const isNarrow = ({ dtype }: Values): boolean => !formatOf(dtype).isInteger && formatOf(dtype).spacing(1) > TOLERANCE;
  const tolerance = problem.attributes.fpmath || Object.values(values).some(isNarrow) ? NARROW_TOLERANCE : TOLERANCE;
  for (const name of workload.outputs.filter((output) => !PRIVATE_ARGUMENTS.includes(output))) {
    const { data } = await workload.result(name);
    const error = errorBeyondRounding(data, await side.read(problem, name, values[name]), values[name].dtype);
    if (error <= tolerance) continue;
    const fault = knownFault(problem, implementation);
    return fault
      ? ['known difference', fault]
      : ['DIFFER', `${name} by ${error.toPrecision(2)} from ${implementation}`];
  }
  return ['agree'];
}

/** The relative L2 error, for which two neighbours in a narrow type count as equal. */
export function errorBeyondRounding(ours: Float64Array, theirs: Float64Array, dtype: DataType): number {
  const { spacing } = formatOf(dtype);
  const nearer = ours.map((value, at) => (Math.abs(value - theirs[at]) <= spacing(theirs[at]) ? theirs[at] : value));
  return relativeL2(nearer, theirs);
}

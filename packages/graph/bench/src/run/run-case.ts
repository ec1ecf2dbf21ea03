// Takes one case as far as its mode asks, and gives benchdnn's status for it.
import { type Engine, InvalidArgumentError, OutOfMemoryError, UnavailableError, UnimplementedError } from '@tsdnn/core';
import type { PrimitiveDescriptor } from '@tsdnn/primitives';
import type { BenchCase, Case } from '../input/cases.js';
import type { CommonValues } from '../input/common-options.js';
import { describePass } from '../problem.js';
import type { Performance } from '../report/perf-template.js';
import { checkAgainstReference, checkBitwise, type Verdict } from './check.js';
import { fitsInMemory, whyBeyondDevice, whyNotInPlace, whyUndefined } from './skipping.js';
import { type TimeLimit, timeRuns } from './timing.js';
import { Workload } from './workload.js';

/** benchdnn's time limit in its fast mode. */
const FAST_MILLISECONDS = 10;

export type Status =
  'PASSED' | 'FAILED' | 'SKIPPED' | 'UNIMPLEMENTED' | 'INVALID_ARGUMENTS' | 'LISTED' | 'INITIALIZED' | 'EXECUTED';

export interface Outcome {
  readonly status: Status;
  readonly reason?: string;
  readonly implementation?: string;
  readonly verdict?: Verdict;
  readonly performance?: Performance;
}

/** The outcome of a case that needs no engine, if it is one. */
export function outcomeWithoutEngine({ common, lacking }: Case, index: number): Outcome | undefined {
  if (index < common.start) return { status: 'SKIPPED', reason: 'Skip-start option hit' };
  if (common.mode === 'L') return { status: 'LISTED' };
  if (lacking.length > 0) return { status: 'UNIMPLEMENTED', reason: `no support for ${lacking.join(' ')}` };
  return undefined;
}

/** Never throws: an error becomes the case's status, and the next case still runs. */
export async function runCase(engine: Engine, benchCase: BenchCase, sourceEngine?: Engine): Promise<Outcome> {
  const { problem, common } = benchCase;
  let implementation: string | undefined;
  try {
    const start = performance.now();
    const descriptor = describePass(engine, problem);
    const describeMilliseconds = performance.now() - start;
    // As one word, so that it can be pasted back as --impl.
    implementation = descriptor.implementation.replace(/[^\w:.+-]+/g, '_');
    if (isFilteredOut(implementation, common)) return { status: 'SKIPPED', reason: 'Skip-impl option hit' };
    const fits = !common['mem-check'] || common.mode === 'I' || fitsInMemory(engine, descriptor, isChecked(common));
    const reason = fits ? whyNotInPlace(problem, descriptor) : 'Not enough RAM';
    if (reason) return { status: 'SKIPPED', reason };
    return { ...(await compileAndRun(benchCase, descriptor, describeMilliseconds, sourceEngine)), implementation };
  } catch (error) {
    const status = statusOf(error);
    const reason =
      implementation === undefined &&
      status !== 'FAILED' &&
      (whyUndefined(problem) ?? whyBeyondDevice(engine, problem));
    if (reason) return { status: 'SKIPPED', reason };
    return { ...failureOf(error), implementation };
  }
}

export function isChecked({ mode }: CommonValues): boolean {
  return mode === 'C' || mode === 'CP' || mode === 'B';
}

async function compileAndRun(
  { problem, common }: BenchCase,
  descriptor: PrimitiveDescriptor,
  describeMilliseconds: number,
  sourceEngine?: Engine,
): Promise<Outcome> {
  const { mode } = common;
  const { descriptors, outputs } = descriptor;
  const start = performance.now();
  using primitive = await descriptor.compile();
  const compileMilliseconds = performance.now() - start;
  if (mode === 'I') return { status: 'INITIALIZED' };

  using workload = await (isChecked(common) ? Workload.forChecking : Workload.forTiming)(
    primitive,
    problem,
    sourceEngine,
  );
  if (mode === 'R') {
    await workload.runBatch(1);
    return { status: 'EXECUTED' };
  }
  let verdict: Verdict | undefined;
  if (isChecked(common)) {
    verdict = await (mode === 'B' ? checkBitwise(workload) : checkAgainstReference(workload, problem, descriptors));
    if (verdict.errors > 0) return { status: 'FAILED', verdict };
    if (mode !== 'CP') return { status: 'PASSED', verdict };
  }

  const timing = await timeRuns((count) => workload.runBatch(count), timeLimitOf(common));
  const bytesOf = (names: readonly string[]): number =>
    names.reduce((sum, name) => sum + descriptors[name].byteLength, 0);
  const outputBytes = bytesOf(outputs);
  const inputBytes = bytesOf(Object.keys(descriptors)) - outputBytes;
  return {
    status: verdict ? 'PASSED' : 'EXECUTED',
    verdict,
    performance: {
      timing,
      operations: problem.operations,
      describeMilliseconds,
      compileMilliseconds,
      inputBytes,
      outputBytes,
    },
  };
}

function isFilteredOut(implementation: string, { impl: wanted, 'skip-impl': unwanted }: CommonValues): boolean {
  const isNamed = (name: string): boolean => implementation.includes(name);
  return unwanted.some(isNamed) || (wanted.length > 0 && !wanted.some(isNamed));
}

export function timeLimitOf(common: CommonValues): TimeLimit {
  const milliseconds = common.mode === 'F' ? FAST_MILLISECONDS : common['max-ms-per-prb'];
  return { milliseconds, runs: common['fix-times-per-prb'] };
}

export function failureOf(error: unknown): Outcome {
  return { status: statusOf(error), reason: error instanceof Error ? error.message : String(error) };
}

function statusOf(error: unknown): Status {
  if (error instanceof UnimplementedError) return 'UNIMPLEMENTED';
  if (error instanceof InvalidArgumentError) return 'INVALID_ARGUMENTS';
  return error instanceof OutOfMemoryError || error instanceof UnavailableError ? 'SKIPPED' : 'FAILED';
}

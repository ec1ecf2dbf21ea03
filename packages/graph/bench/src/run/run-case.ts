// Takes one case of a primitive as far as its mode asks, and gives benchdnn's status for it.
import type { Engine } from '@tsdnn/core';
import type { PrimitiveDescriptor } from '@tsdnn/primitives';
import type { BenchCase } from '../input/cases.js';
import type { CommonValues } from '../input/common-options.js';
import { describePass } from '../problem.js';
import { checkAgainstReference } from './check.js';
import { isChecked, runInMode } from './modes.js';
import { failureOf, type Outcome } from './outcome.js';
import { fitsInMemory, whyBeyondDevice, whyNotInPlace, whyUndefined } from './skipping.js';
import { Workload } from './workload.js';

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
    const failure = failureOf(error);
    const wasRefused = implementation === undefined && failure.status !== 'FAILED';
    const reason = wasRefused && (whyUndefined(problem) ?? whyBeyondDevice(engine, problem));
    return reason ? { status: 'SKIPPED', reason } : { ...failure, implementation };
  }
}

async function compileAndRun(
  { problem, common }: BenchCase,
  descriptor: PrimitiveDescriptor,
  describeMilliseconds: number,
  sourceEngine?: Engine,
): Promise<Outcome> {
  const start = performance.now();
  using primitive = await descriptor.compile();
  const costs = {
    operations: problem.operations,
    describeMilliseconds,
    compileMilliseconds: performance.now() - start,
  };
  if (common.mode === 'I') return { status: 'INITIALIZED' };

  const load = isChecked(common) ? Workload.forChecking : Workload.forTiming;
  using workload = await load(primitive, problem, sourceEngine);
  return await runInMode(
    common,
    workload,
    () => checkAgainstReference(workload, problem, descriptor.descriptors),
    costs,
  );
}

function isFilteredOut(implementation: string, { impl: wanted, 'skip-impl': unwanted }: CommonValues): boolean {
  const isNamed = (name: string): boolean => implementation.includes(name);
  return unwanted.some(isNamed) || (wanted.length > 0 && !wanted.some(isNamed));
}

// Takes one case as far as its mode asks, and gives benchdnn's status for it.
import { totalmem } from 'node:os';
import { type Engine, InvalidArgumentError, OutOfMemoryError, UnimplementedError } from '@tsdnn/core';
import type { PrimitiveDescriptor } from '@tsdnn/primitives';
import type { BenchCase } from '../input/cases.js';
import type { CommonValues } from '../input/common-options.js';
import type { Performance } from '../report/perf-template.js';
import { checkAgainstReference, checkBitwise, type Verdict } from './check.js';
import { timeRuns } from './timing.js';
import { Workload } from './workload.js';

/** benchdnn's time limit in its fast mode. */
const FAST_MILLISECONDS = 10;

/** A tensor may exist this many times at once: the host's copy, the upload, and the reordered one. */
const HOST_COPIES = 3;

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
export function outcomeWithoutEngine({ common, lacking }: BenchCase, index: number): Outcome | undefined {
  if (index < common.start) return { status: 'SKIPPED', reason: 'Skip-start option hit' };
  if (common.mode === 'L') return { status: 'LISTED' };
  if (lacking.length > 0) return { status: 'UNIMPLEMENTED', reason: `no support for ${lacking.join(' ')}` };
  return undefined;
}

/** Never throws: an error becomes the case's status, and the next case still runs. */
export async function runCase(engine: Engine, benchCase: BenchCase): Promise<Outcome> {
  let implementation: string | undefined;
  try {
    const start = performance.now();
    const descriptor = benchCase.problem.describe(engine);
    const describeMilliseconds = performance.now() - start;
    // As one word, so that it can be pasted back as --impl.
    implementation = descriptor.implementation.replace(/[^\w:.+-]+/g, '_');
    if (isFilteredOut(implementation, benchCase.common)) return { status: 'SKIPPED', reason: 'Skip-impl option hit' };
    return { ...(await compileAndRun(engine, benchCase, descriptor, describeMilliseconds)), implementation };
  } catch (error) {
    return { status: statusOf(error), reason: error instanceof Error ? error.message : String(error), implementation };
  }
}

async function compileAndRun(
  engine: Engine,
  { problem, common }: BenchCase,
  descriptor: PrimitiveDescriptor,
  describeMilliseconds: number,
): Promise<Outcome> {
  const { mode } = common;
  const sizes = Object.values(descriptor.descriptors).map(({ byteLength }) => byteLength);
  if (common['mem-check'] && mode !== 'I' && !fits(engine, sizes))
    return { status: 'SKIPPED', reason: 'Not enough RAM' };

  const start = performance.now();
  using primitive = await descriptor.compile();
  const compileMilliseconds = performance.now() - start;
  if (mode === 'I') return { status: 'INITIALIZED' };

  using workload = await Workload.load(engine, primitive, problem);
  if (mode === 'R') {
    await workload.runBatch(1);
    return { status: 'EXECUTED' };
  }
  let verdict: Verdict | undefined;
  if (mode !== 'P' && mode !== 'F') {
    verdict = await (mode === 'B' ? checkBitwise(workload) : checkAgainstReference(workload, problem));
    if (verdict.errors > 0) return { status: 'FAILED', verdict };
    if (mode !== 'CP') return { status: 'PASSED', verdict };
  }

  const timing = await timeRuns((count) => workload.runBatch(count), {
    milliseconds: mode === 'F' ? FAST_MILLISECONDS : common['max-ms-per-prb'],
    runs: common['fix-times-per-prb'],
  });
  const outputBytes = descriptor.descriptors.dst.byteLength;
  const inputBytes = sumOf(sizes) - outputBytes;
  return {
    status: verdict ? 'PASSED' : 'EXECUTED',
    verdict,
    performance: { timing, describeMilliseconds, compileMilliseconds, inputBytes, outputBytes },
  };
}

function fits({ device, capabilities }: Engine, sizes: readonly number[]): boolean {
  const hostBytes = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  const room = Math.min(device.memoryBytes, hostBytes / HOST_COPIES);
  return sumOf(sizes) <= room && Math.max(...sizes) <= capabilities.maxAllocationBytes;
}

function sumOf(sizes: readonly number[]): number {
  return sizes.reduce((sum, size) => sum + size);
}

function isFilteredOut(implementation: string, { impl: wanted, 'skip-impl': unwanted }: CommonValues): boolean {
  const isNamed = (name: string): boolean => implementation.includes(name);
  return unwanted.some(isNamed) || (wanted.length > 0 && !wanted.some(isNamed));
}

function statusOf(error: unknown): Status {
  if (error instanceof UnimplementedError) return 'UNIMPLEMENTED';
  if (error instanceof InvalidArgumentError) return 'INVALID_ARGUMENTS';
  return error instanceof OutOfMemoryError ? 'SKIPPED' : 'FAILED';
}

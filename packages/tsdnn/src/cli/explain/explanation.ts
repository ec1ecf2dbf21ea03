// Times a subject's kernels, and gathers all that the reports show.
import type { Engine } from '@tsdnn/core';
import type { KernelInfo } from '@tsdnn/graph';
import type { Port, Subject } from './subject.js';

/** Each time is the median of this many runs, or of as many as fit the limit. */
const MOST_RUNS = 51;
const LIMIT_MILLISECONDS = 1000;

export interface ExplainedKernel extends Omit<KernelInfo, 'after'> {
  /** The positions of the kernels whose results it reads. */
  readonly sources: readonly number[];
  readonly microseconds: number;
}

export interface Totals {
  /** The sum of the kernels' times. */
  readonly microseconds: number;
  /** Of a whole run without profiling, with the copies of inputs and outputs. */
  readonly runMicroseconds: number;
  readonly ops: number;
  readonly operations: number;
  readonly bytesRead: number;
  readonly bytesWritten: number;
  readonly constantBytes: number;
  /** The most at any time. */
  readonly scratchBytes: number;
}

export interface Explanation {
  readonly file: string;
  readonly engine: string;
  readonly device: string;
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
  readonly totals: Totals;
  readonly kernels: readonly ExplainedKernel[];
}

async function sample<Result>(measure: () => Promise<Result>): Promise<Result[]> {
  const end = performance.now() + LIMIT_MILLISECONDS;
  const results = [await measure()];
  while (results.length < MOST_RUNS && performance.now() < end) results.push(await measure());
  return results;
}

function median(values: readonly number[]): number {
  return values.toSorted((first, second) => first - second)[Math.floor(values.length / 2)];
}

export async function explain({ device, stream }: Engine, file: string, subject: Subject): Promise<Explanation> {
  const runs = await sample(async () => {
    const start = performance.now();
    await subject.run();
    return (performance.now() - start) * 1000;
  });
  const profiles = await sample(async () => (await stream.profile(subject.run)).flatMap(({ launches }) => launches));
  const kernels = subject.kernels.map(({ after, ...kernel }, at) => ({
    ...kernel,
    sources: after.map((distance) => at - distance),
    microseconds: median(profiles.map((launches) => launches[at].microseconds)),
  }));
  const sumOf = (field: Exclude<keyof Totals, 'runMicroseconds' | 'ops'>): number =>
    kernels.reduce((sum, kernel) => sum + kernel[field], 0);
  const totals = {
    microseconds: sumOf('microseconds'),
    runMicroseconds: median(runs),
    ops: new Set(kernels.flatMap(({ ops }) => ops)).size,
    operations: sumOf('operations'),
    bytesRead: sumOf('bytesRead'),
    bytesWritten: sumOf('bytesWritten'),
    constantBytes: sumOf('constantBytes'),
    scratchBytes: kernels.reduce((most, { scratchBytes }) => Math.max(most, scratchBytes), 0),
  };
  const { inputs, outputs } = subject;
  return { file, engine: device.engine, device: device.name, inputs, outputs, totals, kernels };
}

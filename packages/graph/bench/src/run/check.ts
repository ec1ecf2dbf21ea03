// The two checks of a result: against the f64 reference, and against a second run.
import { elementCount } from '@tsdnn/core';
import { compare, sampleIndices, withPostOps } from '@tsdnn/reference';
import type { Problem } from '../drivers/driver.js';
import { referencePostOps } from '../drivers/post-ops.js';
import type { Workload } from './workload.js';

/** What the reference does in about half a second, counted like a problem's operations. */
const REFERENCE_OPERATIONS = 2e8;

/** Finding an element's coordinates costs about as much as this many operations. */
const OPERATIONS_PER_ELEMENT = 200;

/** However long each sum is, a sample covers the corners and some of every border. */
const MIN_SAMPLE = 256;

const SAMPLE_SEED = 1;

export interface Verdict {
  /** The elements that were compared, and those of them that were wrong. */
  readonly total: number;
  readonly errors: number;
  /** A line for each of the first few faults. */
  readonly faults: readonly string[];
}

/** Runs a fresh workload once. A small result is compared whole, a large one on a sample and wherever it is NaN. */
export async function checkAgainstReference(workload: Workload, problem: Problem): Promise<Verdict> {
  const { inputs, destination } = workload;
  const hasGaps = destination.descriptor.byteLength > inputs.dst.data.byteLength;
  const countOutside = async (elements: Float32Array): Promise<number> =>
    hasGaps ? countNonZero((await destination.read()) as Float32Array) - countNonZero(elements) : 0;

  const outsideBefore = await countOutside(inputs.dst.data);
  await workload.runBatch(1);
  const result = await workload.result();
  const strays = Math.abs((await countOutside(result.data)) - outsideBefore);

  const count = elementCount(result.shape);
  const cost = problem.operations / (count || 1) + OPERATIONS_PER_ELEMENT;
  const size = Math.max(Math.ceil(REFERENCE_OPERATIONS / cost), MIN_SAMPLE);
  const indices = count > size ? withUnwritten(sampleIndices(result.shape, size, SAMPLE_SEED), result.data) : undefined;
  const reference = withPostOps(problem.reference(inputs), referencePostOps(problem.postOps, inputs));
  const { total, errors, mismatches } = compare(result, reference, indices);

  const faults = mismatches.map(
    ({ coordinates, actual, value, tolerance }) =>
      `[DST][${coordinates.join(':')}] expected:${value} got:${actual} tolerance:${tolerance.toPrecision(3)}`,
  );
  if (strays > 0) faults.push(`[DST] ${strays} values were written to the padding or between the elements`);
  return { total, errors: errors + strays, faults };
}

/** Runs twice from the same start, and compares the destination's bits. */
export async function checkBitwise(workload: Workload): Promise<Verdict> {
  const start = await workload.destination.read();
  const runFromStart = async (): Promise<Int32Array> => {
    workload.destination.write(start);
    await workload.runBatch(1);
    return new Int32Array((await workload.destination.read()).buffer);
  };
  const [first, second] = [await runFromStart(), await runFromStart()];
  const errors = first.reduce((count, bits, index) => count + Number(bits !== second[index]), 0);
  return { total: first.length, errors, faults: errors > 0 ? ['[DST] two runs gave different bits'] : [] };
}

/** Adds places where the poison is left, at most doubling the sample, since a post-op may make many NaNs by right. */
function withUnwritten(sampled: readonly number[], data: Float32Array): number[] {
  const indices = new Set(sampled);
  for (let index = 0; index < data.length && indices.size < 2 * sampled.length; index++) {
    if (Number.isNaN(data[index])) indices.add(index);
  }
  return [...indices];
}

function countNonZero(data: Float32Array): number {
  return data.reduce((count, value) => count + Number(value !== 0), 0);
}

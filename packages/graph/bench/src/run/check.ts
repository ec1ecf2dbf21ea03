// The two checks of a result: against the f64 reference, and against a second run.
import type { MemoryDescriptor } from '@tsdnn/core';
import { compare, isFairMask, type Reference, sampleIndices, type Tensor } from '@tsdnn/reference';
import type { Tensors } from '../drivers/driver.js';
import type { Problem } from '../problem.js';
import { expectedOutputs } from './expectation.js';
import { type Contents, poisonOf } from './layout.js';
import type { Runnable } from './modes.js';
import type { Workload } from './workload.js';

/** What the reference does in about a tenth of a second, counted like a contraction's operations. */
const REFERENCE_OPERATIONS = 4e7;

/** Finding an element's coordinates, in an input or in the result, costs about as much as this many operations. */
export const OPERATIONS_PER_ELEMENT = 200;

/** However long each sum is, a sample covers the corners and some of every border. */
const MIN_SAMPLE = 256;

/** This many find a fault that touches one element in a thousand, all but surely. */
const MAX_SAMPLE = 2 ** 14;

const SAMPLE_SEED = 1;

export interface Verdict {
  /** The elements that were compared, and those of them that were wrong. */
  readonly total: number;
  readonly errors: number;
  /** A line for each of the first few faults. */
  readonly faults: readonly string[];
}

export function joinVerdicts(verdicts: readonly Verdict[]): Verdict {
  const sum = (field: 'total' | 'errors'): number => verdicts.reduce((count, verdict) => count + verdict[field], 0);
  return { total: sum('total'), errors: sum('errors'), faults: verdicts.flatMap(({ faults }) => faults) };
}

function labelOf(name: string): string {
  return `[${name.replace(/(?=[A-Z])/g, '_').toUpperCase()}]`;
}

export function fault(name: string, errors: number, problem: string): Verdict {
  return { total: 0, errors, faults: errors > 0 ? [`${labelOf(name)} ${problem}`] : [] };
}

/** Runs a fresh workload once. A small result is compared whole, a large one on a sample and where poison is left. */
export async function checkAgainstReference(
  workload: Workload,
  problem: Problem,
  descriptors: Tensors<MemoryDescriptor>,
): Promise<Verdict> {
  await workload.runBatch(1);
  const { inputs } = workload;
  const results: Record<string, Tensor & Contents> = {};
  for (const name of workload.outputs) results[name] = await workload.result(name);
  const expected = expectedOutputs({ problem, descriptors, inputs, results });

  const verdicts = Object.entries(results).flatMap(([name, result]) => {
    const { strays } = result;
    const outside = fault(name, strays, `${strays} values in the padding or between the elements are wrong`);
    if (name === 'dropoutMask') {
      const isFair = isFairMask({ probability: inputs.dropoutProbability.data[0], mask: result });
      return [outside, fault(name, Number(!isFair), 'is not a mask of 0 and 1 with the probability that was given')];
    }
    const reference = expected[name];
    if (!reference) return [outside, fault(name, Number(name !== 'workspace'), 'has no reference')];
    const work = problem.operations ?? OPERATIONS_PER_ELEMENT * (inputs.src ?? result).data.length;
    const indices = chooseSample(result, work, poisonOf(descriptors[name].dtype));
    return [compareOutput(name, result, reference, indices), outside];
  });
  return joinVerdicts(verdicts);
}

export function compareOutput(
  name: string,
  result: Tensor,
  reference: Reference,
  indices?: readonly number[],
): Verdict {
  const { total, errors, mismatches } = compare(result, reference, indices);
  const faults = mismatches.map(
    ({ coordinates, actual, value, tolerance }) =>
      `${labelOf(name)}[${coordinates.join(':')}] expected:${value} got:${actual} tolerance:${tolerance.toPrecision(3)}`,
  );
  return { total, errors, faults };
}

/** Undefined if every element can be afforded. Poison at most doubles the sample, since it may be the right result. */
export function chooseSample({ shape, data }: Tensor, work: number, poison: number): number[] | undefined {
  const affordable = Math.ceil(REFERENCE_OPERATIONS / (work / data.length + OPERATIONS_PER_ELEMENT));
  if (!(data.length > Math.max(affordable, MIN_SAMPLE))) return undefined;
  const size = Math.min(Math.max(affordable, MIN_SAMPLE), MAX_SAMPLE);
  const indices = new Set(sampleIndices(shape, size, SAMPLE_SEED));
  for (let index = 0; index < data.length && indices.size < 2 * size; index++) {
    if (Object.is(data[index], poison)) indices.add(index);
  }
  return [...indices];
}

/** Runs twice from the same start, and compares the bytes of each output. */
export async function checkBitwise(workload: Runnable): Promise<Verdict> {
  const memories = workload.outputs.map((name) => workload.memories[name]);
  const starts = await Promise.all(memories.map((memory) => memory.read()));
  const runFromStart = async (): Promise<Uint8Array[]> => {
    for (const [index, memory] of memories.entries()) memory.write(starts[index]);
    await workload.runBatch(1);
    return Promise.all(memories.map(async (memory) => new Uint8Array((await memory.read()).buffer)));
  };
  const [first, second] = [await runFromStart(), await runFromStart()];
  return joinVerdicts(
    workload.outputs.map((name, output) => {
      const errors = first[output].reduce((count, byte, index) => count + Number(byte !== second[output][index]), 0);
      return { ...fault(name, errors, 'two runs gave different bits'), total: first[output].length };
    }),
  );
}

// What both sides are told of a problem, and the files from which they take the same random values.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { arrayTypeOf, byteLengthOf, type DataType, elementCount, type HostTensor } from '@tsdnn/core';
import { encode, randomTensor, sampleIndices } from '@tsdnn/reference';
import { bytesOf, type GpuProblem, type Operand, type Work } from './problems.js';

/** A tensor's values repeat after so many. No row's length is a multiple of this prime, so a wrong index still shows. */
const PERIOD = 131_071;

const SAMPLES = 4096;

/** A recording repeats a kernel until it takes about this long, which hides either side's cost of a launch. */
const RECORDING_MICROSECONDS = 200;
const MOST_REPEATS = 50;

/** About the rates of today's largest GPUs, for a microsecond. They only choose the repeats. */
const [OPERATIONS_RATE, BYTES_RATE] = [5e8, 2e6];

export interface Source extends Operand {
  readonly dtype: DataType;
  /** Holds one period of the values. */
  readonly file: string;
}

export interface CheckedRequest {
  readonly kind: 'checked';
  readonly work: Work;
  readonly dtype: DataType;
  readonly sources: readonly Source[];
  /** Row-major positions in the output. */
  readonly samples: readonly number[];
  /** How many times one run computes the problem. */
  readonly repeats: number;
  readonly againstCopy: boolean;
}

/** Numbers are text, since JSON has no NaN. */
export interface CheckedAnswer {
  readonly implementation: string;
  readonly result?: readonly string[];
  /** Computed in strict f32 by the peer. */
  readonly reference?: readonly string[];
}

/** Writes the values that it needs to `folder`, unless they are there. */
export function requestOf(problem: GpuProblem, folder: string): CheckedRequest {
  const { work, dtype, operations = 0, againstCopy = false } = problem;
  const sources = problem.operands.map((operand, seed): Source => {
    const source = { dtype, ...operand };
    const [min, max] = source.range;
    const file = join(folder, [source.dtype, min, max, seed].join('_'));
    if (!existsSync(file)) {
      const { data } = randomTensor([PERIOD], { seed, min, max });
      writeFileSync(file, encode(source.dtype, source.dtype === 's64' ? data.map(Math.floor) : data));
    }
    return { ...source, file };
  });
  const microseconds = Math.max(operations / OPERATIONS_RATE, bytesOf(problem) / BYTES_RATE);
  const repeats =
    work.kind === 'network' ? 1 : Math.min(Math.ceil(RECORDING_MICROSECONDS / microseconds), MOST_REPEATS);
  const samples = sampleIndices(problem.output, SAMPLES, 0);
  return { kind: 'checked', work, dtype, sources, samples, repeats, againstCopy };
}

export function readSource({ shape, dtype, file }: Source): Required<HostTensor> {
  const bytes = Buffer.allocUnsafeSlow(byteLengthOf(dtype, elementCount(shape))).fill(readFileSync(file));
  return { shape, dtype, data: new (arrayTypeOf(dtype))(bytes.buffer) };
}

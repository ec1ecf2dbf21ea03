// The race against native oneDNN. drivers/onednn.cpp reads the descriptions that are written here.
import type { Problem, ProblemPostOp, WindowParameters } from '@tsdnn/bench';
import type { DescriptorOptions } from '@tsdnn/core';
import { RATE_COLUMNS, Results, TIME_COLUMNS } from '../results.js';
import type { Settings } from '../settings.js';
import type { Program } from '../side.js';
import { installOnednnDriver, ONEDNN_VERSION } from './onednn-install.js';
import { plainLayout, racePrimitives, readCases } from './primitives.js';

export const ONEDNN_ISA_NAMES = { avx2: 'AVX2', avx512: 'AVX512_CORE' } as const;

type Word = string | number;

export async function raceOnednn(args: readonly string[], settings: Settings): Promise<number> {
  const cases = readCases(args);
  const program = onednnProgram(settings);
  const results = new Results(`oneDNN ${ONEDNN_VERSION}`, [...TIME_COLUMNS, ...RATE_COLUMNS], settings);
  await racePrimitives(cases, { program, describe: describeForOnednn }, settings, results);
  return results.close();
}

export function onednnProgram({ threads, maxIsa }: Settings): Program {
  const env = { OMP_NUM_THREADS: String(threads), ONEDNN_MAX_CPU_ISA: maxIsa ? ONEDNN_ISA_NAMES[maxIsa] : 'DEFAULT' };
  return { name: 'oneDNN', command: installOnednnDriver(), args: [], env };
}

/** Words: the driver, four tensors, the post-ops, and a convolution's window. A list starts with its length. */
export function describeForOnednn(driver: string, { tensors, postOps, parameters }: Problem): string {
  const words = [driver, ...[tensors.src, tensors.weights, tensors.bias, tensors.dst].flatMap(tensorWords)];
  words.push(postOps.length, ...postOps.flatMap(postOpWords));
  if (driver === 'conv') {
    const { strides, dilations, padding, paddingEnd } = parameters as WindowParameters;
    // oneDNN's dilation counts gaps.
    words.push(...[strides, dilations.map((dilation) => dilation - 1), padding, paddingEnd].flatMap(listWords));
  }
  return words.join(' ');
}

function listWords(values: readonly number[]): Word[] {
  return [values.length, ...values];
}

/** A shape and strides. No strides mean `any`, and no shape means no tensor. */
function tensorWords(options?: DescriptorOptions): Word[] {
  if (!options) return [0, 0];
  const { shape, strides } = plainLayout(options);
  return [shape, strides ?? []].flatMap(listWords);
}

function postOpWords(postOp: ProblemPostOp): Word[] {
  switch (postOp.kind) {
    case 'sum':
      return ['sum', postOp.scale];
    case 'eltwise':
      return ['eltwise', postOp.algorithm, postOp.alpha, postOp.beta];
    case 'binary':
      return ['binary', postOp.algorithm, ...tensorWords(postOp.src1)];
    case 'prelu':
      return ['prelu', ...listWords(postOp.weights.shape)];
  }
}

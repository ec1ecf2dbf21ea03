// oneDNN's numbers for the arguments that tsdnn names.
import type { Problem } from '@tsdnn/bench';
import { DeclinedError } from '../side.js';

export const IDS: Readonly<Record<string, number>> = {
  src: 1,
  src0: 1,
  src1: 2,
  src2: 3,
  srcLayer: 1,
  srcIter: 2,
  srcIterC: 3,
  attention: 4,
  dst: 17,
  dstLayer: 17,
  dstIter: 18,
  dstIterC: 19,
  weights: 33,
  weightsLayer: 33,
  weightsIter: 34,
  weightsPeephole: 35,
  weightsProjection: 36,
  bias: 41,
  mean: 49,
  variance: 50,
  scale: 51,
  shift: 52,
  diffScale: 255,
  diffShift: 256,
  roundingSeed: 508,
  dropoutMask: 509,
  dropoutProbability: 510,
  dropoutSeed: 511,
};

/** Each is added to the number of another argument. */
const GRADIENT = 128;
const MULTIPLE_SOURCES = 1024;
const FACTORS = { Scales: 4096, ZeroPoints: 8192 } as const;
export const DEPTHWISE = 16384;
const POST_OP = 32768;

const SPARSE_PART = /(Indices|Pointers|Rows)$/;

/** A sparse tensor is one argument with three buffers: values, columns and pointers, or values, rows and columns. */
export function bufferIndex({ tensors }: Problem, name: string): number {
  const [part] = SPARSE_PART.exec(name) ?? [];
  const isCsr = Object.values(tensors).some((tensor) => Reflect.get(tensor, 'encoding') === 'csr');
  return part ? (isCsr ? ['Indices', 'Pointers'] : ['Rows', 'Indices']).indexOf(part) + 1 : 0;
}

export function argumentId(problem: Problem, name: string): number {
  const [, source] = /^src(\d+)$/.exec(name) ?? [];
  if (source && ['concat', 'sum'].includes(problem.operation)) return MULTIPLE_SOURCES + Number(source);
  if (Object.hasOwn(IDS, name)) return IDS[name];

  const [, position, part] = /^postOp(\d+)(.*)$/.exec(name) ?? [];
  if (position) {
    const kind = problem.attributes.postOps?.[Number(position)].kind;
    if (kind === 'depthwise')
      return DEPTHWISE + argumentId(problem, part === '' || part === 'Scales' ? `weights${part}` : lowerFirst(part));
    return POST_OP * (Number(position) + 1) + (kind === 'prelu' ? IDS.weights : part ? IDS.src2 : IDS.src1);
  }
  const [, tensor, factors] = /^(.+?)(Scales|ZeroPoints)$/.exec(name) ?? [];
  if (tensor) return FACTORS[factors as keyof typeof FACTORS] + argumentId(problem, tensor);
  if (SPARSE_PART.test(name)) return IDS[name.replace(SPARSE_PART, '')];
  if (name.startsWith('diff')) return GRADIENT + argumentId(problem, lowerFirst(name.slice('diff'.length)));
  throw new DeclinedError(`oneDNN: its driver has no argument ${name}`);
}

function lowerFirst(text: string): string {
  return text[0].toLowerCase() + text.slice(1);
}

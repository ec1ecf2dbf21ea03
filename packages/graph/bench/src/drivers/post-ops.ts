// --attr-post-ops: its grammar, and the post-ops that it gives for a destination of some shape.
import { type DescriptorOptions, describeValue, InvalidArgumentError, MAX_RANK, type Shape } from '@tsdnn/core';
import {
  type BinaryAlgorithm,
  binaryAlgorithms,
  type EltwiseAlgorithm,
  eltwiseAlgorithms,
  type PostOp as ReferencePostOp,
  type Tensor,
} from '@tsdnn/reference';
import { parseSizes } from '../input/descriptors.js';
import { type Option, parseChoice, parseInteger, parseReal } from '../input/option.js';
import { maskShape, parseDataType, parseFormatTag, SUPPORTED_TYPE } from './tensor-options.js';

/** oneDNN's limit. */
const MAX_POST_OPS = 32;

const POLICY_MASKS = {
  common: 0,
  per_dim_0: 1,
  per_dim_1: 2,
  per_oc: 2,
  per_dim_01: 3,
  per_dim_2: 4,
  per_dim_3: 8,
  per_tensor: 2 ** MAX_RANK - 1,
} as const;

const LACKING_KINDS: readonly string[] = ['dw', 'select'];

/** A post-op as the primitives take it, with every default filled in. */
export type ProblemPostOp =
  | { readonly kind: 'eltwise'; readonly algorithm: EltwiseAlgorithm; readonly alpha: number; readonly beta: number }
  | { readonly kind: 'sum'; readonly scale: number }
  | { readonly kind: 'binary'; readonly algorithm: BinaryAlgorithm; readonly src1: DescriptorOptions }
  | { readonly kind: 'prelu'; readonly weights: DescriptorOptions };

/** `channelAxis` is the axis that a prelu's `per_oc` means. For a binary post-op it is always axis 1. */
type Binder = (dst: Shape, channelAxis: number) => ProblemPostOp;

/** Undefined stands for a post-op that tsdnn lacks. */
type Chain = readonly (Binder | undefined)[];

export const postOpsOption: Option<Chain> = {
  default: '',
  parse(text): Chain {
    // A plus after `1e` belongs to the number.
    const entries = text === '' ? [] : text.split(/(?<!\de)\+/i);
    if (entries.length > MAX_POST_OPS) throw new InvalidArgumentError('post-ops', `expected at most ${MAX_POST_OPS}`);
    return entries.map(parsePostOp);
  },
  supports: (chain) => !chain.includes(undefined),
};

export function bindPostOps(chain: Chain, dst: Shape, channelAxis: number): ProblemPostOp[] {
  return chain.flatMap((bind) => bind?.(dst, channelAxis) ?? []);
}

/** The same chain for the reference. `inputs` holds the post-ops' tensors, and `dst` as it was before the run. */
export function referencePostOps(
  postOps: readonly ProblemPostOp[],
  inputs: Readonly<Record<string, Tensor>>,
): ReferencePostOp[] {
  return postOps.map((postOp, index): ReferencePostOp => {
    if (postOp.kind === 'sum') return { ...postOp, dst: inputs.dst };
    if (postOp.kind === 'binary') return { ...postOp, src1: inputs[`postOp${index}`] };
    if (postOp.kind === 'prelu') return { ...postOp, weights: inputs[`postOp${index}`] };
    return postOp;
  });
}

function parsePostOp(entry: string): Binder | undefined {
  const [spelling, ...fields] = entry.split(':');
  // The `_dst` twins differ only in their backward pass.
  const short = spelling.replace(/^(eltwise|binary)_|_dst$|_use_dst_for_bwd$/gi, '');
  const kind = parseChoice('post-op', short, [
    'sum',
    'prelu',
    ...eltwiseAlgorithms,
    ...binaryAlgorithms,
    ...LACKING_KINDS,
  ]);
  const take = (usage: string): (string | undefined)[] => {
    if (fields.length < usage.split(':').length && !fields.includes('')) return fields;
    throw new InvalidArgumentError('post-op', `expected ${kind}${usage}, got ${describeValue(entry)}`);
  };
  if (LACKING_KINDS.includes(kind)) return undefined;
  if (kind === 'sum') return parseSum(...take('[:SCALE[:ZERO_POINT[:DT]]]'));
  if (kind === 'prelu') return parsePrelu(...take('[:MASK]'));
  const binary = binaryAlgorithms.find((algorithm) => algorithm === kind);
  if (binary) return parseBinary(binary, ...take(':DT[:MASK[:TAG[:STRIDES]]]'));
  return parseEltwise(kind as EltwiseAlgorithm, ...take('[:ALPHA[:BETA[:SCALE]]]'));
}

function parseSum(scale = '1', zeroPoint = '0', type: string = SUPPORTED_TYPE): Binder | undefined {
  const postOp = { kind: 'sum', scale: parseReal('scale', scale) } as const;
  const isPlain = parseInteger('zero point', zeroPoint, -(2 ** 31)) === 0;
  return parseDataType(type) === SUPPORTED_TYPE && isPlain ? () => postOp : undefined;
}

function parseEltwise(algorithm: EltwiseAlgorithm, alpha = '0', beta = '0', scale = '1'): Binder | undefined {
  const parameters = { alpha: parseReal('alpha', alpha), beta: parseReal('beta', beta) };
  return parseReal('scale', scale) === 1 ? () => ({ kind: 'eltwise', algorithm, ...parameters }) : undefined;
}

function parseBinary(
  algorithm: BinaryAlgorithm,
  type = '',
  policy = '0',
  tag = 'any',
  strides = '',
): Binder | undefined {
  const [dtype, mask, checkedTag] = [parseDataType(type), parseMask(policy), parseFormatTag(tag)];
  const layout = strides === '' ? { tag: checkedTag } : { strides: parseSizes('strides', strides) };
  if (dtype !== SUPPORTED_TYPE) return undefined;
  return (dst) => ({ kind: 'binary', algorithm, src1: { shape: maskShape(dst, mask), dtype, ...layout } });
}

function parsePrelu(policy = 'common'): Binder {
  const mask = parseMask(policy);
  return (dst, channelAxis) => {
    const shape = maskShape(dst, policy.toLowerCase() === 'per_oc' ? 1 << channelAxis : mask);
    return { kind: 'prelu', weights: { shape, tag: 'any' } };
  };
}

function parseMask(text: string): number {
  if (/^\d/.test(text)) return parseInteger('mask', text, 0, POLICY_MASKS.per_tensor);
  return POLICY_MASKS[parseChoice('mask', text, Object.keys(POLICY_MASKS) as (keyof typeof POLICY_MASKS)[])];
}

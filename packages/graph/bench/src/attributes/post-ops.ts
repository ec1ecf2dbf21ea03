// --attr-post-ops: its grammar, and the post-ops that it gives for a problem.
import { type DataType, type DescriptorOptions, describeValue, InvalidArgumentError, type Shape } from '@tsdnn/core';
import type { DepthwisePostOp as PrimitivePostOp } from '@tsdnn/primitives';
import { type BinaryAlgorithm, binaryAlgorithms, type EltwiseAlgorithm, eltwiseAlgorithms } from '@tsdnn/reference';
import type { Definition } from '../drivers/driver.js';
import { parseDataType, parseFormatTag } from '../drivers/tensor-options.js';
import { parseSizes } from '../input/descriptors.js';
import { type Option, parseChoice, parseInteger, parseReal } from '../input/option.js';
import { splitEntries, splitFields } from './entries.js';
import { maskOf, maskShape, parsePolicy } from './masks.js';
import type { Factors } from './quantization.js';

/** oneDNN's limit. */
const MAX_POST_OPS = 32;

const KINDS = ['sum', 'prelu', 'select', 'dw', ...eltwiseAlgorithms, ...binaryAlgorithms] as const;

/** A post-op as the primitives take it, with every default filled in. */
export type ProblemPostOp =
  | { readonly kind: 'eltwise'; readonly algorithm: EltwiseAlgorithm; readonly alpha: number; readonly beta: number }
  | { readonly kind: 'sum'; readonly scale: number; readonly zeroPoint?: number; readonly dtype?: DataType }
  | {
      readonly kind: 'binary';
      readonly algorithm: BinaryAlgorithm | 'select';
      readonly src1: DescriptorOptions;
      /** The condition of `select`. */
      readonly src2?: DescriptorOptions;
    }
  | { readonly kind: 'prelu'; readonly weights: DescriptorOptions }
  | DepthwisePostOp;

export interface DepthwisePostOp extends Omit<PrimitivePostOp, 'weightsScales' | 'dstScales'> {
  readonly dstDtype: DataType;
  readonly weightsScales?: Factors;
  readonly dstScales?: Factors;
}

/** `dst` is the shape of the result so far. */
type Binder = (dst: Shape, definition: Definition) => ProblemPostOp;

export const postOpsOption: Option<readonly Binder[]> = {
  default: '',
  parse(text): Binder[] {
    const entries = splitEntries(text);
    if (entries.length > MAX_POST_OPS) throw new InvalidArgumentError('post-ops', `expected at most ${MAX_POST_OPS}`);
    return entries.flatMap(parsePostOp);
  },
};

export function bindPostOps(chain: readonly Binder[], definition: Definition): ProblemPostOp[] {
  let shape = definition.tensors.dst?.shape ?? [];
  return chain.map((bind) => {
    const postOp = bind(shape, definition);
    if (postOp.kind === 'depthwise') shape = depthwiseShape(shape, postOp);
    return postOp;
  });
}

function depthwiseShape(src: Shape, { stride }: DepthwisePostOp): Shape {
  return src.map((size, axis) => (axis < 2 ? size : Math.ceil(size / stride)));
}

function parsePostOp(entry: string): Binder | Binder[] {
  // The `_dst` twins differ only in their backward pass.
  const spelling = entry.split(':')[0].replace(/^(eltwise|binary)_|_dst$|_use_dst_for_bwd$/gi, '');
  const kind = parseChoice('post-op', spelling, KINDS);
  const take = (usage: string): (string | undefined)[] => splitFields(entry, kind + usage).slice(1);
  if (kind === 'sum') return parseSum(...take('[:SCALE[:ZERO_POINT[:DT]]]'));
  if (kind === 'prelu') return parsePrelu(...take('[:MASK]'));
  if (kind === 'dw') return parseDepthwise(...take(':kKsSpP[:DT]'));
  if (kind === 'select') return parseSelect(...take(':DT.MASK.TAG[:MASK.TAG]'));
  const algorithm = binaryAlgorithms.find((name) => name === kind);
  if (!algorithm) return parseEltwise(kind as EltwiseAlgorithm, ...take('[:ALPHA[:BETA[:SCALE]]]'));
  const src1 = parseOperand(...take(':DT[:MASK[:TAG[:STRIDES]]]'));
  return (dst) => ({ kind: 'binary', algorithm, src1: src1(dst) });
}

function parseSum(scale = '1', zeroPoint?: string, type?: string): Binder {
  const postOp: ProblemPostOp = {
    kind: 'sum',
    scale: parseReal('scale', scale),
    ...(zeroPoint && { zeroPoint: parseInteger('zero point', zeroPoint, -(2 ** 31), 2 ** 31) }),
    ...(type && { dtype: parseDataType(type) }),
  };
  return () => postOp;
}

/** A scale is a second post-op. */
function parseEltwise(algorithm: EltwiseAlgorithm, alpha = '0', beta = '0', scale = '1'): Binder[] {
  const parameters = { alpha: parseReal('alpha', alpha), beta: parseReal('beta', beta) };
  const scaling = parseReal('scale', scale) === 1 ? [] : parseEltwise('linear', scale);
  return [() => ({ kind: 'eltwise', algorithm, ...parameters }), ...scaling];
}

function parseOperand(type = '', policy = '0', tag = 'any', strides = ''): (dst: Shape) => DescriptorOptions {
  const [dtype, mask, checkedTag] = [parseDataType(type), maskOf(parsePolicy(policy)), parseFormatTag(tag)];
  const layout = strides === '' ? { tag: checkedTag } : { strides: parseSizes('strides', strides) };
  return (dst) => ({ shape: maskShape(dst, mask), dtype, ...layout });
}

function parseSelect(other = '', condition = 'per_tensor'): Binder {
  const [src1, src2] = [parseOperand(...other.split('.')), parseOperand('s8', ...condition.split('.'))];
  return (dst) => ({ kind: 'binary', algorithm: 'select', src1: src1(dst), src2: src2(dst) });
}

function parsePrelu(text = 'common'): Binder {
  const policy = parsePolicy(text);
  return (dst, { channelMasks }) => {
    // For a binary post-op, though, `per_oc` is always axis 1.
    const shape = maskShape(dst, maskOf(policy, dst.length, channelMasks?.dst));
    return { kind: 'prelu', weights: { shape, dtype: 'f32', tag: 'any' } };
  };
}

function parseDepthwise(window = '', type = 'f32'): Binder {
  const sizes = /^k(\d+)s(\d+)p(\d+)$/i.exec(window);
  if (!sizes) throw new InvalidArgumentError('dw', `expected a window like k3s1p1, got ${describeValue(window)}`);
  const postOp: DepthwisePostOp = {
    kind: 'depthwise',
    kernel: parseInteger('kernel', sizes[1], 1),
    stride: parseInteger('stride', sizes[2], 1),
    padding: parseInteger('padding', sizes[3]),
    dstDtype: parseDataType(type),
  };
  return (_, { tensors }) => ({ ...postOp, weightsDtype: tensors.weights?.dtype, biasDtype: tensors.bias?.dtype });
}

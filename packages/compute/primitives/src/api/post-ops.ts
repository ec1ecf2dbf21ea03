// Post-ops: element-wise work that a primitive does to its result before storing it.
import {
  bitsOf,
  checkArrayLength,
  checkChoice,
  checkInteger,
  checkNumber,
  checkObject,
  checkOptions,
  type DataType,
  type DescriptorLike,
  dataTypes,
  InvalidArgumentError,
  type MemoryDescriptor,
} from '@tsdnn/core';
import { LIMIT_32 } from '@tsdnn/kernel/lean';
import type { Reader } from '../lower/reorder.js';
import {
  type BinaryAlgorithm,
  binaryAlgorithms,
  type EltwiseAlgorithm,
  eltwiseAlgorithms,
  FUNCTIONS,
} from '../math/functions.js';
import { apply, convert, type Expression, encoded, unpacked } from '../problem/expression.js';
import type { View } from '../problem/view.js';
import type { ScaleOptions } from './quantization.js';
import { checkOperand } from './tensors.js';

/** The same as oneDNN's limit. */
const MAX_POST_OPS = 32;

const KINDS = ['eltwise', 'sum', 'binary', 'prelu', 'depthwise'] as const;

export interface EltwiseFunction {
  readonly algorithm: EltwiseAlgorithm;
  /** With oneDNN's meanings. Both default to what makes the algorithm its usual self, such as 1 for `elu`. */
  readonly alpha?: number;
  readonly beta?: number;
}

/** For a convolution with two spatial axes: a convolution of each channel of its result. */
export interface DepthwisePostOp {
  readonly kind: 'depthwise';
  readonly kernel: number;
  readonly stride: number;
  /** Before the first element. The padding after the last makes each size `ceil(size / stride)`. */
  readonly padding: number;
  /** They default to f32, except that without `biasDtype` there is no bias. */
  readonly weightsDtype?: DataType;
  readonly biasDtype?: DataType;
  readonly dstDtype?: DataType;
  /** The weights are [C, 1, 1, kernel, kernel]. */
  readonly weightsScales?: ScaleOptions;
  readonly dstScales?: ScaleOptions;
}

export type PostOp =
  | ({ readonly kind: 'eltwise' } & EltwiseFunction)
  /** Adds what `dst` held before, less `zeroPoint`, times `scale`. Its bits are read as `dtype`, of the same size. */
  | { readonly kind: 'sum'; readonly scale?: number; readonly zeroPoint?: number; readonly dtype?: DataType }
  /** Keeps the result where `src2` is not zero, and takes `src1` elsewhere. */
  | {
      readonly kind: 'binary';
      readonly algorithm: 'select';
      readonly src1: DescriptorLike;
      readonly src2: DescriptorLike;
    }
  | DepthwisePostOp
  | { readonly kind: 'binary'; readonly algorithm: BinaryAlgorithm; readonly src1: DescriptorLike }
  | { readonly kind: 'prelu'; readonly weights: DescriptorLike };

/** The argument that holds the tensor of the post-op at that position. Any further ones have a suffix. */
export type PostOpName = `postOp${number}` | `postOp${number}${'Condition' | 'Bias'}`;

export interface PostOpChain {
  readonly descriptors: Readonly<Record<PostOpName, MemoryDescriptor>>;
  readonly length: number;
  readonly readsDestination: boolean;
  apply(result: Expression, read: Reader, views: Readonly<Record<PostOpName | 'dst', View>>): Expression;
}

const USUAL_PARAMETERS: Partial<Record<EltwiseAlgorithm, readonly [alpha: number, beta: number]>> = {
  clip: [-Infinity, Infinity],
  clip_v2: [-Infinity, Infinity],
  elu: [1, 0],
  hardsigmoid: [1 / 6, 0.5],
  hardswish: [1 / 6, 0.5],
  linear: [1, 0],
  pow: [1, 1],
  soft_relu: [1, 0],
  swish: [1, 0],
};

/** `prefix` goes before the options' names in error messages. */
export function checkEltwiseParameters(prefix: string, options: EltwiseFunction): Required<EltwiseFunction> {
  const algorithm = checkChoice(`${prefix}algorithm`, options.algorithm, eltwiseAlgorithms);
  const [usualAlpha, usualBeta] = USUAL_PARAMETERS[algorithm] ?? [0, 0];
  const alpha = checkNumber(`${prefix}alpha`, options.alpha ?? usualAlpha);
  const beta = checkNumber(`${prefix}beta`, options.beta ?? usualBeta);
  if (algorithm.startsWith('clip') && !(alpha <= beta)) {
    throw new InvalidArgumentError(`${prefix}beta`, `expected at least alpha (${alpha}), got ${beta}`);
  }
  if (algorithm === 'soft_relu' && alpha === 0) {
    throw new InvalidArgumentError(`${prefix}alpha`, 'expected a number other than 0, which soft_relu divides by');
  }
  return { algorithm, alpha, beta };
}

export function checkEltwise(prefix: string, options: EltwiseFunction): (x: Expression) => Expression {
  const { algorithm, alpha, beta } = checkEltwiseParameters(prefix, options);
  return (x) => apply(algorithm, [x], alpha, beta);
}

/** Comparisons give 1 or 0. */
export function binary(algorithm: BinaryAlgorithm, first: Expression, second: Expression): Expression {
  // An f32 cannot tell large integers apart.
  const integers = [first, second].map((operand) => (operand.kind === 'convert' ? operand.operand : operand));
  const isExact = FUNCTIONS[algorithm].givesBool && integers.every(({ type }) => type === 's32');
  return convert(apply(algorithm, isExact ? integers : [first, second]), 'f32');
}

function checkSum(
  argument: string,
  postOp: Extract<PostOp, { kind: 'sum' }>,
  dst: MemoryDescriptor,
): PostOpChain['apply'] {
  checkOptions(argument, postOp, ['kind', 'scale', 'zeroPoint', 'dtype']);
  const scale = checkNumber(`${argument}.scale`, postOp.scale ?? 1);
  const zeroPoint = checkInteger(`${argument}.zeroPoint`, postOp.zeroPoint ?? 0, -LIMIT_32, LIMIT_32 - 1);
  const sameSize = dataTypes.filter(
    (dtype) => bitsOf(dtype) === bitsOf(dst.dtype) && !['boolean', 's64'].includes(dtype),
  );
  const dtype = postOp.dtype === undefined ? dst.dtype : checkChoice(`${argument}.dtype`, postOp.dtype, sameSize);
  return (x, read, views) => {
    const stored = read(views.dst);
    const element = stored.kind === 'convert' ? convert(stored.operand, 's32') : stored;
    const old = dtype === dst.dtype ? stored : convert(unpacked(encoded(element, dst.dtype), 0, dtype), 'f32');
    return apply('add', [apply('mul', [zeroPoint === 0 ? old : apply('sub', [old, zeroPoint]), scale]), x]);
  };
}

export function checkPostOps(given: readonly PostOp[] | undefined, dst: MemoryDescriptor): PostOpChain {
  const postOps = checkArrayLength('postOps', given ?? [], 0, MAX_POST_OPS);
  const descriptors: Record<PostOpName, MemoryDescriptor> = {};
  const steps = Array.from(postOps, (postOp, at): PostOpChain['apply'] => {
    const argument = `postOps[${at}]`;
    const name: PostOpName = `postOp${at}`;
    const declare = (option: string, tensor: DescriptorLike, own: PostOpName = name): void => {
      descriptors[own] = checkOperand(`${argument}.${option}`, tensor, dst);
    };
    checkChoice(`${argument}.kind`, checkObject(argument, postOp).kind, KINDS);
    if (postOp.kind === 'depthwise')
      throw new InvalidArgumentError(argument, 'expected only one depthwise post-op, and only on a convolution');
    if (postOp.kind === 'eltwise') {
      checkOptions(argument, postOp, ['kind', 'algorithm', 'alpha', 'beta']);
      return checkEltwise(`${argument}.`, postOp);
    }
    if (postOp.kind === 'sum') return checkSum(argument, postOp, dst);
    if (postOp.kind === 'prelu') {
      checkOptions(argument, postOp, ['kind', 'weights']);
      declare('weights', postOp.weights);
      return (x, read, views) => apply('prelu', [x, read(views[name])]);
    }
    if (postOp.algorithm === 'select') {
      checkOptions(argument, postOp, ['kind', 'algorithm', 'src1', 'src2']);
      const condition: PostOpName = `postOp${at}Condition`;
      declare('src1', postOp.src1);
      declare('src2', postOp.src2, condition);
      return (x, read, views) => apply('select', [convert(read(views[condition]), 'bool'), x, read(views[name])]);
    }
    checkOptions(argument, postOp, ['kind', 'algorithm', 'src1']);
    const algorithm = checkChoice(`${argument}.algorithm`, postOp.algorithm, binaryAlgorithms);
    declare('src1', postOp.src1);
    return (x, read, views) => binary(algorithm, x, read(views[name]));
  });
  return {
    descriptors,
    length: postOps.length,
    readsDestination: postOps.some((postOp) => postOp.kind === 'sum'),
    apply: (result, read, views) => steps.reduce((value, step) => step(value, read, views), result),
  };
}

// Post-ops: element-wise work that a primitive does to its result before storing it.
import {
  checkChoice,
  checkNumber,
  checkObject,
  checkOptions,
  type DescriptorLike,
  describeValue,
  InvalidArgumentError,
  type MemoryDescriptor,
} from '@tsdnn/core';
import type { Reader } from '../lower/reorder.js';
import { type BinaryAlgorithm, binaryAlgorithms, type EltwiseAlgorithm, eltwiseAlgorithms } from '../math/functions.js';
import { apply, convert, type Expression } from '../problem/expression.js';
import type { View } from '../problem/view.js';
import { checkBroadcast, checkSource, plainTag } from './tensors.js';

/** The same as oneDNN's limit. */
const MAX_POST_OPS = 32;

export interface EltwiseFunction {
  readonly algorithm: EltwiseAlgorithm;
  /** With oneDNN's meanings. Both default to what makes the algorithm its usual self, such as 1 for `elu`. */
  readonly alpha?: number;
  readonly beta?: number;
}

export type PostOp =
  | ({ readonly kind: 'eltwise' } & EltwiseFunction)
  /** Adds what `dst` held before, times `scale`. */
  | { readonly kind: 'sum'; readonly scale?: number }
  | { readonly kind: 'binary'; readonly algorithm: BinaryAlgorithm; readonly src1: DescriptorLike }
  | { readonly kind: 'prelu'; readonly weights: DescriptorLike };

/** The argument that holds the tensor of the post-op at that position. */
export type PostOpName = `postOp${number}`;

export interface PostOpChain {
  readonly descriptors: Readonly<Record<PostOpName, MemoryDescriptor>>;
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
export function checkEltwise(prefix: string, options: EltwiseFunction): (x: Expression) => Expression {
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
  return (x) => apply(algorithm, [x], alpha, beta);
}

/** Comparisons give 1 or 0. */
export function binary(algorithm: BinaryAlgorithm, first: Expression, second: Expression): Expression {
  return convert(apply(algorithm, [first, second]), 'f32');
}

export function checkPostOps(given: readonly PostOp[] | undefined, dst: MemoryDescriptor): PostOpChain {
  const postOps: readonly PostOp[] = given ?? [];
  if (!Array.isArray(given ?? []) || postOps.length > MAX_POST_OPS) {
    throw new InvalidArgumentError(
      'postOps',
      `expected an array of at most ${MAX_POST_OPS}, got ${describeValue(given)}`,
    );
  }
  const descriptors: Record<PostOpName, MemoryDescriptor> = {};
  const steps = Array.from(postOps, (postOp, at): PostOpChain['apply'] => {
    const argument = `postOps[${at}]`;
    const name: PostOpName = `postOp${at}`;
    const declare = (option: string, tensor: DescriptorLike): void => {
      const tag = tensor?.shape?.length === dst.rank ? plainTag(dst) : undefined;
      const path = `${argument}.${option}`;
      descriptors[name] = checkBroadcast(path, checkSource(path, tensor, tag), dst.shape);
    };
    checkChoice(`${argument}.kind`, checkObject(argument, postOp).kind, ['eltwise', 'sum', 'binary', 'prelu']);
    if (postOp.kind === 'eltwise') {
      checkOptions(argument, postOp, ['kind', 'algorithm', 'alpha', 'beta']);
      return checkEltwise(`${argument}.`, postOp);
    }
    if (postOp.kind === 'sum') {
      checkOptions(argument, postOp, ['kind', 'scale']);
      const scale = checkNumber(`${argument}.scale`, postOp.scale ?? 1);
      return (x, read, views) => apply('add', [apply('mul', [read(views.dst), scale]), x]);
    }
    if (postOp.kind === 'prelu') {
      checkOptions(argument, postOp, ['kind', 'weights']);
      declare('weights', postOp.weights);
      return (x, read, views) => apply('prelu', [x, read(views[name])]);
    }
    checkOptions(argument, postOp, ['kind', 'algorithm', 'src1']);
    const algorithm = checkChoice(`${argument}.algorithm`, postOp.algorithm, binaryAlgorithms);
    declare('src1', postOp.src1);
    return (x, read, views) => binary(algorithm, x, read(views[name]));
  });
  return {
    descriptors,
    readsDestination: postOps.some((postOp) => postOp.kind === 'sum'),
    apply: (result, read, views) => steps.reduce((value, step) => step(value, read, views), result),
  };
}

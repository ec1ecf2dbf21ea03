// The operations that reduce whole axes: softmax, layer normalisation and reduction.
import {
  checkChoice,
  checkNumber,
  checkOptions,
  type DescriptorLike,
  type Engine,
  InvalidArgumentError,
  MAX_RANK,
  type MemoryDescriptor,
} from '@tsdnn/core';
import { COMMON_OPTIONS, type CommonOptions, PrimitiveDescriptor } from '../api/descriptor.js';
import {
  checkAxis,
  checkBroadcast,
  checkDestination,
  checkRank,
  checkShapeIs,
  checkSource,
  checkTensor,
  plainTag,
} from '../api/tensors.js';
import { lowerReduce } from '../lower/elementwise.js';
import {
  countOf,
  logSoftmax,
  normalize,
  type ReductionAlgorithm,
  reduction,
  reductionAlgorithms,
  softmax,
} from '../lower/statistics.js';
import { apply } from '../problem/expression.js';

const DEFAULT_EPSILON = 1e-5;

export interface SoftmaxOptions extends CommonOptions {
  /** Default: `accurate`. */
  readonly algorithm?: 'accurate' | 'log';
  readonly src: DescriptorLike;
  /** A negative one counts from the end. Default: the last. */
  readonly axis?: number;
}

export function describeSoftmax(engine: Engine, options: SoftmaxOptions): PrimitiveDescriptor<'src', never> {
  checkOptions('options', options, ['algorithm', 'src', 'axis', ...COMMON_OPTIONS]);
  const isLog = checkChoice('algorithm', options.algorithm ?? 'accurate', ['accurate', 'log']) === 'log';
  const src = checkSource('src', options.src);
  checkRank('src', src, 1, MAX_RANK);
  const axis = checkAxis(options.axis ?? -1, src.rank);
  return new PrimitiveDescriptor(engine, {
    sources: { src },
    outputs: { dst: checkDestination(options.dst, src.shape, src.tag) },
    postOps: options.postOps,
    worksInPlace: true,
    lower: ({ program, views, read, output }) =>
      output((target, finish) => {
        lowerReduce(program, src.shape, [axis], target, finish((isLog ? logSoftmax : softmax)(read(views.src))));
      }),
  });
}

export interface LayerNormOptions extends CommonOptions {
  /** Normalised along its last axis. */
  readonly src: DescriptorLike;
  /** Each has the size of the last axis. */
  readonly scale?: DescriptorLike;
  readonly shift?: DescriptorLike;
  /** Added to the variance. Default: 1e-5. */
  readonly epsilon?: number;
}

export function describeLayerNorm(
  engine: Engine,
  options: LayerNormOptions,
): PrimitiveDescriptor<'src', 'scale' | 'shift'> {
  checkOptions('options', options, ['src', 'scale', 'shift', 'epsilon', ...COMMON_OPTIONS]);
  const epsilon = checkNumber('epsilon', options.epsilon ?? DEFAULT_EPSILON);
  const src = checkSource('src', options.src);
  checkRank('src', src, 1, MAX_RANK);
  const [scale, shift] = (['scale', 'shift'] as const).map((name): MemoryDescriptor | undefined => {
    const given = options[name];
    return given === undefined ? undefined : checkShapeIs(name, checkSource(name, given), src.shape.slice(-1));
  });
  const reduced = [src.rank - 1];
  return new PrimitiveDescriptor(engine, {
    sources: { src, scale, shift },
    outputs: { dst: checkDestination(options.dst, src.shape, src.tag) },
    postOps: options.postOps,
    worksInPlace: true,
    lower: ({ program, views, read, output }) =>
      output((target, finish) => {
        let value = normalize(read(views.src), countOf(src.shape, reduced), epsilon);
        if (views.scale) value = apply('mul', [value, read(views.scale)]);
        if (views.shift) value = apply('add', [value, read(views.shift)]);
        lowerReduce(program, src.shape, reduced, target, finish(value));
      }),
  });
}

export interface ReductionOptions extends CommonOptions {
  readonly algorithm: ReductionAlgorithm;
  readonly src: DescriptorLike;
  /** The shape of `src`, with 1 for each axis that is reduced. */
  readonly dst: DescriptorLike;
  /** For the norms: the power, at least 1 (default 2), and the least sum or what is added to it (default 0). */
  readonly p?: number;
  readonly epsilon?: number;
}

export function describeReduction(engine: Engine, options: ReductionOptions): PrimitiveDescriptor<'src', never> {
  checkOptions('options', options, ['algorithm', 'src', 'p', 'epsilon', ...COMMON_OPTIONS]);
  const algorithm = checkChoice('algorithm', options.algorithm, reductionAlgorithms);
  const p = checkNumber('p', options.p ?? 2);
  if (algorithm.startsWith('norm') && !(p >= 1 && p < Infinity)) {
    throw new InvalidArgumentError('p', `expected a finite number of at least 1, got ${p}`);
  }
  const epsilon = checkNumber('epsilon', options.epsilon ?? 0);
  const src = checkSource('src', options.src);
  const given = checkTensor('dst', options.dst);
  checkRank('dst', given, src.rank, src.rank);
  checkBroadcast('dst', given, src.shape);
  const reduced = [...src.shape.keys()].filter((axis) => given.shape[axis] !== src.shape[axis]);
  return new PrimitiveDescriptor(engine, {
    sources: { src },
    outputs: { dst: checkDestination(given, given.shape, plainTag(src)) },
    postOps: options.postOps,
    lower: ({ program, views, read, output }) =>
      output((target, finish) => {
        const value = reduction(algorithm, read(views.src, src.shape), countOf(src.shape, reduced), p, epsilon);
        lowerReduce(program, src.shape, reduced, target, finish(value));
      }),
  });
}

// Reduces whole axes to a sum, a mean, a product, an extreme or a norm.
import {
  checkChoice,
  checkNumber,
  checkOptions,
  type DescriptorLike,
  type Engine,
  InvalidArgumentError,
} from '@tsdnn/core';
import { COMMON_OPTIONS, type CommonOptions, PrimitiveDescriptor } from '../api/descriptor.js';
import { checkBroadcast, checkDestination, checkRank, checkSource, checkTensor, plainTag } from '../api/tensors.js';
import { lowerReduce } from '../lower/elementwise.js';
import { countOf, type ReductionAlgorithm, reduction, reductionAlgorithms } from '../lower/statistics.js';
import { DEFAULT_NORM_POWER } from './defaults.js';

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
  const p = checkNumber('p', options.p ?? DEFAULT_NORM_POWER);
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
    attributes: options,
    lower: ({ program, views, read, output }) =>
      output((target, finish) => {
        const value = reduction(algorithm, read(views.src, src.shape), countOf(src.shape, reduced), p, epsilon);
        lowerReduce(program, src.shape, reduced, target, finish(value));
      }),
  });
}

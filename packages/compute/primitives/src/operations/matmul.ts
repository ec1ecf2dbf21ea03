// The matrix product, with batches and a bias.
import {
  checkEngine,
  checkOptions,
  type DescriptorLike,
  type Engine,
  formatShape,
  InvalidArgumentError,
  MAX_RANK,
} from '@tsdnn/core';
import { COMMON_OPTIONS, type CommonOptions, PrimitiveDescriptor } from '../api/descriptor.js';
import {
  broadcastShape,
  checkBroadcast,
  checkDestination,
  checkRank,
  checkSource,
  checkTensor,
} from '../api/tensors.js';
import { lowerMatmul, matmulWeightsLayout } from '../lower/matmul.js';
import { apply, RESULT } from '../problem/expression.js';

export interface MatmulOptions extends CommonOptions {
  /** [...batch, M, K]. The batch axes of the two factors broadcast. */
  readonly src: DescriptorLike;
  /** [...batch, K, N]. With the tag `any`, they are packed for the engine. */
  readonly weights: DescriptorLike;
  /** Broadcasts to `dst`. */
  readonly bias?: DescriptorLike;
}

export function describeMatmul(engine: Engine, options: MatmulOptions): PrimitiveDescriptor<'src' | 'weights', 'bias'> {
  checkEngine('engine', engine);
  checkOptions('options', options, ['src', 'weights', 'bias', ...COMMON_OPTIONS]);
  const src = checkSource('src', options.src);
  const given = checkTensor('weights', options.weights);
  checkRank('src', src, 2, MAX_RANK);
  checkRank('weights', given, 2, MAX_RANK);
  const [rows, depth] = src.shape.slice(-2);
  const [weightRows, columns] = given.shape.slice(-2);
  if (weightRows !== depth) {
    const problem = `expected ${depth} rows, as src (${formatShape(src.shape)}) has columns`;
    throw new InvalidArgumentError('weights', `${problem}, got the shape ${formatShape(given.shape)}`);
  }
  const batch = broadcastShape(src.shape.slice(0, -2), given.shape.slice(0, -2));
  checkBroadcast('weights', given, [...batch, depth, columns]);
  const weights = given.isAny ? matmulWeightsLayout(engine, given.shape) : given;
  const dst = checkDestination(options.dst, [...batch, rows, columns], 'x');
  const bias =
    options.bias === undefined ? undefined : checkBroadcast('bias', checkSource('bias', options.bias), dst.shape);

  return new PrimitiveDescriptor(engine, {
    sources: { src, weights, bias },
    outputs: { dst },
    postOps: options.postOps,
    lower: ({ program, views, plain, read, output }) =>
      output((target, finish) => {
        const biased = views.bias ? apply('add', [RESULT, read(views.bias)]) : RESULT;
        lowerMatmul(program, plain(views.src), views.weights, target, finish(biased));
      }),
  });
}

// The matrix product, with batches and a bias.
import {
  checkOptions,
  type DescriptorLike,
  type Engine,
  formatShape,
  InvalidArgumentError,
  MAX_RANK,
} from '@tsdnn/core';
import { COMMON_OPTIONS, type CommonOptions, PrimitiveDescriptor } from '../api/descriptor.js';
import { checkRuntimeAxes, type RuntimeAxes } from '../api/runtime-sizes.js';
import {
  broadcastShape,
  checkBroadcast,
  checkDestination,
  checkRank,
  checkSource,
  checkTensor,
  optional,
  withLayout,
} from '../api/tensors.js';
import { lowerMatmul, matmulWeightsLayout } from '../lower/matmul.js';
import { packingOf } from '../lower/weights.js';
import { apply, RESULT } from '../problem/expression.js';
import { matmulSizes } from './matmul-sizes.js';

export interface MatmulOptions extends CommonOptions {
  /** [...batch, M, K]. The batch axes of the two factors broadcast. */
  readonly src: DescriptorLike;
  /** [...batch, K, N]. With the tag `any`, they are packed for the engine. */
  readonly weights: DescriptorLike;
  /** Broadcasts to `dst`. */
  readonly bias?: DescriptorLike;
  /** Their sizes come with each execution. The described ones are those that the kernels are tuned for. */
  readonly runtimeAxes?: RuntimeAxes<'src' | 'weights'>;
}

export function describeMatmul(engine: Engine, options: MatmulOptions): PrimitiveDescriptor<'src' | 'weights', 'bias'> {
  checkOptions('options', options, ['src', 'weights', 'bias', 'runtimeAxes', ...COMMON_OPTIONS]);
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
  const named = checkRuntimeAxes(options.runtimeAxes, { src, weights: given });
  const packs = given.isAny && !named.weights.includes(true);
  const weights = packs
    ? matmulWeightsLayout(engine, given.shape, packingOf(engine, src.dtype, given.dtype, options.fpmath))
    : withLayout(given);
  const dst = checkDestination(options.dst, [...batch, rows, columns], 'x');
  const bias = optional(options.bias, (tensor) => checkBroadcast('bias', checkSource('bias', tensor), dst.shape));

  return new PrimitiveDescriptor(engine, {
    sources: { src, weights, bias },
    outputs: { dst },
    attributes: options,
    runtimeSizes: options.runtimeAxes ? matmulSizes(named, { src, weights, dst, bias }) : undefined,
    lower: ({ program, views, factors, read, output }) =>
      output((target, finish) => {
        const biased = views.bias ? apply('add', [RESULT, read(views.bias)]) : RESULT;
        const [left, attributes] = factors(views.src, views.weights);
        lowerMatmul(program, left, views.weights, target, finish(biased), attributes);
      }),
  });
}

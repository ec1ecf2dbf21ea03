// Maximum and average pooling over one to three spatial axes.
import { checkChoice, checkOptions, type DescriptorLike, type Engine } from '@tsdnn/core';
import { COMMON_OPTIONS, type CommonOptions, PrimitiveDescriptor } from '../api/descriptor.js';
import { checkDestination, checkRank, checkSource } from '../api/tensors.js';
import { lowerPooling, type PoolingAlgorithm, poolingAlgorithms } from '../lower/pooling.js';
import { RESULT } from '../problem/expression.js';
import { checkWindow, WINDOW_OPTIONS, WINDOW_RANKS, type WindowOptions } from './window-options.js';

export interface PoolingOptions extends CommonOptions, WindowOptions {
  readonly algorithm: PoolingAlgorithm;
  /** [N, C, ...spatial]. */
  readonly src: DescriptorLike;
  readonly kernel: readonly number[];
}

export function describePooling(engine: Engine, options: PoolingOptions): PrimitiveDescriptor<'src', never> {
  checkOptions('options', options, ['algorithm', 'src', 'kernel', ...WINDOW_OPTIONS, ...COMMON_OPTIONS]);
  const algorithm = checkChoice('algorithm', options.algorithm, poolingAlgorithms);
  const src = checkSource('src', options.src, 'axb');
  checkRank('src', src, ...WINDOW_RANKS);
  const { window, outputSizes } = checkWindow(options, src.shape.slice(2), 'kernel', options.kernel);
  return new PrimitiveDescriptor(engine, {
    sources: { src },
    outputs: { dst: checkDestination(options.dst, [...src.shape.slice(0, 2), ...outputSizes], src.tag) },
    postOps: options.postOps,
    lower: ({ program, views, plain, output }) =>
      output((target, finish) => lowerPooling(program, algorithm, plain(views.src), window, target, finish(RESULT))),
  });
}

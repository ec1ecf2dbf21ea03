// A function of each element, and its gradient.
import { checkChoice, checkOptions, type DescriptorLike, type Engine, InvalidArgumentError } from '@tsdnn/core';
import { COMMON_OPTIONS, type CommonOptions, PrimitiveDescriptor } from '../api/descriptor.js';
import { checkEltwise, checkEltwiseParameters, type EltwiseFunction } from '../api/post-ops.js';
import {
  checkDestination,
  checkGradients,
  checkSource,
  GRADIENT_OPTIONS,
  type GradientOptions,
} from '../api/tensors.js';
import { DERIVATIVES, DERIVATIVES_FROM_DST, DOUBLE_DERIVATIVES } from '../math/derivatives.js';

export interface EltwiseOptions extends CommonOptions, EltwiseFunction {
  readonly src: DescriptorLike;
}

export function describeEltwise(engine: Engine, options: EltwiseOptions): PrimitiveDescriptor<'src', never> {
  checkOptions('options', options, ['algorithm', 'alpha', 'beta', 'src', ...COMMON_OPTIONS]);
  const eltwise = checkEltwise('', options);
  const src = checkSource('src', options.src);
  return new PrimitiveDescriptor(engine, {
    sources: { src },
    outputs: { dst: checkDestination(options.dst, src.shape, src.tag) },
    attributes: options,
    worksInPlace: true,
    lower: ({ views, outputElementwise }) => outputElementwise((read) => eltwise(read(views.src))),
  });
}

export interface EltwiseBackwardOptions extends EltwiseFunction, GradientOptions {
  /** What the forward direction took. */
  readonly src?: DescriptorLike;
  /** In place of `src`, what it gave: for relu, elu, tanh, sqrt, logistic, exp and clip_v2. */
  readonly dst?: DescriptorLike;
}

export function describeEltwiseBackward(
  engine: Engine,
  options: EltwiseBackwardOptions,
): PrimitiveDescriptor<'diffDst', 'src' | 'dst', 'diffSrc'> {
  checkOptions('options', options, ['algorithm', 'alpha', 'beta', 'src', 'dst', ...GRADIENT_OPTIONS]);
  if ((options.src === undefined) === (options.dst === undefined)) {
    throw new InvalidArgumentError('src', 'expected either src or dst');
  }
  const name = options.src === undefined ? 'dst' : 'src';
  const fromSource = options.src?.dtype === 'f64' ? DOUBLE_DERIVATIVES : DERIVATIVES;
  const derivatives = (name === 'src' ? fromSource : DERIVATIVES_FROM_DST) as typeof DERIVATIVES;
  const algorithm = checkChoice(
    'algorithm',
    options.algorithm,
    Object.keys(derivatives) as (keyof typeof DERIVATIVES)[],
  );
  const { alpha, beta } = checkEltwiseParameters('', options);
  if (name === 'dst' && (algorithm === 'relu' || algorithm === 'elu') && alpha < 0) {
    throw new InvalidArgumentError('alpha', `expected at least 0, so that dst tells the sign of src, got ${alpha}`);
  }
  const data = checkSource(name, options[name] as DescriptorLike);
  const { diffDst, diffSrc } = checkGradients(options, data);
  return new PrimitiveDescriptor(engine, {
    sources: { [name]: data, diffDst },
    outputs: { diffSrc },
    attributes: options,
    worksInPlace: true,
    lower: ({ views, outputElementwise }) =>
      outputElementwise((read) =>
        derivatives[algorithm](read(views.diffDst), read(views[name] as typeof views.diffDst), alpha, beta),
      ),
  });
}

// A relu whose slopes below 0 are a tensor, in both directions.
import { checkOptions, type DescriptorLike, type Engine } from '@tsdnn/core';
import { ATTRIBUTE_OPTIONS, type AttributeOptions } from '../api/attribute-options.js';
import { PrimitiveDescriptor } from '../api/descriptor.js';
import {
  checkDestination,
  checkGradients,
  checkOperand,
  checkOutput,
  checkSource,
  type DestinationLike,
  GRADIENT_OPTIONS,
  type GradientOptions,
} from '../api/tensors.js';
import { axesOf, storeTo } from '../lower/elementwise.js';
import { mul } from '../problem/arithmetic.js';
import { apply, reduce } from '../problem/expression.js';

export interface PreluOptions extends AttributeOptions {
  readonly src: DescriptorLike;
  /** The slopes below 0. They broadcast to `src`. */
  readonly weights: DescriptorLike;
  readonly dst?: DestinationLike;
}

export function describePrelu(engine: Engine, options: PreluOptions): PrimitiveDescriptor<'src' | 'weights', never> {
  checkOptions('options', options, ['src', 'weights', 'dst', ...ATTRIBUTE_OPTIONS]);
  const src = checkSource('src', options.src);
  return new PrimitiveDescriptor(engine, {
    sources: { src, weights: checkOperand('weights', options.weights, src) },
    outputs: { dst: checkDestination(options.dst, src.shape, src.tag) },
    attributes: options,
    worksInPlace: true,
    lower: ({ views, outputElementwise }) =>
      outputElementwise((read) => apply('prelu', [read(views.src), read(views.weights)])),
  });
}

export interface PreluBackwardOptions extends GradientOptions {
  readonly src: DescriptorLike;
  readonly weights: DescriptorLike;
  readonly diffWeights?: DestinationLike;
}

export function describePreluBackward(
  engine: Engine,
  options: PreluBackwardOptions,
): PrimitiveDescriptor<'src' | 'weights' | 'diffDst', never, 'diffSrc' | 'diffWeights'> {
  checkOptions('options', options, ['src', 'weights', 'diffWeights', ...GRADIENT_OPTIONS]);
  const src = checkSource('src', options.src);
  const weights = checkOperand('weights', options.weights, src);
  const { diffDst, diffSrc } = checkGradients(options, src);
  const { shape } = src;
  const shared = [...shape.keys()].filter((axis) => (weights.shape[axis - src.rank + weights.rank] ?? 1) === 1);
  return new PrimitiveDescriptor(engine, {
    sources: { src, weights, diffDst },
    outputs: { diffSrc, diffWeights: checkOutput('diffWeights', options.diffWeights, weights.shape, weights.tag) },
    attributes: options,
    worksInPlace: true,
    lower({ program, views, read, target }): void {
      const [x, gradient] = [read(views.src), read(views.diffDst)];
      const isPositive = apply('gt', [x, 0]);
      const passed = apply('select', [isPositive, gradient, mul(gradient, read(views.weights))]);
      const term = apply('select', [isPositive, 0, mul(gradient, x)]);
      const isShared = shared.some((axis) => shape[axis] !== 1);
      const stores = [
        storeTo(target(views.diffSrc), passed),
        storeTo(target(views.diffWeights), isShared ? reduce('sum', term) : term, shape),
      ];
      program.add({ family: isShared ? 'reduce' : 'map', axes: axesOf(shape, isShared ? shared : []), stores });
    },
  });
}

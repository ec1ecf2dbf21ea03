// The gradients of convolution and deconvolution.
import { checkOptions, type DescriptorLike, type Engine, type MemoryDescriptor } from '@tsdnn/core';
import { ATTRIBUTE_OPTIONS, type AttributeOptions } from '../../api/attribute-options.js';
import { PrimitiveDescriptor } from '../../api/descriptor.js';
import {
  checkImplied,
  checkOutput,
  checkSeparateElements,
  checkSource,
  checkTensor,
  type DestinationLike,
  optional,
  plainTag,
} from '../../api/tensors.js';
import { exchangedChannels, tapMajorLayout } from '../../lower/convolution.js';
import { lowerBiasGradient } from '../../lower/weights-gradient/bias.js';
import { lowerWeightsGradient } from '../../lower/weights-gradient/index.js';
import { RESULT } from '../../problem/expression.js';
import { permute } from '../../problem/view.js';
import { checkGeometry, GEOMETRY_OPTIONS, type GeometryOptions, type Kind, Sweep, withGroups } from './geometry.js';

/** The shapes and the window are those of the forward direction. */
export interface ConvolutionBackwardDataOptions extends AttributeOptions, GeometryOptions {
  readonly diffSrc: DescriptorLike;
  /** With the tag `any` they are packed for this direction, which differs from the forward one. */
  readonly weights: DescriptorLike;
  readonly diffDst?: DestinationLike;
}

export interface ConvolutionBackwardWeightsOptions extends AttributeOptions, GeometryOptions {
  readonly src: DescriptorLike;
  readonly diffWeights: DescriptorLike;
  readonly diffDst?: DestinationLike;
  /** It is computed if this is given, even as `{}`. */
  readonly diffBias?: DestinationLike;
}

export type DataGradient = PrimitiveDescriptor<'diffDst' | 'weights', never, 'diffSrc'>;
export type WeightsGradient = PrimitiveDescriptor<'src' | 'diffDst', never, 'diffWeights', 'diffBias'>;

export function describeConvolutionBackwardData(engine: Engine, options: ConvolutionBackwardDataOptions): DataGradient {
  return describeBackwardData('convolution', engine, options);
}

export function describeDeconvolutionBackwardData(
  engine: Engine,
  options: ConvolutionBackwardDataOptions,
): DataGradient {
  return describeBackwardData('deconvolution', engine, options);
}

export function describeConvolutionBackwardWeights(
  engine: Engine,
  options: ConvolutionBackwardWeightsOptions,
): WeightsGradient {
  return describeBackwardWeights('convolution', engine, options);
}

export function describeDeconvolutionBackwardWeights(
  engine: Engine,
  options: ConvolutionBackwardWeightsOptions,
): WeightsGradient {
  return describeBackwardWeights('deconvolution', engine, options);
}

/** A single channel is in every order, so it says nothing about the tensor on the other side. */
function tagBeside(tensor: MemoryDescriptor): string {
  return tensor.shape[1] === 1 ? 'axb' : plainTag(tensor);
}

function describeBackwardData(kind: Kind, engine: Engine, options: ConvolutionBackwardDataOptions): DataGradient {
  checkOptions('options', options, ['diffSrc', 'weights', 'diffDst', ...GEOMETRY_OPTIONS, ...ATTRIBUTE_OPTIONS]);
  const diffSrc = checkSeparateElements('diffSrc', checkSource('diffSrc', options.diffSrc, 'axb'));
  const given = checkTensor('weights', options.weights);
  const forward = checkGeometry(kind, options, ['diffSrc', diffSrc], ['weights', given]);
  const diffDst = checkImplied('diffDst', options.diffDst, forward.dstShape, tagBeside(diffSrc));
  const exchange = exchangedChannels(forward.weightsShape.length);
  const sweep = new Sweep(
    engine,
    kind === 'convolution' ? 'deconvolution' : 'convolution',
    { ...forward, weightsShape: exchange.map((axis) => forward.weightsShape[axis]), dstShape: diffSrc.shape },
    [diffDst.dtype, given.dtype],
  );
  const weights = given.isAny ? sweep.weightsLayout().permute(exchange).reshape(given.shape) : given;

  return new PrimitiveDescriptor(engine, {
    sources: { diffDst, weights },
    outputs: { diffSrc },
    attributes: options,
    lower: ({ program, views, plain, output }) =>
      output((target, finish) => {
        const exchanged = permute(withGroups(views.weights, forward), exchange);
        sweep.lower(program, { src: plain(views.diffDst), weights: exchanged, dst: target, value: finish(RESULT) });
      }),
  });
}

function describeBackwardWeights(
  kind: Kind,
  engine: Engine,
  options: ConvolutionBackwardWeightsOptions,
): WeightsGradient {
  checkOptions('options', options, [
    'src',
    'diffWeights',
    'diffDst',
    'diffBias',
    ...GEOMETRY_OPTIONS,
    ...ATTRIBUTE_OPTIONS,
  ]);
  const src = checkSource('src', options.src, 'axb');
  const given = checkTensor('diffWeights', options.diffWeights);
  const geometry = checkGeometry(kind, options, ['src', src], ['diffWeights', given]);
  const { window, weightsShape, dstShape } = geometry;
  const diffDst = checkImplied('diffDst', options.diffDst, dstShape, tagBeside(src));
  const diffBias = optional(options.diffBias, (bias) => checkOutput('diffBias', bias, [dstShape[1]]));
  // The window of a deconvolution slides over its destination.
  const order = kind === 'convolution' ? [...weightsShape.keys()] : exchangedChannels(weightsShape.length);
  const layout = tapMajorLayout(
    order.map((axis) => weightsShape[axis]),
    given.dtype,
  ).permute(order);
  const diffWeights = given.isAny ? layout.reshape(given.shape) : checkSeparateElements('diffWeights', given);

  return new PrimitiveDescriptor(engine, {
    sources: { src, diffDst },
    outputs: { diffWeights, diffBias },
    attributes: options,
    lower({ program, views, plain, target }): void {
      const [input, gradient] = [plain(views.src), plain(views.diffDst)];
      const weights = permute(withGroups(target(views.diffWeights), geometry), order);
      const bias = views.diffBias && target(views.diffBias);
      if (kind === 'convolution') lowerWeightsGradient(program, input, gradient, window, weights, bias);
      else {
        lowerWeightsGradient(program, gradient, input, window, weights);
        if (bias) lowerBiasGradient(program, gradient, bias);
      }
    },
  });
}

// Convolution and deconvolution over one to three spatial axes, with groups.
import { checkOptions, type DescriptorLike, type Engine } from '@tsdnn/core';
import { COMMON_OPTIONS, type CommonOptions, PrimitiveDescriptor } from '../../api/descriptor.js';
import { checkDestination, checkShapeIs, checkSource, checkTensor, optional, plainTag } from '../../api/tensors.js';
import { mapQuantization } from '../../lower/quantization.js';
import { apply, RESULT } from '../../problem/expression.js';
import { withUnitAxes } from '../../problem/view.js';
import { type Forward, withDepthwise } from './depthwise-post-op.js';
import { checkGeometry, GEOMETRY_OPTIONS, type GeometryOptions, type Kind, Sweep, withGroups } from './geometry.js';

export interface ConvolutionOptions extends CommonOptions, GeometryOptions {
  /** [N, I, ...spatial]. The tag `any` puts the channels last. */
  readonly src: DescriptorLike;
  /** [O, I, ...kernel], or with groups [G, O/G, I/G, ...kernel]. With the tag `any`, they are packed for the engine. */
  readonly weights: DescriptorLike;
  /** [O]. */
  readonly bias?: DescriptorLike;
}

type Described = PrimitiveDescriptor<'src' | 'weights', 'bias'>;

export function describeConvolution(engine: Engine, options: ConvolutionOptions): Described {
  return describeForward('convolution', engine, options);
}

/** The transpose of a convolution. Its padding crops the result. */
export function describeDeconvolution(engine: Engine, options: ConvolutionOptions): Described {
  return describeForward('deconvolution', engine, options);
}

function describeForward(kind: Kind, engine: Engine, options: ConvolutionOptions): Described {
  checkOptions('options', options, ['src', 'weights', 'bias', ...GEOMETRY_OPTIONS, ...COMMON_OPTIONS]);
  const define = (own: ConvolutionOptions): Forward => defineForward(kind, engine, own);
  const isFusable = kind === 'convolution' && Array.isArray(options.postOps);
  const at = isFusable ? options.postOps.findIndex((postOp) => postOp?.kind === 'depthwise') : -1;
  return new PrimitiveDescriptor(engine, at < 0 ? define(options) : withDepthwise(options, at, define));
}

function defineForward(kind: Kind, engine: Engine, options: ConvolutionOptions): Forward {
  const src = checkSource('src', options.src, 'axb');
  const given = checkTensor('weights', options.weights);
  const geometry = checkGeometry(kind, options, ['src', src], ['weights', given]);
  const dstTag = src.shape[1] === 1 && options.dst?.tag === 'any' ? 'axb' : plainTag(src);
  const dst = checkDestination(options.dst, geometry.dstShape, dstTag);
  const sweep = new Sweep(engine, kind, geometry, [src.dtype, given.dtype]);
  const weights = given.isAny ? sweep.weightsLayout(options.fpmath).reshape(given.shape) : given;
  const bias = optional(options.bias, (tensor) => checkShapeIs('bias', checkSource('bias', tensor), [dst.shape[1]]));

  return {
    sources: { src, weights, bias },
    outputs: { dst },
    attributes: options,
    lower: ({ program, views, factors, read, output }) =>
      output((target, finish) => {
        const biased = views.bias ? apply('add', [RESULT, read(withUnitAxes(views.bias, 0, dst.rank - 2))]) : RESULT;
        const [left, attributes] = factors(views.src, views.weights);
        const grouped = {
          ...attributes,
          weights: mapQuantization(attributes.weights, (view) => withGroups(view, geometry)),
        };
        const right = withGroups(views.weights, geometry);
        sweep.lower(program, { src: left, weights: right, dst: target, value: finish(biased), attributes: grouped });
      }),
  };
}

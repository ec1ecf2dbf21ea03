// The fully connected layer: a matrix product in which the channels and the pixels of a source count as one axis.
import {
  checkOptions,
  type DescriptorLike,
  type Engine,
  formatTag,
  type MemoryDescriptor,
  type Shape,
} from '@tsdnn/core';
import { ATTRIBUTE_OPTIONS, type AttributeOptions } from '../api/attribute-options.js';
import { COMMON_OPTIONS, type CommonOptions, PrimitiveDescriptor } from '../api/descriptor.js';
import {
  checkDestination,
  checkImplied,
  checkOutput,
  checkRank,
  checkSeparateElements,
  checkShapeIs,
  checkSource,
  checkTensor,
  type DestinationLike,
  optional,
  withLayout,
} from '../api/tensors.js';
import { lowerMatmul } from '../lower/matmul.js';
import { readAsMatrix, writeAsMatrix } from '../lower/matrices.js';
import { mapQuantization, regroup } from '../lower/quantization.js';
import { packedLayout, packingOf } from '../lower/weights.js';
import { lowerBiasGradient } from '../lower/weights-gradient/bias.js';
import { apply, RESULT } from '../problem/expression.js';
import { permute, type View } from '../problem/view.js';
import type { DataGradient, WeightsGradient } from './convolution/backward.js';

/** A batch, channels, and up to three spatial axes. */
const RANKS = [2, 5] as const;

const TRANSPOSED = [1, 0];

export interface InnerProductOptions extends CommonOptions {
  /** [N, I, ...spatial]. */
  readonly src: DescriptorLike;
  /** [O, I, ...spatial]. With the tag `any`, they are packed for the engine. */
  readonly weights: DescriptorLike;
  /** [O]. */
  readonly bias?: DescriptorLike;
}

export interface InnerProductBackwardDataOptions extends AttributeOptions {
  readonly diffSrc: DescriptorLike;
  readonly weights: DescriptorLike;
  readonly diffDst?: DestinationLike;
}

export interface InnerProductBackwardWeightsOptions extends AttributeOptions {
  readonly src: DescriptorLike;
  readonly diffWeights: DescriptorLike;
  readonly diffDst?: DestinationLike;
  /** It is computed if this is given, even as `{}`. */
  readonly diffBias?: DestinationLike;
}

interface Geometry {
  readonly dstShape: Shape;
  /** The axes after the first, as the source has them in memory. */
  readonly features: readonly number[];
  /** Of weights whose rows are laid out like those of the source. */
  readonly weightsTag: string;
}

/** The two tensors are the source and the weights, or their gradients. */
function checkGeometry(srcName: string, src: MemoryDescriptor, name: string, weights: MemoryDescriptor): Geometry {
  checkRank(srcName, src, ...RANKS);
  checkRank(name, weights, src.rank, src.rank);
  checkShapeIs(name, weights, src.shape.with(0, weights.shape[0]));
  const features = src.order.filter((axis) => axis !== 0);
  const weightsTag = formatTag({ order: [0, ...features], blocks: [] });
  return { dstShape: [src.shape[0], weights.shape[0]], features, weightsTag };
}

/** The innermost feature is interleaved only where that leaves no gap before the next row of features. */
function weightsLayout(
  engine: Engine,
  src: MemoryDescriptor,
  { shape, dtype }: MemoryDescriptor,
  features: readonly number[],
  fpmath: InnerProductOptions['fpmath'],
): MemoryDescriptor {
  const packing = packingOf(engine, src.dtype, dtype, fpmath);
  const moving = features.filter((axis) => shape[axis] !== 1);
  const isEven = moving.length === 1 || shape[moving[moving.length - 1]] % packing.interleaved === 0;
  const order = [0, ...features.filter((axis) => shape[axis] === 1), ...moving];
  return packedLayout(engine, shape, order, 0, isEven ? packing : { dtype, interleaved: 1 });
}

export function describeInnerProduct(
  engine: Engine,
  options: InnerProductOptions,
): PrimitiveDescriptor<'src' | 'weights', 'bias'> {
  checkOptions('options', options, ['src', 'weights', 'bias', ...COMMON_OPTIONS]);
  const src = checkSource('src', options.src, 'axb');
  const given = checkTensor('weights', options.weights);
  const { dstShape, features } = checkGeometry('src', src, 'weights', given);
  const weights = given.isAny ? weightsLayout(engine, src, given, features, options.fpmath) : given;
  const bias = optional(options.bias, (tensor) => checkShapeIs('bias', checkSource('bias', tensor), [dstShape[1]]));

  return new PrimitiveDescriptor(engine, {
    sources: { src, weights, bias },
    outputs: { dst: checkDestination(options.dst, dstShape, 'x') },
    attributes: options,
    lower: ({ program, views, factors, read, output }) =>
      output((target, finish) => {
        const [source, attributes] = factors(views.src, views.weights);
        const [left, right] = [source, views.weights].map((view) => readAsMatrix(program, view, features));
        const asMatrix = (parameter: View): View => {
          const [rows, ...counts] = parameter.shape;
          const isWhole = counts.length === 1 || counts.every((count) => count === 1);
          return readAsMatrix(
            program,
            isWhole ? parameter : regroup(program, parameter, source.shape.with(0, rows)),
            features,
          );
        };
        const biased = views.bias ? apply('add', [RESULT, read(views.bias)]) : RESULT;
        lowerMatmul(program, left, permute(right, TRANSPOSED), target, finish(biased), {
          ...attributes,
          src: mapQuantization(attributes.src, asMatrix),
          weights: mapQuantization(attributes.weights, (parameter) => permute(asMatrix(parameter), TRANSPOSED)),
        });
      }),
  });
}

export function describeInnerProductBackwardData(
  engine: Engine,
  options: InnerProductBackwardDataOptions,
): DataGradient {
  checkOptions('options', options, ['diffSrc', 'weights', 'diffDst', ...ATTRIBUTE_OPTIONS]);
  const diffSrc = checkSeparateElements('diffSrc', checkSource('diffSrc', options.diffSrc, 'axb'));
  const given = checkTensor('weights', options.weights);
  const { dstShape, features, weightsTag } = checkGeometry('diffSrc', diffSrc, 'weights', given);

  return new PrimitiveDescriptor(engine, {
    sources: { diffDst: checkImplied('diffDst', options.diffDst, dstShape), weights: withLayout(given, weightsTag) },
    outputs: { diffSrc },
    attributes: options,
    lower({ program, views, plain, target }): void {
      const weights = readAsMatrix(program, views.weights, features);
      writeAsMatrix(program, target(views.diffSrc), features, (matrix) =>
        lowerMatmul(program, plain(views.diffDst), weights, matrix),
      );
    },
  });
}

export function describeInnerProductBackwardWeights(
  engine: Engine,
  options: InnerProductBackwardWeightsOptions,
): WeightsGradient {
  checkOptions('options', options, ['src', 'diffWeights', 'diffDst', 'diffBias', ...ATTRIBUTE_OPTIONS]);
  const src = checkSource('src', options.src, 'axb');
  const given = checkTensor('diffWeights', options.diffWeights);
  const { dstShape, features, weightsTag } = checkGeometry('src', src, 'diffWeights', given);

  return new PrimitiveDescriptor(engine, {
    sources: { src, diffDst: checkImplied('diffDst', options.diffDst, dstShape) },
    outputs: {
      diffWeights: checkOutput('diffWeights', given, given.shape, weightsTag),
      diffBias: optional(options.diffBias, (bias) => checkOutput('diffBias', bias, [dstShape[1]])),
    },
    attributes: options,
    lower({ program, views, plain, target }): void {
      const [diffDst, rows] = [plain(views.diffDst), readAsMatrix(program, views.src, features)];
      writeAsMatrix(program, target(views.diffWeights), features, (matrix) =>
        lowerMatmul(program, permute(diffDst, TRANSPOSED), rows, matrix),
      );
      if (views.diffBias) lowerBiasGradient(program, diffDst, target(views.diffBias));
    },
  });
}

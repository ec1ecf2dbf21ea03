// Resizes the spatial axes by picking or blending elements, in both directions.
import {
  checkChoice,
  checkOptions,
  type DescriptorLike,
  type Engine,
  formatShape,
  InvalidArgumentError,
  type MemoryDescriptor,
} from '@tsdnn/core';
import { ATTRIBUTE_OPTIONS, type AttributeOptions } from '../api/attribute-options.js';
import { COMMON_OPTIONS, type CommonOptions, PrimitiveDescriptor } from '../api/descriptor.js';
import { checkDestination, checkOutput, checkRank, checkShapeIs, checkSource, checkTensor } from '../api/tensors.js';
import {
  type Band,
  lowerBands,
  MAX_BAND_SIZE,
  type ResamplingAlgorithm,
  resamplingAlgorithms,
  resamplingBand,
  transposeBand,
} from '../lower/bands.js';
import { blocksAsImages, clearPadding } from '../lower/reorder.js';
import { RESULT } from '../problem/expression.js';
import { WINDOW_RANKS } from './window-options.js';

export interface ResamplingOptions extends CommonOptions {
  readonly algorithm: ResamplingAlgorithm;
  /** [N, C, ...spatial]. */
  readonly src: DescriptorLike;
  /** [N, C, ...spatial], with any spatial sizes. */
  readonly dst: DescriptorLike;
}

export interface ResamplingBackwardOptions extends AttributeOptions {
  readonly algorithm: ResamplingAlgorithm;
  readonly diffSrc: DescriptorLike;
  readonly diffDst: DescriptorLike;
}

/** The forward map of each spatial axis that changes. The tensors may be gradients. */
function checkResampling(
  algorithm: ResamplingAlgorithm,
  [srcName, src]: readonly [string, MemoryDescriptor],
  [dstName, dst]: readonly [string, MemoryDescriptor],
): Band[] {
  checkChoice('algorithm', algorithm, resamplingAlgorithms);
  checkRank(srcName, src, ...WINDOW_RANKS);
  checkRank(dstName, dst, src.rank, src.rank);
  checkShapeIs(dstName, dst, [...src.shape.slice(0, 2), ...dst.shape.slice(2)]);
  const resized = [...src.shape.keys()].filter((axis) => src.shape[axis] !== dst.shape[axis]);
  for (const [name, { shape }] of [[srcName, src] as const, [dstName, dst] as const]) {
    if (resized.every((axis) => shape[axis] >= 1 && shape[axis] <= MAX_BAND_SIZE)) continue;
    const problem = `expected sizes from 1 to ${MAX_BAND_SIZE} along the axes that change`;
    throw new InvalidArgumentError(name, `${problem}, got the shape ${formatShape(shape)}`);
  }
  return resized.map((axis) => resamplingBand(algorithm, axis, src.shape[axis], dst.shape[axis]));
}

export function describeResampling(engine: Engine, options: ResamplingOptions): PrimitiveDescriptor<'src', never> {
  checkOptions('options', options, ['algorithm', 'src', ...COMMON_OPTIONS]);
  const src = checkSource('src', options.src, 'axb');
  const given = checkTensor('dst', options.dst);
  const bands = checkResampling(options.algorithm, ['src', src], ['dst', given]);
  return new PrimitiveDescriptor(engine, {
    sources: { src },
    outputs: { dst: checkDestination(given, given.shape, src.tag) },
    attributes: options,
    lower({ program, views, isBare, plain, output }): void {
      const images = isBare && blocksAsImages([views.src, views.dst] as const);
      if (images) {
        lowerBands(program, images[0], bands, images[1]);
        clearPadding(program, views.dst);
      } else output((target, finish) => lowerBands(program, plain(views.src), bands, target, finish(RESULT)));
    },
  });
}

export function describeResamplingBackward(
  engine: Engine,
  options: ResamplingBackwardOptions,
): PrimitiveDescriptor<'diffDst', never, 'diffSrc'> {
  checkOptions('options', options, ['algorithm', 'diffSrc', 'diffDst', ...ATTRIBUTE_OPTIONS]);
  const given = checkTensor('diffSrc', options.diffSrc);
  const gradient = checkTensor('diffDst', options.diffDst);
  const forward = checkResampling(options.algorithm, ['diffSrc', given], ['diffDst', gradient]);
  const diffDst = checkSource('diffDst', gradient, given.isAny ? 'axb' : given.tag);
  const bands = forward.map((band) => transposeBand(band, given.shape[band.axis]));
  return new PrimitiveDescriptor(engine, {
    sources: { diffDst },
    outputs: { diffSrc: checkOutput('diffSrc', given, given.shape, diffDst.tag) },
    attributes: options,
    lower({ program, views, isBare, plain, target }): void {
      const images = isBare && blocksAsImages([views.diffDst, views.diffSrc] as const);
      const [gradient, result] = images || [plain(views.diffDst), target(views.diffSrc)];
      lowerBands(program, gradient, bands, result);
      if (images) clearPadding(program, views.diffSrc);
    },
  });
}

// Interleaves the groups of an axis, and undoes that.
import {
  checkInteger,
  checkOptions,
  type DescriptorLike,
  type Engine,
  InvalidArgumentError,
  MAX_RANK,
  type MemoryDescriptor,
} from '@tsdnn/core';
import { ATTRIBUTE_OPTIONS, type AttributeOptions } from '../api/attribute-options.js';
import { PrimitiveDescriptor } from '../api/descriptor.js';
import {
  checkAxis,
  checkDestination,
  checkOutput,
  checkRank,
  checkSource,
  type DestinationLike,
} from '../api/tensors.js';
import { type Band, lowerBands, MAX_BAND_SIZE } from '../lower/bands.js';
import { DEFAULT_SHUFFLE_AXIS } from './defaults.js';

interface ShuffleParameters {
  /** A negative one counts from the end. Default: 1. */
  readonly axis?: number;
  /** The axis is read as groups of this size. The result has the first of each group, then the second, and so on. */
  readonly groupSize: number;
}

export interface ShuffleOptions extends AttributeOptions, ShuffleParameters {
  readonly src: DescriptorLike;
  readonly dst?: DestinationLike;
}

export interface ShuffleBackwardOptions extends AttributeOptions, ShuffleParameters {
  readonly diffDst: DescriptorLike;
  readonly diffSrc?: DestinationLike;
}

/** The inverse of a shuffle is the one whose groups are as long as the other's are many. */
function checkShuffle(options: ShuffleParameters, name: string, tensor: MemoryDescriptor, isInverse: boolean): Band[] {
  checkRank(name, tensor, 1, MAX_RANK);
  const axis = checkAxis(options.axis ?? DEFAULT_SHUFFLE_AXIS, tensor.rank);
  const size = checkInteger(`${name}.shape[${axis}]`, tensor.shape[axis], 0, MAX_BAND_SIZE);
  const groupSize = checkInteger('groupSize', options.groupSize, 1);
  if (size % groupSize !== 0) {
    throw new InvalidArgumentError('groupSize', `expected a divisor of the axis's size, ${size}, got ${groupSize}`);
  }
  const groups = isInverse ? groupSize : size / groupSize;
  const sources = new Int32Array(size).map((_, at) => (at % groups) * (size / groups) + Math.floor(at / groups));
  return groups > 1 && groups < size ? [{ axis, size, sources }] : [];
}

export function describeShuffle(engine: Engine, options: ShuffleOptions): PrimitiveDescriptor<'src', never> {
  checkOptions('options', options, ['src', 'dst', 'axis', 'groupSize', ...ATTRIBUTE_OPTIONS]);
  const src = checkSource('src', options.src);
  const bands = checkShuffle(options, 'src', src, false);
  return new PrimitiveDescriptor(engine, {
    sources: { src },
    outputs: { dst: checkDestination(options.dst, src.shape, src.tag) },
    attributes: options,
    lower: ({ program, views, plain, target }) => lowerBands(program, plain(views.src), bands, target(views.dst)),
  });
}

export function describeShuffleBackward(
  engine: Engine,
  options: ShuffleBackwardOptions,
): PrimitiveDescriptor<'diffDst', never, 'diffSrc'> {
  checkOptions('options', options, ['diffDst', 'diffSrc', 'axis', 'groupSize', ...ATTRIBUTE_OPTIONS]);
  const diffDst = checkSource('diffDst', options.diffDst);
  const bands = checkShuffle(options, 'diffDst', diffDst, true);
  return new PrimitiveDescriptor(engine, {
    sources: { diffDst },
    outputs: { diffSrc: checkOutput('diffSrc', options.diffSrc, diffDst.shape, diffDst.tag) },
    attributes: options,
    lower: ({ program, views, plain, target }) =>
      lowerBands(program, plain(views.diffDst), bands, target(views.diffSrc)),
  });
}

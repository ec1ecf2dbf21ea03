// Softmax and its logarithm along one axis, in both directions.
import {
  checkChoice,
  checkOptions,
  type DescriptorLike,
  type Engine,
  MAX_RANK,
  type MemoryDescriptor,
} from '@tsdnn/core';
import { COMMON_OPTIONS, type CommonOptions, PrimitiveDescriptor } from '../api/descriptor.js';
import {
  checkAxis,
  checkDestination,
  checkGradients,
  checkRank,
  checkSource,
  GRADIENT_OPTIONS,
  type GradientOptions,
} from '../api/tensors.js';
import { lowerReduce, readFloat } from '../lower/elementwise.js';
import { commonChannelBlock, unblock } from '../lower/reorder.js';
import { logSoftmax, logSoftmaxGradient, softmax, softmaxGradient, softmaxOfMasked } from '../lower/statistics.js';
import { DEFAULT_SOFTMAX_AXIS } from './defaults.js';

const SOFTMAXES = {
  accurate: { forward: softmax, backward: softmaxGradient },
  accurate_inf_as_zero: { forward: softmaxOfMasked, backward: softmaxGradient },
  log: { forward: logSoftmax, backward: logSoftmaxGradient },
};

export type SoftmaxAlgorithm = keyof typeof SOFTMAXES;

export const softmaxAlgorithms = Object.keys(SOFTMAXES) as readonly SoftmaxAlgorithm[];

interface SoftmaxParameters {
  /** Default: `accurate`. */
  readonly algorithm?: SoftmaxAlgorithm;
  /** A negative one counts from the end. Default: the last. */
  readonly axis?: number;
}

export interface SoftmaxOptions extends CommonOptions, SoftmaxParameters {
  readonly src: DescriptorLike;
}

export interface SoftmaxBackwardOptions extends GradientOptions, SoftmaxParameters {
  /** What the forward direction gave. */
  readonly dst: DescriptorLike;
}

function checkSoftmax(options: SoftmaxParameters, name: string, data: MemoryDescriptor): Required<SoftmaxParameters> {
  const algorithm = checkChoice('algorithm', options.algorithm ?? 'accurate', softmaxAlgorithms);
  checkRank(name, data, 1, MAX_RANK);
  return { algorithm, axis: checkAxis(options.axis ?? DEFAULT_SOFTMAX_AXIS, data.rank) };
}

export function describeSoftmax(engine: Engine, options: SoftmaxOptions): PrimitiveDescriptor<'src', never> {
  checkOptions('options', options, ['algorithm', 'src', 'axis', ...COMMON_OPTIONS]);
  const src = checkSource('src', options.src);
  const { algorithm, axis } = checkSoftmax(options, 'src', src);
  return new PrimitiveDescriptor(engine, {
    sources: { src },
    outputs: { dst: checkDestination(options.dst, src.shape, src.tag) },
    attributes: options,
    scalesResult: true,
    worksInPlace: true,
    lower({ program, views, isBare, read, output }): void {
      const { forward } = SOFTMAXES[algorithm];
      const block = isBare && commonChannelBlock([views.src, views.dst]);
      if (block && src.shape[1] % block === 0) {
        const [from, to] = [views.src, views.dst].map((view) => unblock(view).physical);
        lowerReduce(program, to.shape, axis === 1 ? [axis, src.rank] : [axis], to, forward(readFloat(from, to.shape)));
        return;
      }
      output((target, finish) => lowerReduce(program, src.shape, [axis], target, finish(forward(read(views.src)))));
    },
  });
}

export function describeSoftmaxBackward(
  engine: Engine,
  options: SoftmaxBackwardOptions,
): PrimitiveDescriptor<'dst' | 'diffDst', never, 'diffSrc'> {
  checkOptions('options', options, ['algorithm', 'dst', 'axis', ...GRADIENT_OPTIONS]);
  const dst = checkSource('dst', options.dst);
  const { algorithm, axis } = checkSoftmax(options, 'dst', dst);
  const { diffDst, diffSrc } = checkGradients(options, dst);
  return new PrimitiveDescriptor(engine, {
    sources: { dst, diffDst },
    outputs: { diffSrc },
    attributes: options,
    worksInPlace: true,
    lower({ program, views, read, target }): void {
      const value = SOFTMAXES[algorithm].backward(read(views.dst), read(views.diffDst));
      lowerReduce(program, dst.shape, [axis], target(views.diffSrc), value);
    },
  });
}

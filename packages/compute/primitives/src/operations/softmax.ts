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
import type { Expression } from '../problem/expression.js';
import * as extent from '../problem/extent.js';
import type { View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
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

/** Tells whether all tensors have the same, whole blocks of channels, which it then works on as they are. */
function lowerInBlocks(
  program: ProgramBuilder,
  axis: number,
  sources: readonly View[],
  result: View,
  compute: (...operands: Expression[]) => Expression,
): boolean {
  const block = commonChannelBlock([...sources, result]);
  if (!block || !extent.isMultiple(result.shape[1], block)) return false;
  const target = unblock(result).physical;
  const value = compute(...sources.map((source) => readFloat(unblock(source).physical, target.shape)));
  lowerReduce(program, target.shape, axis === 1 ? [axis, result.shape.length] : [axis], target, value);
  return true;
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
      if (isBare && lowerInBlocks(program, axis, [views.src], views.dst, forward)) return;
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
    lower({ program, views, isBare, read, target }): void {
      const { backward } = SOFTMAXES[algorithm];
      if (isBare && lowerInBlocks(program, axis, [views.dst, views.diffDst], views.diffSrc, backward)) return;
      const value = backward(read(views.dst), read(views.diffDst));
      lowerReduce(program, dst.shape, [axis], target(views.diffSrc), value);
    },
  });
}

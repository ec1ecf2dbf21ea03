// The operations that are one map: eltwise and binary.
import { checkChoice, checkOptions, type DescriptorLike, type Engine, sameShape } from '@tsdnn/core';
import { COMMON_OPTIONS, type CommonOptions, PrimitiveDescriptor } from '../api/descriptor.js';
import { binary, checkEltwise, type EltwiseFunction } from '../api/post-ops.js';
import {
  broadcastShape,
  checkBroadcast,
  checkDestination,
  checkSource,
  checkTensor,
  plainTag,
  withLayout,
} from '../api/tensors.js';
import { type BinaryAlgorithm, binaryAlgorithms } from '../math/functions.js';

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
    postOps: options.postOps,
    worksInPlace: true,
    lower: ({ views, outputElementwise }) => outputElementwise((read) => eltwise(read(views.src))),
  });
}

export interface BinaryOptions extends CommonOptions {
  /** Comparisons give 1 or 0. */
  readonly algorithm: BinaryAlgorithm;
  /** The two broadcast against each other by NumPy's rule. */
  readonly src0: DescriptorLike;
  readonly src1: DescriptorLike;
}

export function describeBinary(engine: Engine, options: BinaryOptions): PrimitiveDescriptor<'src0' | 'src1', never> {
  checkOptions('options', options, ['algorithm', 'src0', 'src1', ...COMMON_OPTIONS]);
  const algorithm = checkChoice('algorithm', options.algorithm, binaryAlgorithms);
  const src0 = checkSource('src0', options.src0);
  const given = checkTensor('src1', options.src1);
  const shape = broadcastShape(src0.shape, given.shape);
  const src1 = checkBroadcast('src1', withLayout(given, given.rank === src0.rank ? plainTag(src0) : 'x'), shape);
  const whole = [src0, src1].find((source) => sameShape(source.shape, shape));
  return new PrimitiveDescriptor(engine, {
    sources: { src0, src1 },
    outputs: { dst: checkDestination(options.dst, shape, whole?.tag ?? 'x') },
    postOps: options.postOps,
    worksInPlace: true,
    lower: ({ views, outputElementwise }) =>
      outputElementwise((read) => binary(algorithm, read(views.src0), read(views.src1))),
  });
}

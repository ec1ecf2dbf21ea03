// A function of the elements of two tensors, or a choice between them.
import {
  checkChoice,
  checkOptions,
  type DescriptorLike,
  type Engine,
  InvalidArgumentError,
  sameShape,
} from '@tsdnn/core';
import { COMMON_OPTIONS, type CommonOptions, PrimitiveDescriptor } from '../api/descriptor.js';
import { binary } from '../api/post-ops.js';
import {
  broadcastShape,
  checkBroadcast,
  checkDestination,
  checkOperand,
  checkSource,
  checkTensor,
  optional,
  plainTag,
  withLayout,
} from '../api/tensors.js';
import { type BinaryAlgorithm, binaryAlgorithms } from '../math/functions.js';
import { apply, convert } from '../problem/expression.js';
import type { View } from '../problem/view.js';

export interface BinaryOptions extends CommonOptions {
  /** Comparisons give 1 or 0. */
  readonly algorithm: BinaryAlgorithm | 'select';
  /** The two broadcast against each other by NumPy's rule. */
  readonly src0: DescriptorLike;
  readonly src1: DescriptorLike;
  /** Only for `select`, which takes `src0` where this is not 0, and otherwise `src1`. It broadcasts to `dst`. */
  readonly src2?: DescriptorLike;
}

export function describeBinary(engine: Engine, options: BinaryOptions): PrimitiveDescriptor<'src0' | 'src1', 'src2'> {
  checkOptions('options', options, ['algorithm', 'src0', 'src1', 'src2', ...COMMON_OPTIONS]);
  const algorithm = checkChoice('algorithm', options.algorithm, [...binaryAlgorithms, 'select']);
  if ((algorithm === 'select') !== (options.src2 !== undefined)) {
    throw new InvalidArgumentError('src2', 'expected a condition for select, and for no other algorithm');
  }
  const src0 = checkSource('src0', options.src0);
  const given = checkTensor('src1', options.src1);
  const shape = broadcastShape(src0.shape, given.shape);
  const src1 = checkBroadcast('src1', withLayout(given, given.rank === src0.rank ? plainTag(src0) : 'x'), shape);
  const whole = [src0, src1].find((source) => sameShape(source.shape, shape));
  const dst = checkDestination(options.dst, shape, whole?.tag ?? 'x');
  return new PrimitiveDescriptor(engine, {
    sources: { src0, src1, src2: optional(options.src2, (condition) => checkOperand('src2', condition, dst)) },
    outputs: { dst },
    attributes: options,
    worksInPlace: true,
    lower: ({ views, outputElementwise }) =>
      outputElementwise((read) => {
        const [first, second] = [read(views.src0), read(views.src1)];
        if (algorithm !== 'select') return binary(algorithm, first, second);
        return apply('select', [convert(read(views.src2 as View), 'bool'), first, second]);
      }),
  });
}

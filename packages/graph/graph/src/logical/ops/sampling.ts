// Pooling and interpolation, and their gradients.
import { checkArrayLength, InvalidArgumentError } from '@tsdnn/core';
import {
  lowerBands,
  lowerPooling,
  lowerPoolingGradient,
  orderOf,
  type PoolingAlgorithm,
  RESULT,
  resamplingBand,
  transposeBand,
} from '@tsdnn/primitives/lowering';
import type { Node } from '../../nodes/node.js';
import { applyOp } from '../../ops/apply.js';
import { CONTRACTION_OPS } from '../../ops/contractions.js';
import { checkRank } from '../../ops/definition.js';
import {
  attributes,
  channelsFirst,
  checkShapeOf,
  DATA_FORMAT,
  defineRecord,
  floats,
  inDataFormat,
  integerNode,
  loweredGradient,
  runtimeShape,
  shapedOutput,
  sizesOf,
  type ValuesOf,
} from './record.js';
import { forwardWindow, WINDOW, type WindowValues, windowAttributes } from './window.js';

const POOLING = { ...WINDOW, kernel: attributes.integers(1) };
const AVERAGE = { ...POOLING, exclude_pad: attributes.flag() };
const MAXIMUM = { ...POOLING, dilations: attributes.integers(1, []) };
const ROUNDING = { rounding_type: attributes.choice(['floor', 'ceil'], 'floor') };

type PoolingValues = WindowValues & { readonly kernel: readonly number[]; readonly exclude_pad?: boolean };

function algorithmOf({ exclude_pad }: PoolingValues): PoolingAlgorithm {
  if (exclude_pad === undefined) return 'max';
  return exclude_pad ? 'avg_exclude_padding' : 'avg_include_padding';
}

function pool([src]: readonly Node[], values: PoolingValues & ValuesOf<typeof ROUNDING>): Node {
  const pooled = CONTRACTION_OPS.pooling.lower([channelsFirst(src, values)], {
    ...windowAttributes(values, src),
    algorithm: algorithmOf(values),
    kernel: values.kernel,
    roundUp: values.rounding_type === 'ceil',
  });
  return inDataFormat(pooled, values);
}

/** An average needs only the shape of its source. A maximum is taken again, to see where it lay. */
function poolingGradient(operands: readonly Node[], values: PoolingValues): Node {
  const [src, gradient] = operands.map((node) => channelsFirst(node, values));
  const window = forwardWindow(src, values.kernel, values, gradient);
  checkShapeOf('diff_dst, as NCX', gradient, gradient.shape.with(1, src.shape[1]));
  const algorithm = algorithmOf(values);
  const inputs = algorithm === 'max' ? [gradient, src] : [gradient];
  const result = loweredGradient([algorithm, window], inputs, src.shape, (program, [diffDst, image], diffSrc) => {
    const winners = image && program.temporary('s32', diffDst.shape, orderOf(image));
    if (winners) {
      const maxima = program.temporary('f32', diffDst.shape, orderOf(image));
      lowerPooling(program, algorithm, image, window, maxima, RESULT, winners);
    }
    lowerPoolingGradient(program, algorithm, diffDst, winners, window, diffSrc);
  });
  return inDataFormat(result, values);
}

const INTERPOLATION = {
  ...DATA_FORMAT,
  mode: attributes.choice(['nearest', 'linear', 'bilinear', 'trilinear']),
  sizes: attributes.integers(1, []),
  scales: attributes.numbers([]),
  coordinate_transformation_mode: attributes.choice(['half_pixel', 'align_corners'], 'half_pixel'),
};

/** Both tensors are [N, C, ...]. */
function interpolate(src: Node, values: ValuesOf<typeof INTERPOLATION>): Node {
  const { mode, sizes, scales } = values;
  checkRank('src', src, 3);
  if (sizes.length > 0 === scales.length > 0)
    throw new InvalidArgumentError('sizes', 'expected either sizes or scales');
  const from = sizesOf(src).slice(2);
  if (from.includes(0)) throw new InvalidArgumentError('src', 'expected no empty spatial axis');
  const given = checkArrayLength('sizes or scales', [...sizes, ...scales], from.length, from.length);
  const scaled = given.map((scale, axis) => Math.min(Math.floor(Math.fround(scale * from[axis])), 2 ** 31 - 1));
  const [to, axes] = [sizes.length > 0 ? sizes : scaled, from.map((_, axis) => 2 + axis)].map(integerNode);
  return applyOp('resize', [src, integerNode([]), to, axes], {
    algorithm: mode === 'nearest' ? mode : 'linear',
    coordinates: values.coordinate_transformation_mode,
    rounding: 'round_prefer_ceil',
  });
}

export const SAMPLING_RECORDS = {
  AvgPool: defineRecord({
    inputs: floats('src'),
    outputs: floats('dst'),
    attributes: { ...AVERAGE, ...ROUNDING },
    lower: pool,
  }),
  AvgPoolBackward: defineRecord({
    inputs: [...floats('diff_dst'), runtimeShape('src_shape')],
    outputs: floats('diff_src'),
    attributes: { ...AVERAGE, src_shape: attributes.integers(0, []) },
    lower: ([gradient], values, outputs) =>
      poolingGradient([shapedOutput('src_shape', values.src_shape, outputs), gradient], values),
  }),
  MaxPool: defineRecord({
    inputs: floats('src'),
    outputs: floats('dst'),
    attributes: { ...MAXIMUM, ...ROUNDING },
    lower: pool,
  }),
  MaxPoolBackward: defineRecord({
    inputs: floats('src', 'diff_dst'),
    outputs: floats('diff_src'),
    attributes: MAXIMUM,
    lower: poolingGradient,
  }),
  Interpolate: defineRecord({
    inputs: [...floats('src'), runtimeShape('sizes')],
    outputs: floats('dst'),
    attributes: INTERPOLATION,
    lower: ([src], values) => inDataFormat(interpolate(channelsFirst(src, values), values), values),
  }),
  InterpolateBackward: defineRecord({
    inputs: [...floats('src', 'diff_dst'), runtimeShape('sizes')],
    outputs: floats('diff_src'),
    attributes: INTERPOLATION,
    lower(operands, values) {
      const [src, gradient] = operands.map((node) => channelsFirst(node, values));
      const [from, to] = [src, checkShapeOf('diff_dst, as NCX', gradient, interpolate(src, values).shape)].map(sizesOf);
      const algorithm = values.mode === 'nearest' ? 'nearest' : 'linear';
      const alignsCorners = values.coordinate_transformation_mode === 'align_corners';
      const result = loweredGradient([algorithm, alignsCorners], [gradient], from, (program, [diffDst], diffSrc) => {
        const bands = from.flatMap((size, axis) =>
          size === to[axis] ? [] : transposeBand(resamplingBand(algorithm, axis, size, to[axis], alignsCorners), size),
        );
        lowerBands(program, diffDst, bands, diffSrc);
      });
      return inDataFormat(result, values);
    },
  }),
};

// The references of the graph's contractions, pooling and interpolation.
import type { Shape } from '@tsdnn/core';
import type { LogicalAttributes } from '@tsdnn/graph';
import type { Reference, Tensor, WindowOptions } from '@tsdnn/reference';
import * as reference from '@tsdnn/reference';
import {
  axesOf,
  channelsFirst,
  channelsFirstShape,
  inDataFormat,
  permuted,
  permutedTensor,
  type ReferenceTable,
  reshaped,
} from './reference-tools.js';

type Window = Omit<LogicalAttributes<'MaxPoolBackward'>, 'kernel' | 'dilations'> & {
  readonly dilations?: readonly number[];
  readonly rounding_type?: string;
};
type Convolution = Window & { readonly groups: number; readonly weights_format: string };
type Pooling = Window & { readonly kernel: Shape; readonly exclude_pad?: boolean };

/** `image` is what the window slides over: the result of a transposed convolution, and otherwise the source. */
function windowOf(values: Window, image: Tensor, kernel: Shape): WindowOptions {
  const { strides, auto_pad, rounding_type } = values;
  const dilations = kernel.map((_, axis) => values.dilations?.[axis] ?? 1);
  const sides = channelsFirstShape(image, values)
    .slice(2)
    .map((size, axis) => {
      if (auto_pad === 'None') return [values.pads_begin[axis], values.pads_end[axis]];
      if (auto_pad === 'VALID') return [0, 0];
      const covered = (Math.ceil(size / strides[axis]) - 1) * strides[axis] + (kernel[axis] - 1) * dilations[axis] + 1;
      const half = Math.max(covered - size, 0) / 2;
      return auto_pad === 'SAME_UPPER' ? [Math.floor(half), Math.ceil(half)] : [Math.ceil(half), Math.floor(half)];
    });
  const paddingEnd = sides.map(([, end], axis) => end + (rounding_type === 'ceil' ? strides[axis] - 1 : 0));
  return { strides, dilations, padding: sides.map(([start]) => start), paddingEnd };
}

function kernelLastOrder(weights: Tensor, { weights_format }: Convolution): number[] {
  const axes = axesOf(weights);
  return weights_format.endsWith('X') ? axes : [axes.length - 1, axes.length - 2, ...axes.slice(0, -2)];
}

/** As those of a convolution, [G, O/G, I/G, ...kernel]. A transposed one is that convolution's gradient. */
function groupedWeights(given: Tensor, values: Convolution): Tensor {
  const weights = permutedTensor(given, kernelLastOrder(given, values));
  return reshaped(weights, [values.groups, -1, ...weights.shape.slice(1)]);
}

function convolve([src, given, bias]: readonly Tensor[], values: Convolution): Reference {
  const weights = groupedWeights(given, values);
  const window = windowOf(values, src, weights.shape.slice(3));
  return inDataFormat(reference.convolution({ src: channelsFirst(src, values), weights, bias, ...window }), values);
}

function deconvolve(
  [src, given, bias]: readonly Tensor[],
  values: Convolution,
  [result]: readonly Tensor[],
): Reference {
  const weights = groupedWeights(given, values);
  const sums = reference.convolutionBackwardData({
    diffSrc: { shape: channelsFirstShape(result, values) },
    weights,
    diffDst: channelsFirst(src, values),
    ...windowOf(values, result, weights.shape.slice(3)),
  });
  if (!bias) return inDataFormat(sums, values);
  const src1 = reshaped(bias, [-1, ...sums.shape.slice(2).map(() => 1)]);
  return inDataFormat(reference.withPostOps(sums, [{ kind: 'binary', algorithm: 'add', src1 }]), values);
}

function weightsGradient(
  [image, windows]: readonly Tensor[],
  values: Convolution,
  [result]: readonly Tensor[],
): Reference {
  const order = kernelLastOrder(result, values);
  const shape = order.map((axis) => result.shape[axis]);
  const { diffWeights } = reference.convolutionBackwardWeights({
    src: channelsFirst(image, values),
    diffDst: channelsFirst(windows, values),
    diffWeights: { shape: [values.groups, shape[0] / values.groups, ...shape.slice(1)] },
    ...windowOf(values, image, shape.slice(2)),
  });
  return permuted(
    reshaped(diffWeights, shape),
    order.map((_, axis) => order.indexOf(axis)),
  );
}

function poolingOf(image: Tensor, values: Pooling): Omit<reference.PoolingOptions, 'src'> {
  const { kernel, exclude_pad } = values;
  const average = exclude_pad ? 'avg_exclude_padding' : 'avg_include_padding';
  return { algorithm: exclude_pad === undefined ? 'max' : average, kernel, ...windowOf(values, image, kernel) };
}

function pool([src]: readonly Tensor[], values: Pooling): Reference {
  return inDataFormat(reference.pooling({ src: channelsFirst(src, values), ...poolingOf(src, values) }), values);
}

function poolingGradient(inputs: readonly Tensor[], values: Pooling, [result]: readonly Tensor[]): Reference {
  const [diffDst, src] = inputs.toReversed().map((input) => channelsFirst(input, values));
  const options = poolingOf(result, values);
  const workspace = src && reference.evaluate(reference.poolingWorkspace({ src, ...options }));
  const diffSrc = { shape: channelsFirstShape(result, values) };
  return inDataFormat(reference.poolingBackward({ ...options, diffSrc, diffDst, workspace }), values);
}

function resamplingOf(values: LogicalAttributes<'Interpolate'>): reference.ResamplingParameters {
  const alignsCorners = values.coordinate_transformation_mode === 'align_corners';
  return { algorithm: values.mode === 'nearest' ? 'nearest' : 'linear', alignsCorners };
}

function transposedIf(isTransposed: boolean, matrix: Tensor): Tensor {
  const axes = axesOf(matrix);
  return isTransposed ? permutedTensor(matrix, [...axes.slice(0, -2), ...axes.slice(-2).reverse()]) : matrix;
}

export const WINDOW_REFERENCES: ReferenceTable = {
  MatMul([left, right, bias], { transpose_a, transpose_b }, [result]) {
    const src = left.shape.length > 1 ? transposedIf(transpose_a, left) : reshaped(left, [1, -1]);
    const weights = right.shape.length > 1 ? transposedIf(transpose_b, right) : reshaped(right, [-1, 1]);
    const isColumn = bias && right.shape.length === 1;
    const product = reference.matmul({ src, weights, bias: isColumn ? reshaped(bias, [...bias.shape, 1]) : bias });
    return left.shape.length > 1 && right.shape.length > 1 ? product : reshaped(product, result.shape);
  },
  Convolution: convolve,
  ConvolutionBackwardData: deconvolve,
  ConvolutionBackwardWeights: weightsGradient,
  ConvTranspose: deconvolve,
  ConvTransposeBackwardData: convolve,
  ConvTransposeBackwardWeights: (inputs, values, results) => weightsGradient(inputs.toReversed(), values, results),
  AvgPool: pool,
  AvgPoolBackward: poolingGradient,
  MaxPool: pool,
  MaxPoolBackward: poolingGradient,
  Interpolate([src], values, [result]) {
    const dst = { shape: channelsFirstShape(result, values) };
    return inDataFormat(
      reference.resampling({ ...resamplingOf(values), src: channelsFirst(src, values), dst }),
      values,
    );
  },
  InterpolateBackward([src, gradient], values) {
    const [diffSrc, diffDst] = [{ shape: channelsFirstShape(src, values) }, channelsFirst(gradient, values)];
    return inDataFormat(reference.resamplingBackward({ ...resamplingOf(values), diffSrc, diffDst }), values);
  },
};

// MatMul, and convolution and its transpose in all three directions.
import { formatShape, InvalidArgumentError } from '@tsdnn/core';
import { deconvolvedSizes, extent, lowerWeightsGradient } from '@tsdnn/primitives/lowering';
import type { Node } from '../../nodes/node.js';
import { reshape, transpose } from '../../nodes/views.js';
import { CONTRACTION_OPS } from '../../ops/contractions.js';
import { checkRank } from '../../ops/definition.js';
import { scaleAndShift } from '../../ops/statistics.js';
import type { LogicalTensor } from '../tensor.js';
import {
  attributes,
  channelsFirst,
  defineRecord,
  floats,
  inDataFormat,
  loweredGradient,
  runtimeShape,
  shapedOutput,
  sizesOf,
  type ValuesOf,
} from './record.js';
import { forwardWindow, WINDOW, windowAttributes } from './window.js';

const GROUPED = { ...WINDOW, dilations: attributes.integers(1), groups: attributes.integer(1, 1) };
const CONVOLUTION = { ...GROUPED, weights_format: attributes.choice(['XIO', 'OIX'], 'XIO') };
const TRANSPOSED = { ...GROUPED, weights_format: attributes.choice(['XOI', 'IOX'], 'XOI') };
const OUTPUT_PADDING = { output_padding: attributes.integers(0, []) };
const WEIGHTS_SHAPE = { weights_shape: attributes.integers(0, []) };

type Values = ValuesOf<typeof GROUPED> & { readonly weights_format: string };

/** The weights as OIX, or those of a transposed convolution as IOX. Each is the other's gradient with the same. */
function kernelLast(weights: Node, { weights_format }: Values): Node {
  checkRank('weights', weights, 3);
  const axes = [...weights.shape.keys()];
  return weights_format.endsWith('X')
    ? weights
    : transpose(weights, [...axes.slice(-2).reverse(), ...axes.slice(0, -2)]);
}

function inWeightsFormat(weights: Node, { weights_format }: Values): Node {
  return weights_format.endsWith('X') ? weights : transpose(weights, [...[...weights.shape.keys()].slice(2), 1, 0]);
}

function convolve([src, weights, bias]: readonly Node[], values: Values): Node {
  const operands = [channelsFirst(src, values), kernelLast(weights, values), bias];
  const window = { ...windowAttributes(values, src), groups: values.groups };
  return inDataFormat(CONTRACTION_OPS.convolution.lower(operands, window), values);
}

function deconvolve([src, weights, bias]: readonly Node[], values: Values & ValuesOf<typeof OUTPUT_PADDING>): Node {
  const operands = [channelsFirst(src, values), kernelLast(weights, values), bias];
  const outputPadding = values.output_padding.slice(0, src.shape.length - 2);
  const window = { ...windowAttributes(values, src), groups: values.groups, outputPadding, outputSizes: [] };
  return inDataFormat(CONTRACTION_OPS.deconvolution.lower(operands, window), values);
}

/** The gradient of a convolution's source, of which only the shape is given. */
function sourceGradient(gradient: Node, weights: Node, src: Node, values: Values): Node {
  const [image, windows] = [src, gradient].map((node) => channelsFirst(node, values));
  const window = forwardWindow(image, sizesOf(kernelLast(weights, values)).slice(2), values, windows);
  const reached = deconvolvedSizes(windows.shape.slice(2), window).map(extent.concrete);
  return deconvolve([gradient, weights], {
    ...values,
    auto_pad: 'None',
    pads_begin: window.padding.map(extent.concrete),
    pads_end: window.paddingEnd.map(extent.concrete),
    output_padding: reached.map((size, axis) => sizesOf(image)[2 + axis] - size),
  });
}

/** `operands` are the tensor that the window slides over, and the one with an element for each window. */
function weightsGradient(
  operands: readonly Node[],
  values: Values & ValuesOf<typeof WEIGHTS_SHAPE>,
  outputs: readonly LogicalTensor[],
): Node {
  const { groups } = values;
  const [image, windows] = operands.map((node) => channelsFirst(node, values));
  const weights = kernelLast(shapedOutput('weights_shape', values.weights_shape, outputs), values);
  const [filters, channels, ...kernel] = sizesOf(weights);
  if (filters % groups !== 0 || filters !== windows.shape[1] || channels * groups !== image.shape[1]) {
    const shapes = operands.map(({ shape }) => formatShape(shape)).join(' and ');
    throw new InvalidArgumentError('weights_shape', `does not fit the tensors ${shapes} with ${groups} groups`);
  }
  const window = forwardWindow(image, kernel, values, windows);
  const shape = [groups, filters / groups, channels, ...kernel];
  const sums = loweredGradient(['weights', window], [image, windows], shape, (program, [src, diffDst], dst) =>
    lowerWeightsGradient(program, src, diffDst, window, dst),
  );
  return inWeightsFormat(reshape(sums, weights.shape), values);
}

function transposedIf(isTransposed: boolean, matrix: Node): Node {
  const axes = [...matrix.shape.keys()];
  return isTransposed ? transpose(matrix, [...axes.slice(0, -2), ...axes.slice(-2).reverse()]) : matrix;
}

export const CONTRACTION_RECORDS = {
  MatMul: defineRecord({
    inputs: floats('src', 'weights', 'bias?'),
    outputs: floats('dst'),
    attributes: {
      transpose_a: attributes.flag(false),
      transpose_b: attributes.flag(false),
      /** It allows narrower sums, which are never used. */
      accumulation_mode: attributes.choice(['strict', 'relaxed', 'any', 'f32', 's32', 'f16'], 'strict'),
    },
    lower([src, weights, bias], { transpose_a, transpose_b }) {
      const factors = [transposedIf(transpose_a, src), transposedIf(transpose_b, weights)];
      return scaleAndShift(CONTRACTION_OPS.matmul.lower(factors, {}), undefined, bias);
    },
  }),
  Convolution: defineRecord({
    inputs: floats('src', 'weights', 'bias?'),
    outputs: floats('dst'),
    attributes: CONVOLUTION,
    lower: convolve,
  }),
  ConvolutionBackwardData: defineRecord({
    inputs: [...floats('diff_dst', 'weights'), runtimeShape('dst_shape')],
    outputs: floats('diff_src'),
    attributes: { ...CONVOLUTION, ...OUTPUT_PADDING, dst_shape: attributes.integers(0, []) },
    lower([gradient, weights], values, outputs) {
      const src = shapedOutput('dst_shape', values.dst_shape, outputs);
      const result = sourceGradient(gradient, weights, src, values);
      if (String(result.shape) === String(src.shape)) return result;
      throw new InvalidArgumentError(
        'dst_shape',
        `expected ${formatShape(result.shape)}, got ${formatShape(src.shape)}`,
      );
    },
  }),
  ConvolutionBackwardWeights: defineRecord({
    inputs: [...floats('src', 'diff_dst'), runtimeShape('weights_shape')],
    outputs: floats('diff_weights'),
    attributes: { ...CONVOLUTION, ...WEIGHTS_SHAPE },
    lower: weightsGradient,
  }),
  ConvTranspose: defineRecord({
    inputs: floats('src', 'weights', 'bias?'),
    outputs: floats('dst'),
    attributes: { ...TRANSPOSED, ...OUTPUT_PADDING },
    lower: deconvolve,
  }),
  ConvTransposeBackwardData: defineRecord({
    inputs: floats('diff_dst', 'weights'),
    outputs: floats('diff_src'),
    attributes: TRANSPOSED,
    lower: convolve,
  }),
  ConvTransposeBackwardWeights: defineRecord({
    inputs: [...floats('src', 'diff_dst'), runtimeShape('weights_shape')],
    outputs: floats('diff_weights'),
    attributes: { ...TRANSPOSED, ...WEIGHTS_SHAPE },
    lower: ([src, gradient], values, outputs) => weightsGradient([gradient, src], values, outputs),
  }),
};

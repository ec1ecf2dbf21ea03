// Matrix products, convolution and pooling.
import { formatShape, InvalidArgumentError } from '@tsdnn/core';
import { deconvolvedSizes, extent, poolingAlgorithms, windowCounts } from '@tsdnn/primitives/lowering';
import { broadcastShapes, createNode, isEmpty, map, scalar } from '../nodes/create.js';
import { type Node, type Operation, type Sizes, sameSizes } from '../nodes/node.js';
import { expand, removeAxes, reshape, transpose } from '../nodes/views.js';
import { attribute, checkRank, defineOp, floats, optional } from './definition.js';
import { ceilCounts, checkCounts, deconvolutionWindow, WINDOW_ATTRIBUTES, windowOf } from './windows.js';

const POOLING_ATTRIBUTES = {
  ...WINDOW_ATTRIBUTES,
  algorithm: attribute.choice(poolingAlgorithms),
  kernel: attribute.list(1),
  roundUp: attribute.flag(),
};

/** A sum over no terms is zero. */
function contract(op: Operation, factors: readonly Node[], shape: Sizes): Node {
  return factors.some((factor) => isEmpty(factor.shape))
    ? expand(scalar(0), shape)
    : createNode(op, factors, 'f32', shape);
}

/** `src` is [..., M, K] and `weights` [..., K, N]. `shown` are the shapes as the user gave them. */
export function matmul(src: Node, weights: Node, shown: readonly Sizes[] = [src.shape, weights.shape]): Node {
  const [rows, depth] = src.shape.slice(-2);
  const [weightRows, columns] = weights.shape.slice(-2);
  if (!extent.same(depth, weightRows)) {
    throw new InvalidArgumentError('shapes', `cannot multiply ${shown.map(formatShape).join(' by ')}`);
  }
  const batch = broadcastShapes([src.shape.slice(0, -2), weights.shape.slice(0, -2)], shown);
  return contract({ kind: 'matmul' }, [src, weights], [...batch, rows, columns]);
}

/** A vector with an element for each channel of `shape`, which is [N, C, ...], shaped to broadcast along them. */
export function perChannel(name: string, vector: Node, shape: Sizes): Node {
  if (!sameSizes(vector.shape, [shape[1]])) {
    const [given, whole] = [vector.shape, shape].map(formatShape);
    throw new InvalidArgumentError(name, `expected an element for each channel of ${whole}, got ${given}`);
  }
  return reshape(vector, [shape[1], ...shape.slice(2).map(() => 1)]);
}

function cannotConvolve(src: Node, weights: Node, groups: number): InvalidArgumentError {
  const [image, filter] = [src.shape, weights.shape].map(formatShape);
  return new InvalidArgumentError('shapes', `cannot convolve ${image} with weights ${filter} and groups ${groups}`);
}

export const CONTRACTION_OPS = {
  matmul: defineOp({
    operands: [floats('src'), floats('weights')],
    attributes: {},
    lower: ([src, weights]) => {
      checkRank('src', src, 1);
      checkRank('weights', weights, 1);
      const [isRow, isColumn] = [src, weights].map(({ shape }) => shape.length === 1);
      const product = matmul(
        isRow ? reshape(src, [1, ...src.shape]) : src,
        isColumn ? reshape(weights, [...weights.shape, 1]) : weights,
        [src.shape, weights.shape],
      );
      const rank = product.shape.length;
      return removeAxes(product, [...(isRow ? [rank - 2] : []), ...(isColumn ? [rank - 1] : [])]);
    },
  }),
  convolution: defineOp({
    operands: [floats('src'), floats('weights'), optional(floats('bias'))],
    attributes: { ...WINDOW_ATTRIBUTES, groups: attribute.integer(1, 1) },
    lower: ([src, weights, bias], attributes) => {
      checkRank('src', src, 3);
      const { groups } = attributes;
      const [batch, channels, ...sizes] = src.shape;
      const [outputs, inputs, ...kernel] = weights.shape.map(extent.concrete);
      if (kernel.length !== sizes.length || outputs % groups !== 0 || extent.concrete(channels) !== inputs * groups) {
        throw cannotConvolve(src, weights, groups);
      }
      const window = windowOf(sizes, kernel, attributes);
      const shape = [batch, outputs, ...checkCounts(windowCounts(sizes, window), src, window)];
      const grouped = reshape(weights, [groups, outputs / groups, inputs, ...kernel]);
      const sum = contract({ kind: 'convolution', window }, [src, grouped], shape);
      return bias ? map('add', [sum, perChannel('bias', bias, shape)]) : sum;
    },
  }),
  /** The weights are [I, O/G, ...kernel]. */
  deconvolution: defineOp({
    operands: [floats('src'), floats('weights'), optional(floats('bias'))],
    attributes: {
      ...WINDOW_ATTRIBUTES,
      groups: attribute.integer(1, 1),
      outputPadding: attribute.list(0),
      outputSizes: attribute.list(1),
    },
    lower: ([src, weights, bias], { groups, outputPadding, outputSizes, ...attributes }) => {
      checkRank('src', src, 3);
      const [batch, channels, ...sizes] = src.shape;
      const [inputs, outputs, ...kernel] = weights.shape.map(extent.concrete);
      if (kernel.length !== sizes.length || inputs % groups !== 0 || extent.concrete(channels) !== inputs) {
        throw cannotConvolve(src, weights, groups);
      }
      const window = deconvolutionWindow(sizes, kernel, attributes, outputPadding, outputSizes);
      const shape = [batch, outputs * groups, ...checkCounts(deconvolvedSizes(sizes, window), src, window)];
      const grouped = reshape(weights, [groups, inputs / groups, outputs, ...kernel]);
      const swapped = transpose(grouped, [...grouped.shape.keys()].with(1, 2).with(2, 1));
      const sum = contract({ kind: 'deconvolution', window }, [src, swapped], shape);
      return bias ? map('add', [sum, perChannel('bias', bias, shape)]) : sum;
    },
  }),
  pooling: defineOp({
    operands: [floats('src')],
    attributes: POOLING_ATTRIBUTES,
    lower: ([src], attributes) => {
      checkRank('src', src, 3);
      const [batch, channels, ...sizes] = src.shape;
      const window = windowOf(sizes, attributes.kernel, attributes);
      const counts = checkCounts((attributes.roundUp ? ceilCounts : windowCounts)(sizes, window), src, window);
      const op: Operation = { kind: 'pooling', algorithm: attributes.algorithm, window };
      return createNode(op, [src], 'f32', [batch, channels, ...counts]);
    },
  }),
};

// Matrix products, convolution and pooling.
import { checkArrayLength, formatShape, InvalidArgumentError } from '@tsdnn/core';
import {
  deconvolvedSizes,
  type Extent,
  extent,
  poolingAlgorithms,
  type Window,
  windowCounts,
  windowReach,
} from '@tsdnn/primitives/lowering';
import { broadcastShapes, createNode, isEmpty, map, scalar } from '../nodes/create.js';
import { type Node, type Operation, type Sizes, sameSizes } from '../nodes/node.js';
import { expand, removeAxes, reshape, transpose } from '../nodes/views.js';
import { attribute, checkRank, defineOp, floats, optional } from './definition.js';

const WINDOW_ATTRIBUTES = {
  strides: attribute.list(1),
  dilations: attribute.list(1),
  padding: attribute.list(0),
  paddingEnd: attribute.list(0),
  /** Pads so that there is a window for each stride, with any odd element at the end (upper) or the start. */
  autoPad: attribute.choice(['none', 'same_upper', 'same_lower'], 'none'),
};

const POOLING_ATTRIBUTES = {
  ...WINDOW_ATTRIBUTES,
  algorithm: attribute.choice(poolingAlgorithms),
  kernel: attribute.list(1),
  roundUp: attribute.flag(),
};

export type WindowAttributes = {
  readonly [Name in keyof typeof WINDOW_ATTRIBUTES]: ReturnType<(typeof WINDOW_ATTRIBUTES)[Name]>;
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

export function windowOf(sizes: Sizes, kernel: readonly number[], given: WindowAttributes): Window {
  const perAxis = (name: string, list: readonly number[], fallback: readonly number[]): readonly number[] =>
    checkArrayLength(name, list.length > 0 ? list : fallback, sizes.length, sizes.length);
  const [zeros, ones] = [0, 1].map((value) => sizes.map(() => value));
  const padding = perAxis('padding', given.padding, zeros);
  const window = {
    kernel: perAxis('kernel', kernel, []),
    strides: perAxis('strides', given.strides, ones),
    dilations: perAxis('dilations', given.dilations, ones),
    padding,
    paddingEnd: perAxis('paddingEnd', given.paddingEnd, padding),
  };
  if (given.autoPad === 'none') return window;
  const totals = sizes.map((size, axis) => {
    const [stride, reach] = [window.strides[axis], windowReach(window, axis)];
    const total = extent.subtract(
      extent.multiply(extent.ceilDivide(size, stride), stride),
      extent.add(size, stride - reach),
    );
    return reach >= stride || extent.isAtMost(0, total) ? total : 0;
  });
  const halves = [extent.floorDivide, extent.ceilDivide].map((divide) => totals.map((total) => divide(total, 2)));
  const [start, end] = given.autoPad === 'same_upper' ? halves : halves.toReversed();
  return { ...window, padding: start, paddingEnd: end };
}

function checkCounts(counts: Sizes, src: Node, { kernel }: Window): Sizes {
  if (!isEmpty(kernel) && !isEmpty(src.shape.slice(2)) && counts.every((count) => extent.isAtMost(1, count)))
    return counts;
  throw new InvalidArgumentError('src', `no window of ${formatShape(kernel)} fits in ${formatShape(src.shape)}`);
}

/** Counts a last window that hangs over the end too, unless it starts in the padding. */
function ceilCounts(sizes: Sizes, window: Window): Sizes {
  const paddingEnd = window.paddingEnd.map((end, axis) => extent.add(end, window.strides[axis] - 1));
  return windowCounts(sizes, { ...window, paddingEnd }).map((count, axis): Extent => {
    const stride = window.strides[axis];
    const starts = extent.ceilDivide(extent.add(sizes[axis], window.padding[axis]), stride);
    const isNeverLate = extent.surelyAtMost(paddingEnd[axis], windowReach(window, axis) - 1);
    return isNeverLate || extent.isAtMost(count, starts) ? count : extent.subtract(count, 1);
  });
}

/** `outputPadding` lengthens the result at its end. Automatic padding aims at `outputSizes`, or input times stride. */
function deconvolutionWindow(
  sizes: Sizes,
  kernel: readonly number[],
  given: WindowAttributes,
  outputPadding: readonly number[],
  outputSizes: readonly number[],
): Window {
  const isAutomatic = given.autoPad !== 'none' || outputSizes.length > 0;
  const explicit = windowOf(sizes, kernel, {
    ...given,
    autoPad: 'none',
    ...(isAutomatic && { padding: [], paddingEnd: [] }),
  });
  for (const [name, list] of Object.entries({ outputPadding, outputSizes })) {
    if (list.length > 0) checkArrayLength(name, list, sizes.length, sizes.length);
  }
  const paddingEnd = explicit.paddingEnd.map((end, axis) => extent.subtract(end, outputPadding[axis] ?? 0));
  const window = { ...explicit, paddingEnd };
  if (!isAutomatic) return window;
  const totals = deconvolvedSizes(sizes, window).map((whole, axis) =>
    extent.subtract(whole, outputSizes[axis] ?? extent.multiply(sizes[axis], window.strides[axis])),
  );
  const divide = given.autoPad === 'same_upper' ? extent.floorDivide : extent.ceilDivide;
  const padding = totals.map((total) => (extent.isAtMost(0, total) ? divide(total, 2) : 0));
  const rest = totals.map((total, axis) => extent.add(extent.subtract(total, padding[axis]), paddingEnd[axis]));
  return { ...window, padding, paddingEnd: rest };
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

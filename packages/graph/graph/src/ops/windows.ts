// The windows of convolution and pooling: their attributes, automatic padding, and how many fit.
import { checkArrayLength, formatShape, InvalidArgumentError } from '@tsdnn/core';
import {
  deconvolvedSizes,
  type Extent,
  extent,
  type Window,
  windowCounts,
  windowReach,
} from '@tsdnn/primitives/lowering';
import { isEmpty } from '../nodes/create.js';
import type { Node, Sizes } from '../nodes/node.js';
import { attribute, type CheckedAttributes } from './definition.js';

export const WINDOW_ATTRIBUTES = {
  strides: attribute.list(1),
  dilations: attribute.list(1),
  padding: attribute.list(0),
  paddingEnd: attribute.list(0),
  /** Pads so that there is a window for each stride, with any odd element at the end (upper) or the start. */
  autoPad: attribute.choice(['none', 'same_upper', 'same_lower'], 'none'),
};

export type WindowAttributes = CheckedAttributes<typeof WINDOW_ATTRIBUTES>;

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

export function checkCounts(counts: Sizes, src: Node, { kernel }: Window): Sizes {
  if (!isEmpty(kernel) && !isEmpty(src.shape.slice(2)) && counts.every((count) => extent.isAtMost(1, count)))
    return counts;
  throw new InvalidArgumentError('src', `no window of ${formatShape(kernel)} fits in ${formatShape(src.shape)}`);
}

/** Counts a last window that hangs over the end too, unless it starts in the padding. */
export function ceilCounts(sizes: Sizes, window: Window): Sizes {
  const paddingEnd = window.paddingEnd.map((end, axis) => extent.add(end, window.strides[axis] - 1));
  return windowCounts(sizes, { ...window, paddingEnd }).map((count, axis): Extent => {
    const stride = window.strides[axis];
    const starts = extent.ceilDivide(extent.add(sizes[axis], window.padding[axis]), stride);
    const isNeverLate = extent.surelyAtMost(paddingEnd[axis], windowReach(window, axis) - 1);
    return isNeverLate || extent.isAtMost(count, starts) ? count : extent.subtract(count, 1);
  });
}

/** `outputPadding` lengthens the result at its end. Automatic padding aims at `outputSizes`, or input times stride. */
export function deconvolutionWindow(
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

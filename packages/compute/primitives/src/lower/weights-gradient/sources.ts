// Copies of a convolution's source that make the gradient of its weights a simpler sum.
import { locate } from '../../problem/access.js';
import { load } from '../../problem/expression.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { identityIndices, linear } from '../../problem/linear.js';
import { channelsLast, type View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { FEW_CHANNELS, withChannelsLast } from '../convolution.js';
import { lowerMap } from '../elementwise.js';
import { pointwiseWindow, type Window, windowReach } from '../window.js';

/** A padded copy pays only while it is not much larger than the source. */
const LARGEST_PADDED_RATIO = 4;

/** The source with its channels last, and the window that makes `counts` steps over it. */
export function readableSource(
  program: ProgramBuilder,
  src: View,
  window: Window,
  counts: readonly Extent[],
): [View, Window] {
  const leading = src.shape.slice(0, 2);
  const plain = pointwiseWindow(counts.length);
  const skips = window.kernel.every((size) => size === 1) && window.strides.some((stride) => stride > 1);
  if (skips && program.engine.capabilities.schedule === 'vector') {
    // The sum over the pixels that are left is one run.
    return [copyOf(program, src, [...leading, ...counts], window.padding, window.strides), plain];
  }
  // Few channels cannot fill a tile, so it spans taps too. The padding is then copied in, so that it costs no checks.
  const covered = counts.map((count, axis) =>
    extent.add(extent.multiply(extent.subtract(count, 1), window.strides[axis]), windowReach(window, axis)),
  );
  const shape = [...leading, ...covered];
  const [size, paddedSize] = [src.shape, shape].map((sizes) => extent.typical(extent.product(sizes)));
  if (extent.typical(src.shape[1]) > FEW_CHANNELS || size === 0 || paddedSize > LARGEST_PADDED_RATIO * size) {
    return [withChannelsLast(program, src), window];
  }
  const { padding, paddingEnd } = plain;
  return [copyOf(program, src, shape, window.padding, plain.strides), { ...window, padding, paddingEnd }];
}

/** Pixels that lie `strides` apart, after `padding` zeros. */
function copyOf(
  program: ProgramBuilder,
  src: View,
  shape: readonly Extent[],
  padding: readonly Extent[],
  strides: readonly number[],
): View {
  const copy = program.temporary(src.dtype, shape, channelsLast(shape.length));
  const last = shape.length - 1;
  const isRun = strides.at(-1) === 1 && src.strides[1] === 1 && src.strides[last] === shape[1];
  const [from, to] = isRun ? [src, copy].map(withRowsAsRuns) : [src, copy];
  const positions = strides.map((stride, at) => {
    const elements = isRun && 2 + at === last ? shape[1] : 1;
    return linear(shape.length, { [2 + at]: stride }, extent.product([-1, padding[at], elements]));
  });
  lowerMap(program, to, load(locate(from, to.shape, [...identityIndices(shape.length).slice(0, 2), ...positions])));
  return copy;
}

/** A view with dense rows of pixels as one with a single channel, whose lanes are all in use. */
function withRowsAsRuns(view: View): View {
  const length = extent.multiply(view.shape[1], view.shape[view.shape.length - 1]);
  return { ...view, shape: view.shape.with(1, 1).with(-1, length), strides: view.strides.with(-1, 1) };
}

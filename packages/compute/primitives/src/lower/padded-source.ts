// Copies of a convolution's source with the padding written out, so that its windows need no checks.
import { SIGN_SHIFT } from '../families/products.js';
import { locate } from '../problem/access.js';
import { add } from '../problem/arithmetic.js';
import { type Expression, load } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { identityIndices, linear } from '../problem/linear.js';
import { channelsLast, type View, withUnitAxes } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { type Convolution, isDepthwise } from './convolution.js';
import { lowerMap } from './elementwise.js';
import { dotProductOf } from './weights.js';
import { pointwiseWindow, type Window, windowReach } from './window.js';

/** A padded copy pays only while it is not much larger than the source. */
const LARGEST_PADDED_RATIO = 4;

/** With more channels in a group, the corrections for signs and zero points count for little beside the products. */
const MOST_CORRECTED_CHANNELS = 32;

/** What `counts` windows cover, from the start of the padding on. Absent if that is far more than `src`. */
export function paddedShape(src: View, window: Window, counts: readonly Extent[]): Extent[] | undefined {
  const covered = counts.map((count, axis) =>
    extent.add(extent.multiply(extent.subtract(count, 1), window.strides[axis]), windowReach(window, axis)),
  );
  const shape = [...src.shape.slice(0, 2), ...covered];
  const [size, paddedSize] = [src.shape, shape].map((sizes) => extent.typical(extent.product(sizes)));
  return size > 0 && paddedSize <= LARGEST_PADDED_RATIO * size ? shape : undefined;
}

export function withoutPadding(window: Window): Window {
  const { padding, paddingEnd } = pointwiseWindow(window.kernel.length);
  return { ...window, padding, paddingEnd };
}

/**
 * Fills `copy`, which is dense with its channels last, with the pixels that lie `strides` apart, after the `padding`.
 * `change` gets each element, which is zero in the padding.
 */
export function copyPixels(
  program: ProgramBuilder,
  src: View,
  copy: View,
  { padding, strides }: Pick<Window, 'padding'> & Partial<Pick<Window, 'strides'>>,
  change: (element: Expression) => Expression = (element) => element,
): void {
  const [rank, channels] = [src.shape.length, src.shape[1]];
  const isRun = (strides?.at(-1) ?? 1) === 1 && src.strides[1] === 1 && src.strides.at(-1) === channels;
  const [from, to] = isRun ? [src, copy].map(withRowsAsRuns) : [src, copy];
  const positions = padding.map((before, at) => {
    const elements = isRun && at === padding.length - 1 ? channels : 1;
    return linear(rank, { [2 + at]: strides?.[at] ?? 1 }, extent.product([-1, before, elements]));
  });
  const source = locate(from, to.shape, [...identityIndices(rank).slice(0, 2), ...positions]);
  lowerMap(program, to, change(load(source)));
}

/** A view with dense rows of pixels as one with a single channel, whose lanes are all in use. */
function withRowsAsRuns(view: View): View {
  const length = extent.multiply(view.shape[1], view.shape[view.shape.length - 1]);
  return { ...view, shape: view.shape.with(1, 1).with(-1, length), strides: view.strides.with(-1, 1) };
}

/**
 * The same convolution of signed bytes by signed bytes, from an unsigned copy whose padding holds its zero point. A
 * CPU's dot products then need one correction for each output channel, instead of one for each group and pixel.
 */
export function withUnsignedSource(program: ProgramBuilder, convolution: Convolution): Convolution {
  const { src, weights, window, dst, attributes = {} } = convolution;
  const { capabilities } = program.engine;
  const areSigned = src.dtype === 's8' && weights.dtype === 's8' && !attributes.src?.zeroPoints;
  const isDots =
    capabilities.schedule === 'vector' && dotProductOf(capabilities, 'u8', 's8') && !isDepthwise(weights.shape);
  const isNarrow = weights.shape.slice(1, 3).some((size) => extent.typical(size) <= MOST_CORRECTED_CHANNELS);
  const hasTaps = window.kernel.some((size) => size > 1);
  const shape = areSigned && isDots && isNarrow && hasTaps && paddedShape(src, window, dst.shape.slice(2));
  if (!shape) return convolution;
  const copy = program.temporary('u8', shape, channelsLast(shape.length));
  copyPixels(program, src, copy, { padding: window.padding }, (element) => add(element, SIGN_SHIFT));
  const zeroPoints = withUnitAxes(program.table(Int32Array.of(SIGN_SHIFT)), 0, shape.length - 1);
  const raised = { ...attributes, src: { ...attributes.src, zeroPoints } };
  return { ...convolution, src: copy, window: withoutPadding(window), attributes: raised };
}

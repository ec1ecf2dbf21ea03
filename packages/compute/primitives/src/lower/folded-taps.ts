// A convolution of few channels, such as a picture's, as matrix units need it: with long, aligned runs of terms.
// In a copy with its channels last, the taps along the last axis lie side by side, and so count as more channels.
import { bitsOf, type Capabilities, type DataType, formatTag, MemoryDescriptor, type Shape } from '@tsdnn/core';
import type { Expression } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { identityIndices, linear } from '../problem/linear.js';
import { channelsLast, denseLayout, type View, viewOf } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { lowerConvolution } from './convolution.js';
import { lowerMap, readAt } from './elementwise.js';
import type { Window } from './window.js';

/** The widest copy moves this much, from an address that is a multiple of it. */
const COPY_BITS = 128;

export interface Folding {
  readonly dtype: DataType;
  /** Both are padded with zeros in the weights. */
  readonly channels: number;
  readonly taps: number;
}

/** `weights` is [G, O/G, I/G, ...kernel], and `dtype` what both factors may be stored in. */
export function planFolding(
  capabilities: Capabilities,
  dtype: DataType,
  [groups, , given]: readonly Extent[],
  { kernel, strides, dilations }: Window,
): Folding | undefined {
  const units = (capabilities.schedule === 'work-group' && capabilities.matrixUnits) || [];
  const unit = units.find(({ types }) => bitsOf(dtype) === 16 && types.some((type) => type === dtype));
  const [width, stride, dilation] = [kernel, strides, dilations].map((list) => list[list.length - 1]);
  const inputs = extent.concrete(given);
  if (!unit || groups !== 1 || inputs >= unit.terms || width === 1 || dilation !== 1) return undefined;
  // Each window starts on a whole copy, and holds whole steps of the unit.
  const channels = leastFrom(inputs, (count) => (count * stride * bitsOf(dtype)) % COPY_BITS === 0);
  return { dtype, channels, taps: leastFrom(width, (count) => (count * channels) % unit.terms === 0) };
}

function leastFrom(start: number, fits: (count: number) => boolean): number {
  let count = start;
  while (!fits(count)) count++;
  return count;
}

/** `shape` is [1, O, I, ...kernel]. */
export function foldedWeightsLayout({ dtype, channels, taps }: Folding, shape: Shape): MemoryDescriptor {
  const order = [0, 1, ...[...shape.keys()].slice(3), 2];
  const blocks = [
    { axis: shape.length - 1, size: taps },
    { axis: 2, size: channels },
  ].filter(({ size }) => size > 1);
  return MemoryDescriptor.from({ shape, dtype, tag: formatTag({ order, blocks }) });
}

/**
 * `lowerConvolution`, for weights in `foldedWeightsLayout`. The padded taps multiply real elements by zero, so a NaN
 * or an infinity also reaches the outputs whose windows end just before it.
 */
export function lowerFoldedConvolution(
  program: ProgramBuilder,
  { dtype, channels, taps }: Folding,
  src: View,
  weights: View,
  window: Window,
  dst: View,
  value: Expression,
): void {
  const rank = src.shape.length;
  const last = rank - 1;
  const [stride, padding, outputs] = [window.strides[last - 2], window.padding[last - 2], dst.shape[last]];
  const width = extent.add(extent.multiply(outputs, stride), taps - stride);
  const copy = program.temporary(dtype, src.shape.with(1, channels).with(last, width), channelsLast(rank));
  const shifted = linear(rank, { [last]: 1 }, extent.multiply(padding, -1));
  lowerMap(program, copy, readAt(src, copy.shape, identityIndices(rank).with(last, shifted)));

  const run = taps * channels;
  const windows = {
    ...copy,
    shape: copy.shape.with(1, run).with(last, outputs),
    strides: copy.strides.with(last, stride * channels),
  };
  const shape = weights.shape.with(2, run).with(-1, 1);
  const runs = viewOf(weights.buffer, denseLayout(dtype, shape, [0, 1, ...[...shape.keys()].slice(3), 2]));
  const rest = {
    kernel: window.kernel.with(-1, 1),
    strides: window.strides.with(-1, 1),
    dilations: window.dilations,
    padding: window.padding.with(-1, 0),
    paddingEnd: window.paddingEnd.with(-1, 0),
  };
  lowerConvolution(program, windows, runs, rest, dst, value);
}

// A convolution of few channels, such as a picture's, as matrix units need it: with long, aligned runs of terms.
// In a copy with its channels last, the taps along the last axis lie side by side, and so count as more channels.
// So do the rows that one stride passes over, which the copy interleaves.
import { bitsOf, type Capabilities, type DataType, formatTag, MemoryDescriptor, type Shape } from '@tsdnn/core';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { identityIndices, linear } from '../problem/linear.js';
import { channelsLast, denseLayout, viewOf } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { type Convolution, lowerConvolution } from './convolution.js';
import { lowerMap, readAt } from './elementwise.js';
import type { Window } from './window.js';

/** The widest copy moves this much, from an address that is a multiple of it. */
const COPY_BITS = 128;

export interface Folding {
  readonly dtype: DataType;
  /** A run has these three, from the innermost. The weights are padded with zeros to each. */
  readonly channels: number;
  readonly rows: number;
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
  const [height = 1, step = 1, gap = 1] = [kernel, strides, dilations].map((list) => list.at(-2));
  const rows = gap === 1 && step <= height ? step : 1;
  // Each window starts on a whole copy, and holds whole steps of the unit.
  const channels = leastFrom(inputs, (count) => (count * rows * stride * bitsOf(dtype)) % COPY_BITS === 0);
  return { dtype, channels, rows, taps: leastFrom(width, (count) => (count * rows * channels) % unit.terms === 0) };
}

function leastFrom(start: number, fits: (count: number) => boolean): number {
  let count = start;
  while (!fits(count)) count++;
  return count;
}

/** `shape` is [1, O, I, ...kernel]. */
export function foldedWeightsLayout({ dtype, channels, rows, taps }: Folding, shape: Shape): MemoryDescriptor {
  const order = [0, 1, ...[...shape.keys()].slice(3), 2];
  const blocks = [
    { axis: shape.length - 1, size: taps },
    { axis: shape.length - 2, size: rows },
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
  { dtype, channels, rows, taps }: Folding,
  { src, weights, window, dst, value }: Convolution,
): void {
  const rank = src.shape.length;
  const [last, upper, phase] = [rank - 1, rank - 2, rank];
  const { kernel, strides, padding } = window;
  const [stride, outputs] = [strides[last - 2], dst.shape[last]];
  const rest = { ...window, kernel: kernel.with(-1, 1), strides: strides.with(-1, 1), padding: padding.with(-1, 0) };
  const sizes = [...src.shape.with(1, channels), rows];
  const indices = identityIndices(rank + 1).slice(0, rank);
  sizes[last] = extent.add(extent.multiply(outputs, stride), taps - stride);
  indices[last] = linear(rank + 1, { [last]: 1 }, extent.multiply(padding[last - 2], -1));
  if (rows > 1) {
    const steps = Math.ceil(kernel[upper - 2] / rows);
    sizes[upper] = extent.add(dst.shape[upper], steps - 1);
    indices[upper] = linear(rank + 1, { [upper]: rows, [phase]: 1 }, extent.multiply(padding[upper - 2], -1));
    [rest.kernel[upper - 2], rest.strides[upper - 2], rest.padding[upper - 2]] = [steps, 1, 0];
  }
  const copy = program.temporary(dtype, sizes, channelsLast(rank + 1));
  lowerMap(program, copy, readAt(src, sizes, indices));

  const run = taps * rows * channels;
  const windows = {
    ...copy,
    shape: sizes.slice(0, rank).with(1, run).with(last, outputs),
    strides: copy.strides.slice(0, rank).with(last, stride * rows * channels),
  };
  const shape = [...weights.shape.slice(0, 2), run, ...rest.kernel];
  const runs = viewOf(weights.buffer, denseLayout(dtype, shape, [0, 1, ...[...shape.keys()].slice(3), 2]));
  lowerConvolution(program, { src: windows, weights: runs, window: rest, dst, value });
}

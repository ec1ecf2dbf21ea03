// Deconvolution, which is also the gradient of a convolution's source. Input `i` and tap `k` add to the output
// `i * stride + k * dilation - padding`. Outputs that are a stride apart use the same taps, so they form a phase, and
// each phase is a dense convolution: no product with an inserted zero is ever made.
import { constant, type Expression, RESULT } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { identityIndices, linear } from '../problem/linear.js';
import type { View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { addConvolution, readableSource, type SpatialWalk } from './convolution.js';
import { axesOf, storeAt } from './elementwise.js';
import type { Window } from './window.js';

/** The size of each spatial axis of the result. A negative `paddingEnd` adds outputs that no input reaches. */
export function deconvolvedSizes(inputSizes: readonly Extent[], window: Window): Extent[] {
  return inputSizes.map((size, axis) => {
    const reach = (window.kernel[axis] - 1) * window.dilations[axis] + 1;
    const whole = extent.add(extent.multiply(size, window.strides[axis]), reach - window.strides[axis]);
    return extent.subtract(whole, extent.add(window.padding[axis], window.paddingEnd[axis]));
  });
}

/** The tensors and `value` are as for `lowerConvolution`: the weights are [G, O/G, I/G, ...kernel] here too. */
export function lowerDeconvolution(
  program: ProgramBuilder,
  given: View,
  weights: View,
  window: Window,
  dst: View,
  value: Expression = RESULT,
): void {
  const src = readableSource(program, given, weights);
  const groups = window.kernel.map((_, axis) => phaseGroups(window, axis, dst.shape[2 + axis]));
  const visit = (walks: readonly SpatialWalk[]): void => {
    if (walks.length < groups.length) for (const walk of groups[walks.length]) visit([...walks, walk]);
    else if (walks.every(({ sizes: [, taps] }) => taps > 0)) addConvolution(program, src, weights, walks, dst, value);
    else fillWithoutTaps(program, walks, dst, value);
  };
  visit([]);
}

function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? a : greatestCommonDivisor(b, a % b);
}

/** The phases of one axis, in groups that have the same number of taps. Together they reach each output once. */
function phaseGroups({ kernel, strides, dilations, padding }: Window, axis: number, outputs: Extent): SpatialWalk[] {
  const [stride, dilation] = [strides[axis], dilations[axis]];
  const common = greatestCommonDivisor(stride, dilation);
  // Taps this far apart fall on the same phase.
  const period = stride / common;
  const group = (firstPhase: number, phases: number, taps: number, skipped = 0): SpatialWalk => {
    const shift = extent.subtract(firstPhase * dilation + skipped, padding[axis]);
    const first = extent.ceilDivide(extent.subtract((1 - phases) * dilation, shift), stride);
    const end = extent.ceilDivide(extent.subtract(outputs, shift), stride);
    return {
      sizes: [extent.subtract(end, first), taps, phases],
      src: [first, 1, -dilation / common, 0],
      weights: [firstPhase, 0, period, 1],
      dst: [extent.add(extent.multiply(first, stride), shift), stride, 0, dilation],
    };
  };
  const [taps, longer] = [Math.floor(kernel[axis] / period), kernel[axis] % period];
  const unreached = Array.from({ length: common - 1 }, (_, at) => group(0, period, 0, at + 1));
  return [group(0, longer, taps + 1), group(longer, period - longer, taps), ...unreached].filter(
    ({ sizes: [count, , phases] }) => phases > 0 && !extent.surelyAtMost(count, 0),
  );
}

function fillWithoutTaps(program: ProgramBuilder, walks: readonly SpatialWalk[], dst: View, value: Expression): void {
  const space = [...dst.shape.slice(0, 2), ...walks.flatMap(({ sizes: [outputs, , phases] }) => [outputs, phases])];
  const positions = walks.map(({ dst: [offset, output, , phase] }, axis) =>
    linear(space.length, { [2 + 2 * axis]: output, [3 + 2 * axis]: phase }, offset),
  );
  const indices = [...identityIndices(space.length).slice(0, 2), ...positions];
  program.add({ family: 'map', axes: axesOf(space), stores: [storeAt(dst, value, space, indices, constant(0))] });
}

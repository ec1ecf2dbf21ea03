// Deconvolution, which is also the gradient of a convolution's source. Input `i` and tap `k` add to the output
// `i * stride + k * dilation - padding`. Outputs that are a stride apart use the same taps, so they form a phase, and
// each phase is a dense convolution: no product with an inserted zero is ever made.
import { UnimplementedError } from '@tsdnn/core';
import { constant, type Expression, RESULT } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { identityIndices, linear } from '../problem/linear.js';
import type { View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import type { FactorAttributes } from './contraction/operands.js';
import { addConvolution, readableSource, type SpatialWalk } from './convolution.js';
import { axesOf, storeAt } from './elementwise.js';
import type { Window } from './window.js';

/** Walks also pass points outside the result. Huge strides on a small tensor would make them endless. */
const MOST_IDLE_POINTS = 2 ** 20;
const MOST_POINTS_PER_OUTPUT = 4096;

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
  attributes: FactorAttributes = {},
): void {
  const src = readableSource(program, given, weights);
  forEachPhaseGroup(window, dst.shape.slice(2), (walks) => {
    if (walks.every(({ sizes: [, taps] }) => taps > 0))
      addConvolution(program, src, weights, walks, dst, value, attributes);
    else fillWithoutTaps(program, walks, dst, value);
  });
}

/** Gives walks that together reach each element of a result with the given spatial sizes once. Some have no taps. */
export function forEachPhaseGroup(
  window: Window,
  sizes: readonly Extent[],
  visit: (walks: readonly SpatialWalk[]) => void,
): void {
  const groups = sizes.map((size, axis) => phaseGroups(window, axis, size));
  const pointsOf = ({ sizes: [outputs, , phases] }: SpatialWalk): number => extent.typical(outputs) * phases;
  const points = groups.reduce((all, walks) => all * walks.reduce((sum, walk) => sum + pointsOf(walk), 0), 1);
  if (points > MOST_IDLE_POINTS + MOST_POINTS_PER_OUTPUT * extent.typical(extent.product(sizes))) {
    throw new UnimplementedError('strides: with the dilations, they reach too far beyond the tensor');
  }
  const combinations = groups.reduce<SpatialWalk[][]>(
    (all, walks) => all.flatMap((earlier) => walks.map((walk) => [...earlier, walk])),
    [[]],
  );
  combinations.forEach(visit);
}

/** The phases of one axis, in groups that have the same number of taps. Together they reach each output once. */
function phaseGroups({ kernel, strides, dilations, padding }: Window, axis: number, outputs: Extent): SpatialWalk[] {
  const [stride, dilation] = [strides[axis], dilations[axis]];
  const common = extent.greatestCommonDivisor(stride, dilation);
  // Taps this far apart fall on the same phase.
  const period = stride / common;
  const group = (firstPhase: number, phases: number, taps: number, step = stride, gap = dilation): SpatialWalk => {
    const shift = extent.subtract(firstPhase * gap, padding[axis]);
    const first = extent.ceilDivide(extent.subtract((1 - phases) * gap, shift), step);
    const end = extent.ceilDivide(extent.subtract(outputs, shift), step);
    return {
      sizes: [extent.subtract(end, first), taps, phases],
      src: [first, 1, -dilation / common, 0],
      weights: [firstPhase, 0, period, 1],
      dst: [extent.add(extent.multiply(first, step), shift), step, 0, gap],
    };
  };
  const [taps, longer] = [Math.floor(kernel[axis] / period), kernel[axis] % period];
  // Outputs between the multiples of the common divisor get no tap at all.
  const unreached = group(1, common - 1, 0, common, 1);
  return [group(0, longer, taps + 1), group(longer, period - longer, taps), unreached].filter(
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

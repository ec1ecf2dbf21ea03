// Windows seen from the elements that they cover. Window `i` has its tap `k` over the element
// `i * stride + k * dilation - padding`. Elements that are a stride apart lie under the same taps, so they form a phase,
// and within a phase the windows over an element are dense: what would be a scatter becomes a gather.
import { UnimplementedError } from '@tsdnn/core';
import { type Access, locate } from '../problem/access.js';
import { type Expression, reduce } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { alwaysHolds, compose, identityIndices, type Linear } from '../problem/linear.js';
import type { View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { type SpatialWalk, tapAxesOf, walkPositions } from './convolution.js';
import { axesOf, storeAt } from './elementwise.js';
import { tapNumber, type Window } from './window.js';

/** Walks also pass points outside the result. Huge strides on a small tensor would make them endless. */
const MOST_IDLE_POINTS = 2 ** 20;
const MOST_POINTS_PER_OUTPUT = 4096;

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

/** One window over one element. */
export interface Cover {
  readonly channel: Linear;
  /** Its `tapNumber`. */
  readonly tap: Linear;
  /** The window's element of an [N, C, ...windows] tensor, at `channel` unless another is given. */
  at(view: View, channel?: Linear): Access;
}

/**
 * Sums `termOf` over the windows that cover each element of `dst`, which is [N, C, ...] without blocks. `counts` are
 * the numbers of windows, and `value` is an expression over the axes of `dst`, in which `RESULT` is the sum.
 */
export function lowerCoverSums(
  program: ProgramBuilder,
  window: Window,
  counts: readonly Extent[],
  dst: View,
  value: Expression,
  termOf: (cover: Cover) => Expression,
): void {
  // A lone window may as well be one of several side by side. Its taps are then phases, and no sum is left.
  const strides = window.strides.map((stride, axis) =>
    counts[axis] === 1 && window.dilations[axis] === 1 ? window.kernel[axis] : stride,
  );
  forEachPhaseGroup({ ...window, strides }, dst.shape.slice(2), (walks) => {
    const space = [...dst.shape.slice(0, 2), ...walks.flatMap(({ sizes }) => sizes)];
    const [image, channel] = identityIndices(space.length);
    const [windows, taps, elements] = (['src', 'weights', 'dst'] as const).map((of) => walkPositions(walks, of, 2));
    // All accesses share these, so that a schedule sees to them once.
    const bounds = windows
      .map((position, axis) => ({ position, limit: counts[axis] }))
      .filter((bound) => !alwaysHolds(bound, space));
    const at = (view: View, own = channel): Access => ({ ...locate(view, space, [image, own, ...windows]), bounds });
    const sum = reduce('sum', termOf({ channel, tap: compose(tapNumber(window), taps, space.length), at }), bounds);
    const stores = [storeAt(dst, value, space, [image, channel, ...elements], sum)];
    program.add({ family: 'reduce', axes: axesOf(space, tapAxesOf(walks, 2)), stores });
  });
}

// The outputs of one thread of a reduction: neighbours that have loads in common.
import { bitsOf } from '@tsdnn/core';
import type { Access } from '../../../problem/access.js';
import * as extent from '../../../problem/extent.js';
import { axesWith, type Problem } from '../../../problem/problem.js';
import { typicalSize } from '../../analysis.js';
import type { Shifts } from '../../place.js';
import { reachOf, stepAlong } from '../contiguity.js';

/** The neighbours along each of some axes. */
export type Repeat = Readonly<Record<number, number>>;

/** The first that suits an axis is taken. Four is best, and otherwise the more the better. */
const COUNTS = [4, 7, 5, 3, 2];

/** An axis up to this long is taken whole, as the vectors that one matrix multiplies are. */
export const LONGEST_WHOLE_REPEAT = 8;

/** Along such an axis the last thread may have outputs to spare, unless they share loads by lying side by side. */
const LONG_AXIS = 64;

/** Each output's steps from the first. */
export function shiftsOf(repeat: Repeat): Shifts[] {
  return Object.entries(repeat).reduce<Shifts[]>(
    (all, [axis, count]) =>
      all.flatMap((shifts) => Array.from({ length: count }, (_, at) => ({ ...shifts, [axis]: at }))),
    [{}],
  );
}

/**
 * Along up to `depth` of `axes`, with at most `most` outputs. Each time it takes the axis that leaves the fewest loads
 * for an output, those of large tensors counting most.
 */
export function chooseRepeat(
  problem: Problem,
  loads: readonly Access[],
  axes: readonly number[],
  most: number,
  depth: number,
): Repeat {
  const sizes = loads.map((access) => reachOf(problem, access) * bitsOf(access.dtype));
  const costOf = (axis: number, count: number): number =>
    loads.reduce((sum, access, at) => sum + sizes[at] * (1 + (count - 1) * freshShare(problem, access, axis)), 0) /
    count;
  const choices = axes.flatMap((axis) => {
    const { size } = problem.axes[axis];
    const whole = depth > 1 && typeof size === 'number' && size <= LONGEST_WHOLE_REPEAT ? [size] : [];
    const mayOverhang = !slidesAlong(problem, loads, axis) && extent.typical(size) >= LONG_AXIS;
    const count = [...whole, ...COUNTS].find(
      (each) => each > 1 && each <= most && (mayOverhang || extent.isMultiple(size, each)),
    );
    const shares = loads.some((access) => freshShare(problem, access, axis) < 1);
    return count && shares ? [{ axis, count, cost: costOf(axis, count) }] : [];
  });
  // Of equals, the innermost slides along the lines of a window.
  const [best] = choices.reverse().sort((a, b) => a.cost - b.cost);
  if (!best) return {};
  const others = axes.filter((axis) => axis !== best.axis);
  return {
    [best.axis]: best.count,
    ...(depth > 1 && chooseRepeat(problem, loads, others, most / best.count, depth - 1)),
  };
}

/** Whether the windows of neighbours along `axis` overlap. */
export function slidesAlong(problem: Problem, loads: readonly Access[], axis: number): boolean {
  return loads.some((access) => freshShare(problem, access, axis) % 1 !== 0);
}

/** The share of an output's loads that its neighbour along `axis` does not make too. */
function freshShare(problem: Problem, access: Access, axis: number): number {
  const step = stepAlong(access, axis);
  if (step === Infinity) return 0;
  const slides = axesWith(problem, 'reduced').filter((tap) => step % stepAlong(access, tap) === 0);
  return Math.min(1, ...slides.map((tap) => step / stepAlong(access, tap) / typicalSize(problem, [tap])));
}

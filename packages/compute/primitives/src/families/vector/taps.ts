// The loops over a tile's reduced axes. Padding costs nothing in them: it narrows a loop, or drops unrolled terms.
import type { Value } from '@tsdnn/kernel';
import * as extent from '../../problem/extent.js';
import type { Bound } from '../../problem/linear.js';
import { axesWith, type Problem, spaceOf } from '../../problem/problem.js';
import type { KernelContext } from '../context.js';
import type { Range } from './grid.js';
import { interiorOf } from './segments.js';

/** From this many steps on, those at which no point of a tile meets padding get a loop of their own. */
const SHORTEST_INTERIOR = 8;

/** Up to this many taps are unrolled, so that a tile loads each input once, and has no code for those in the padding. */
export const MOST_UNROLLED_TAPS = 11;

interface TapLoops {
  /** Terms outside these count for nothing. */
  readonly bounds: readonly Bound[];
  /** The axes along which the tile has several points. A bound that moves with one cannot narrow a loop. */
  readonly tileAxes: readonly number[];
  /** Axes of fixed size that get no loop. */
  readonly unrolled: readonly number[];
  /** How many steps of the innermost axis one iteration takes. */
  readonly innerSteps: number;
  /** Where this fails, each iteration takes one step after all. */
  readonly mayGroupSteps?: Value;
  /** A part of the innermost axis that starts at a multiple of `innerSteps`. Default: all of it. */
  readonly innerRange?: Range;
  /** Whether the innermost axis has a fixed size, and its last step gets code of its own. */
  readonly peelsLast?: boolean;
  /** Builds what comes before the loop over the first of `axes`, inside which are the others. */
  readonly beforeLoop?: (origin: readonly Value[], axes: readonly number[]) => void;
}

/** `body` is built for each run of terms without a loop in between. It gets their origins, and the bounds seen to. */
export function forEachTap(
  context: KernelContext,
  problem: Problem,
  start: readonly Value[],
  loops: TapLoops,
  body: (origins: readonly (readonly Value[])[], assumed: ReadonlySet<Bound>) => void,
): void {
  const { builder } = context;
  const { bounds, tileAxes, unrolled, innerSteps, innerRange } = loops;
  const steps = (origin: readonly Value[], axis: number, count: number): Value[][] =>
    Array.from({ length: count }, (_, step) => origin.with(axis, builder.add(origin[axis], step)));
  const unroll = (origin: readonly Value[], axis: number): Value[][] =>
    steps(origin, axis, extent.concrete(problem.axes[axis].size));

  const visit = (axes: readonly number[], origin: readonly Value[], assumed: readonly Bound[]): void => {
    const [axis, ...inner] = axes;
    if (axes.every((rest) => unrolled.includes(rest))) {
      const origins = axes.reduce((all, rest) => all.flatMap((one) => unroll(one, rest)), [origin]);
      body(origins, new Set(assumed));
      return;
    }
    if (unrolled.includes(axis)) {
      for (const moved of unroll(origin, axis)) visit(inner, moved, assumed);
      return;
    }
    const { size } = problem.axes[axis];
    const narrowing = bounds.filter(
      ({ position: { coefficients } }) =>
        typeof coefficients[axis] === 'number' &&
        coefficients[axis] !== 0 &&
        [...inner, ...tileAxes].every((other) => coefficients[other] === 0),
    );
    const whole = (inner.length === 0 && innerRange) || ([context.extent(0), context.extent(size)] as const);
    const [from, end] = narrowing.reduce((range, bound) => narrow(context, range, bound, origin, axis), whole);
    const last = inner.length === 0 && loops.peelsLast ? extent.concrete(size) - 1 : undefined;
    const to = last === undefined ? end : builder.min(end, last);
    const seen = [...assumed, ...narrowing];
    loops.beforeLoop?.(origin, axes);
    const checked = inner.length > 0 || innerRange ? [] : movingWith(bounds, axis, narrowing);
    const [low, high] = interiorOf(checked, axis, spaceOf(problem));
    if (checked.length > 0 && high - low >= SHORTEST_INTERIOR) {
      const cuts = [from, ...[low, high].map((cut) => builder.max(from, builder.min(to, cut))), to];
      for (const [part, known] of [seen, [...seen, ...checked], seen].entries()) {
        builder.loop(cuts[part], cuts[part + 1], 1, (at) => visit(inner, origin.with(axis, at), known));
      }
      return;
    }
    let rest = from;
    if (inner.length === 0 && innerSteps > 1 && narrowing.length === 0) {
      const isExact = extent.isMultiple(last ?? size, innerSteps);
      rest = isExact ? to : builder.sub(to, builder.rem(to, innerSteps));
      if (loops.mayGroupSteps) rest = builder.select(loops.mayGroupSteps, rest, from);
      builder.loop(from, rest, innerSteps, (at) => body(steps(origin.with(axis, at), axis, innerSteps), new Set(seen)));
    }
    if (rest !== to) builder.loop(rest, to, 1, (at) => visit(inner, origin.with(axis, at), seen));
    if (last !== undefined)
      builder.if(builder.lt(last, end), () => visit(inner, origin.with(axis, context.extent(last)), seen));
  };
  visit(axesWith(problem, 'reduced'), start, []);
}

function movingWith(bounds: readonly Bound[], axis: number, except: readonly Bound[]): Bound[] {
  return bounds.filter((bound) => bound.position.coefficients[axis] !== 0 && !except.includes(bound));
}

/** The part of `range` along `axis` where `bound` holds. The origin is 0 along that axis. */
function narrow(
  context: KernelContext,
  [from, to]: Range,
  { position, limit }: Bound,
  origin: readonly Value[],
  axis: number,
): Range {
  const { builder } = context;
  const step = extent.concrete(position.coefficients[axis]);
  const start = context.linear(position, origin);
  // Seen from the other end of the bound, a falling position rises.
  const first = step > 0 ? start : builder.sub(context.extent(extent.subtract(limit, 1)), start);
  const stepsToReach = (target: Value): Value =>
    builder.div(builder.add(builder.max(builder.sub(target, first), 0), Math.abs(step) - 1), Math.abs(step));
  return [builder.max(from, stepsToReach(context.extent(0))), builder.min(to, stepsToReach(context.extent(limit)))];
}

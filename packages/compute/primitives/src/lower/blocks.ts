// Cuts the points of some axes into the blocks of a pipeline, and moves problems to one block.
import type { Access } from '../problem/access.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { alwaysHolds, type Bound, linear } from '../problem/linear.js';
import { type Problem, rewriteProblem, spaceOf } from '../problem/problem.js';
import { Rewriter } from '../problem/rewriter.js';

/** A last block that is not full costs checks in all of them, worth about this share of the time. */
const CHECKS_SHARE = 0.02;

/** Blocks may be this many times smaller than wanted, if threads then finish together. */
const MOST_SHRINKING = 2;

/** The size of a block along each axis: at most `wanted` points, or else one, and the threads get equal shares. */
export function chooseBlock(sizes: readonly number[], wanted: number, threads: number): number[] {
  let axis = sizes.length - 1;
  let room = wanted;
  while (axis > 0 && sizes[axis] <= room) room /= sizes[axis--];
  const outer = sizes.slice(0, axis).reduce((count, size) => count * size, 1);
  const largest = Math.max(1, Math.min(sizes[axis], Math.floor(room)));
  let [best, leastTime] = [largest, Infinity];
  for (let size = largest; size >= 1 && size * MOST_SHRINKING >= largest; size--) {
    const turns = Math.ceil((outer * Math.ceil(sizes[axis] / size)) / threads);
    const time = turns * size * (sizes[axis] % size === 0 ? 1 : 1 + CHECKS_SHARE);
    if (time * (1 + CHECKS_SHARE / 2) < leastTime) [best, leastTime] = [size, time];
  }
  return sizes.map((size, at) => (at < axis ? 1 : at === axis ? best : size));
}

/** Only an access that moves along an axis can leave its tensor in a block that reaches past the end. */
class BlockRewriter extends Rewriter {
  constructor(
    origin: readonly Extent[],
    private readonly ends: readonly Bound[],
  ) {
    super(({ offset, coefficients }) => ({
      coefficients,
      offset: origin.reduce((sum, at, axis) => extent.add(sum, extent.multiply(at, coefficients[axis])), offset),
    }));
  }

  override access(access: Access): Access {
    const moved = super.access(access);
    const { coefficients } = access.address;
    const ends = this.ends.filter(({ position }) => coefficients[position.coefficients.indexOf(1)] !== 0);
    return { ...moved, bounds: [...moved.bounds, ...ends] };
  }
}

/** The problem's work in the block at `position`. `block` has the sizes of its first axes. */
export function inBlock<Moved extends Problem>(
  problem: Moved,
  block: readonly number[],
  position: readonly Extent[],
): Moved {
  const axes = problem.axes.map((axis, at) => ({ ...axis, size: block[at] ?? axis.size }));
  const origin = position.map((at, axis) => extent.multiply(at, block[axis]));
  const ends = origin
    .map(
      (start, axis): Bound => ({ position: linear(axes.length, { [axis]: 1 }, start), limit: problem.axes[axis].size }),
    )
    .filter((end) => !alwaysHolds(end, spaceOf({ axes })));
  return rewriteProblem(problem, axes, new BlockRewriter(origin, ends));
}

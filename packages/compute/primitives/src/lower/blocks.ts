// Cuts the points of some axes into the blocks of a pipeline, and moves problems to one block.
import type { Access } from '../problem/access.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { alwaysHolds, type Bound, linear } from '../problem/linear.js';
import { type ContractProblem, type Problem, rewriteProblem, spaceOf } from '../problem/problem.js';
import { Rewriter } from '../problem/rewriter.js';

/** A last block that is not full costs checks in all of them, worth about this share of the time. */
const CHECKS_SHARE = 0.02;

/** Blocks may be this many times smaller than wanted, if threads then finish together. */
const MOST_SHRINKING = 2;

/** Enough for threads to finish together. */
const BANDS_PER_THREAD = 4;

/** The rows in a band of `batch` images: a divisor of `height`, and at most `most`, or else one. */
export function bandRows(batch: number, height: number, most: number, threads: number): number {
  let rows = Math.max(1, Math.floor(Math.min(height, most, (batch * height) / (threads * BANDS_PER_THREAD))));
  while (height % rows !== 0) rows--;
  return rows;
}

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

/** The sizes up to `largest` that come from cutting `total` into nearly equal parts. */
export function partSizes(total: number, largest: number): number[] {
  const sizes: number[] = [];
  for (let limit = Math.min(total, Math.floor(largest)); limit >= 1; limit = sizes[0] - 1) {
    sizes.unshift(Math.ceil(total / Math.ceil(total / limit)));
  }
  return sizes;
}

/** A problem's axis, of which a block has `size` points from `start` on. */
export interface Cut {
  readonly axis: number;
  readonly start: Extent;
  readonly size: Extent;
}

/** The block's own stand-in for a tensor, where the problem has the given space. If it keeps the tensor's bounds, those move. */
export type LocalAccess = (access: Access, space: readonly Extent[]) => Access | undefined;

class BlockRewriter extends Rewriter {
  constructor(
    cuts: readonly Cut[],
    private readonly ends: readonly Bound[],
    private readonly localAccess: (access: Access) => Access | undefined,
  ) {
    super(({ offset, coefficients }) => ({
      coefficients,
      offset: cuts.reduce(
        (sum, { axis, start }) => extent.add(sum, extent.multiply(start, coefficients[axis])),
        offset,
      ),
    }));
  }

  /** Only an access that moves along an axis can leave its tensor in a block that reaches past the end. */
  override access(access: Access): Access {
    const local = this.localAccess(access);
    if (local) return local.bounds === access.bounds ? { ...local, bounds: super.access(access).bounds } : local;
    const moved = super.access(access);
    const { coefficients } = access.address;
    const ends = this.ends.filter(({ position }) => coefficients[position.coefficients.indexOf(1)] !== 0);
    return { ...moved, bounds: [...moved.bounds, ...ends] };
  }
}

/** The problem's work in one block. Where its sizes are fixed, the last block may reach past the end. */
export function inBlock<Moved extends Problem>(problem: Moved, cuts: readonly Cut[], localAccess?: LocalAccess): Moved {
  const axes = problem.axes.map((own, at) => ({
    ...own,
    size: cuts.find(({ axis }) => axis === at)?.size ?? own.size,
  }));
  const space = spaceOf({ axes });
  const ends = cuts
    .map(
      ({ axis, start }): Bound => ({
        position: linear(axes.length, { [axis]: 1 }, start),
        limit: problem.axes[axis].size,
      }),
    )
    .filter((end) => typeof end.limit === 'number' && !alwaysHolds(end, space));
  const moved = rewriteProblem(problem, axes, new BlockRewriter(cuts, ends, (access) => localAccess?.(access, space)));
  return moved.family === 'contract' ? { ...moved, right: withPanelsSkipped(moved, cuts) } : moved;
}

/** A cut of the columns starts a panel, which lies further than its first column alone would. */
function withPanelsSkipped({ axes, right, panels }: ContractProblem, cuts: readonly Cut[]): Access {
  const cut = cuts.find(({ axis }) => axes[axis].role === 'column');
  if (!cut || !panels) return right;
  const gaps = extent.multiply(
    extent.divideExactly(cut.start, panels.width) as Extent,
    extent.subtract(panels.stride, panels.width),
  );
  return { ...right, address: { ...right.address, offset: extent.add(right.address.offset, gaps) } };
}

/** The cuts of the block at `position`, in a grid of equal ones along `axes`. */
export function cutsAt(position: readonly Extent[], block: readonly number[], axes: readonly number[]): Cut[] {
  return block.map((size, at) => ({ axis: axes[at], start: extent.multiply(position[at], size), size }));
}

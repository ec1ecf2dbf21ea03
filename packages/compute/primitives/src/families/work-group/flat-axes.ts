// Several axes counted through as one, so that threads and tiles are not wasted at the end of each short axis.
import type { Input } from '@tsdnn/kernel';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import type { Problem } from '../../problem/problem.js';
import type { KernelContext } from '../context.js';
import type { Place } from './group-context.js';

export class FlatAxes {
  /** The number of places. */
  readonly count: Extent;
  private readonly sizes: readonly Extent[];

  /** The last of `axes` varies fastest. `steps` gives the points from one place to the next, where that is not 1. */
  constructor(
    problem: Pick<Problem, 'axes'>,
    private readonly axes: readonly number[],
    private readonly steps: Readonly<Record<number, number>> = {},
  ) {
    this.sizes = axes.map((axis) => extent.ceilDivide(problem.axes[axis].size, steps[axis] ?? 1));
    this.count = extent.product(this.sizes);
  }

  blocks(blockSize: number): Extent {
    return extent.ceilDivide(this.count, blockSize);
  }

  /**
   * Place number `block * blockSize + offset`, where `offset` is below `blockSize`. Past the end, it is not `inside`,
   * but has the coordinates of some place that is, if there is one.
   */
  locate(context: KernelContext, block: Input, blockSize = 1, offset: Input = 0): Required<Place> {
    const { builder } = context;
    const { axes, sizes, steps } = this;
    const last = axes.length - 1;
    // If no block straddles two runs of the last axis, all its places share their divisions.
    const isWhole = last >= 0 && extent.isMultiple(sizes[last], blockSize);
    const units = isWhole ? sizes.with(last, extent.floorDivide(sizes[last], blockSize)) : sizes;
    const flat = isWhole ? builder.coerce(block, 'index') : builder.add(builder.mul(block, blockSize), offset);
    const digits = context.unflatten(flat, units);
    if (isWhole) digits[last] = builder.add(builder.mul(digits[last], blockSize), offset);
    return {
      coordinates: Object.fromEntries(axes.map((axis, at) => [axis, builder.mul(digits[at], steps[axis] ?? 1)])),
      inside: builder.lt(flat, context.extent(extent.product(units))),
    };
  }
}

// The kernel of a depthwise convolution. A task takes strips of a few rows; in each, one vector of channels after
// another slides along the columns.
import type { VectorCapabilities } from '@tsdnn/core';
import type { Value } from '@tsdnn/kernel';
import * as extent from '../../problem/extent.js';
import { axesWith, type Problem, spaceOf } from '../../problem/problem.js';
import type { ContextOpener, KernelContext } from '../context.js';
import { Tile, type Vectorization } from '../tile.js';
import { forEachRowTile, type RowTiling, rowTileCount, share, taskTarget, vectorMasks, zeroOrigin } from './grid.js';
import { evenTiles, interiorOf } from './segments.js';
import { type InputColumn, slideSums, slideWords } from './slides.js';
import { type SlidingWindow, withoutConversion } from './sliding-window.js';
import { prefetchRun, sourcesInMemory } from './traffic.js';

export class DepthwiseKernel {
  private readonly context: KernelContext;
  private readonly rowTiling: RowTiling;

  constructor(
    private readonly problem: Problem,
    private readonly capabilities: VectorCapabilities,
    private readonly vector: Vectorization,
    private readonly window: SlidingWindow,
    open: ContextOpener,
  ) {
    const [axis] = window.axes;
    const interior = interiorOf(window.sum.bounds, axis, spaceOf(problem));
    const segments = evenTiles(problem.axes[axis].size, window.rows, interior);
    this.rowTiling = { outer: axesWith(problem, 'kept').slice(0, -3), axis, segments };
    this.context = open('reduce_depthwise');
  }

  build(): KernelContext {
    const { context, problem, rowTiling, vector } = this;
    const { builder } = context;
    const strips = rowTileCount(problem, rowTiling);
    const vectors = extent.ceilDivide(problem.axes[vector.axis].size, vector.lanes);
    const target = taskTarget(problem, this.capabilities);
    const stripParts = Math.max(1, Math.min(target, extent.typical(strips)));
    const isEven = stripParts === target || stripParts % this.capabilities.computeUnits === 0;
    const vectorParts = isEven ? 1 : Math.max(1, Math.min(this.capabilities.computeUnits, extent.typical(vectors)));

    context.forEachGroup(stripParts * vectorParts, (task) => {
      const [stripPart, vectorPart] = context.unflatten(task, [stripParts, vectorParts]);
      const stripRange = share(context, strips, stripParts, stripPart);
      const [from, to] = share(context, vectors, vectorParts, vectorPart);
      forEachRowTile(context, problem, rowTiling, zeroOrigin(context, problem), stripRange, (origin, { size }) => {
        builder.loop(from, to, 1, (number) => {
          this.slideAlong(origin.with(vector.axis, builder.mul(number, vector.lanes)), size, number);
        });
      });
    });
    return context;
  }

  private slideAlong(origin: readonly Value[], rows: number, vectorNumber: Value): void {
    const { context, problem, vector, window } = this;
    const { builder } = context;
    const { axes, tapAxes, taps } = window;
    const [mask] = vectorMasks(context, problem, vector, origin, 1);
    const corner = new Tile(context, origin, vector);
    const weights = Array.from({ length: taps[0] }, (_, row) =>
      Array.from({ length: taps[1] }, (_, column) =>
        builder.splat(
          corner.at({ [tapAxes[0]]: row, [tapAxes[1]]: column }, { mask }).evaluate(window.weight),
          vector.lanes,
        ),
      ),
    );
    const slide = (window.isInWords ? slideWords : slideSums)(context, window, rows, weights);
    const width = context.extent(problem.axes[axes[1]].size);
    // The first steps only gather what the first window needs.
    const lead = taps[1] - 1;
    builder.loop(0, builder.select(builder.lt(0, width), builder.add(width, lead), 0), 1, (step) => {
      this.prefetchNextStrip(origin, rows, builder.add(builder.mul(vectorNumber, width), step));
      slide(this.columnAt(origin, step, mask), (sumOf) =>
        builder.if(builder.le(lead, step), () => {
          const tile = new Tile(context, origin.with(axes[1], builder.max(builder.sub(step, lead), 0)), vector);
          for (let row = 0; row < rows; row++) {
            const point = tile.at({ [axes[0]]: row }, { mask }).define(window.sum, sumOf(row));
            for (const store of problem.stores) point.store(store);
          }
        }),
      );
    });
  }

  /** `position` counts from the first window's first tap. */
  private columnAt(origin: readonly Value[], position: Value, mask: Value | undefined): InputColumn {
    const { context, vector, window } = this;
    const { builder } = context;
    const { sum, input, tapAxes } = window;
    const across = sum.bounds.filter((bound) => bound.position.coefficients[tapAxes[1]] !== 0);
    const moved = origin.with(tapAxes[1], position);
    const tile = new Tile(context, moved, vector, new Set(across));
    return {
      isInside: new Tile(context, moved).at().inside(across),
      at(row): Value {
        const point = tile.at({ [tapAxes[0]]: row }, { mask });
        const isInside = point.inside(sum.bounds);
        if (isInside.constant === 0) return builder.constant(context.typeOf(input), 0, vector.lanes);
        const value = builder.splat(point.evaluate(input), vector.lanes);
        const isZeroOutside =
          withoutConversion(input).kind === 'load' && sum.bounds.every((bound) => window.source.bounds.includes(bound));
        return isZeroOutside ? value : builder.select(isInside, value, 0);
      },
    };
  }

  /** The steps jump from pixel to pixel, so each asks for its share of the next strip, in the order of memory. */
  private prefetchNextStrip(origin: readonly Value[], rows: number, turn: Value): void {
    const { context, capabilities, vector } = this;
    const { source, axes, tapAxes, taps } = this.window;
    const { builder } = context;
    if (!sourcesInMemory(this.problem, capabilities).includes(source)) return;
    const next = origin
      .with(axes[0], builder.add(origin[axes[0]], rows))
      .with(vector.axis, context.extent(0))
      .with(tapAxes[0], context.extent(taps[0] - 1));
    const count = rows * vector.lanes;
    prefetchRun(context, source, builder.add(context.linear(source.address, next), builder.mul(turn, count)), count);
  }
}

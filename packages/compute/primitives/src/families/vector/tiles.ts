// Maps, and reductions whose lanes lie along a kept axis: pooling, depthwise convolution, sums over outer axes.
// Every lane is an output of its own, and a register tile of them goes through the reduced axes together.
import type { VectorCapabilities } from '@tsdnn/core';
import type { Value } from '@tsdnn/kernel';
import type { Reduction } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import type { Bound } from '../../problem/linear.js';
import { axesWith, expressionsOf, isPerPoint, type Problem, sizeOf, spaceOf } from '../../problem/problem.js';
import type { ContextOpener, KernelContext } from '../context.js';
import { accumulate, combinePartials, identityOf, stagesOf } from '../reductions.js';
import { type Point, Tile, type Vectorization } from '../tile.js';
import { forEachRowTile, type RowTiling, rowTileCount, share, taskTarget, vectorMasks, zeroOrigin } from './grid.js';
import { withRecourse } from './recourse.js';
import { evenTiles, forEachTile, interiorOf, tileCount, wholeTiles } from './segments.js';
import { forEachTap } from './taps.js';
import { choosePrefetcher, type TilePrefetcher } from './tile-prefetch.js';
import { chooseTileShape, type PlacedTile, type TileShape } from './tile-shape.js';
import { streamLargeTargets } from './traffic.js';
import { isTransposable, loadTransposed } from './transpose.js';

/** The innermost taps of a window are unrolled up to this many, so that a tile loads each input once. */
const MOST_UNROLLED_TAPS = 11;

export class TiledKernel {
  private readonly context: KernelContext;
  private readonly stages: Reduction[][];
  private readonly shape: TileShape;
  private readonly rowTiling: RowTiling;

  constructor(
    private readonly problem: Problem,
    private readonly capabilities: VectorCapabilities,
    private readonly vector: Vectorization,
    open: ContextOpener,
  ) {
    this.stages = stagesOf(problem);
    this.shape = chooseTileShape(problem, capabilities, vector);
    const { kind, rows, rowAxis: axis } = this.shape;
    const length = axis === undefined ? 1 : problem.axes[axis].size;
    const bounds = this.stages.flat().flatMap((reduction) => reduction.bounds);
    const interior = axis === undefined ? undefined : interiorOf(bounds, axis, spaceOf(problem));
    const segments = kind === 'transpose' ? wholeTiles(length, rows) : evenTiles(length, rows, interior);
    const outer = axesWith(problem, 'kept').filter((other) => other !== vector.axis && other !== axis);
    this.rowTiling = { outer, axis, segments };
    const variant = vector.lanes === 1 ? 'scalar' : kind === 'plain' || kind === 'chain' ? 'tiles' : kind;
    this.context = open(`${problem.family}_${variant}`);
  }

  build(): KernelContext {
    const { context, problem, rowTiling, vector } = this;
    const { builder } = context;
    streamLargeTargets(
      context,
      problem,
      this.capabilities,
      vector,
      this.shape.rows > 1 ? this.shape.vectors : Infinity,
    );
    const columns = wholeTiles(extent.ceilDivide(problem.axes[vector.axis].size, vector.lanes), this.shape.vectors);
    const [rowTiles, columnTiles] = [rowTileCount(problem, rowTiling), tileCount(columns)];
    const target = taskTarget(problem, this.capabilities);
    const rowParts = Math.min(target, extent.typical(rowTiles));
    const columnParts = Math.min(Math.floor(target / rowParts), extent.typical(columnTiles));

    const tiles = extent.multiply(rowTiles, columnTiles);
    const prefetcher = choosePrefetcher(context, problem, this.capabilities, vector, this.shape, tiles);

    context.forEachGroup(rowParts * columnParts, (task) => {
      const [rowPart, columnPart] = context.unflatten(task, [rowParts, columnParts]);
      const rowRange = share(context, rowTiles, rowParts, rowPart);
      const [from, to] = share(context, columnTiles, columnParts, columnPart);
      forEachRowTile(context, problem, rowTiling, zeroOrigin(context, problem), rowRange, (rowOrigin, row) => {
        forEachTile(context, columns, from, to, (column) => {
          const origin = rowOrigin.with(vector.axis, builder.mul(column.start, vector.lanes));
          const tile = { origin, rows: row.size, vectors: column.size };
          prefetcher.beforeTile?.(
            tile,
            builder.add(builder.mul(row.number, context.extent(columnTiles)), column.number),
          );
          this.computeTile(tile, prefetcher);
        });
      });
    });
    return context;
  }

  private computeTile(shape: PlacedTile, prefetcher: TilePrefetcher): void {
    const { context, problem, vector } = this;
    const { builder } = context;
    const masks = vectorMasks(context, problem, vector, shape.origin, shape.vectors);
    const results = new Map<Reduction, Value[]>();
    const pointsAt = (origin: readonly Value[], assumed?: ReadonlySet<Bound>): Point[] => {
      const tile = new Tile(context, origin, vector, assumed);
      return Array.from({ length: shape.rows * shape.vectors }, (_, at) => {
        const [row, column] = [Math.floor(at / shape.vectors), at % shape.vectors];
        const shifts = { [vector.axis]: column * vector.lanes };
        if (row > 0) shifts[this.rowTiling.axis as number] = row;
        const point = tile.at(shifts, { mask: masks[column] });
        for (const [reduction, values] of results) point.define(reduction, values[at]);
        return point;
      });
    };

    for (const stage of this.stages) {
      const totals = stage.map((reduction) =>
        Array.from({ length: shape.rows * shape.vectors }, () =>
          Array.from({ length: this.shape.partials }, () =>
            builder.variable(identityOf(context, reduction, vector.lanes)),
          ),
        ),
      );
      const shared = stage[0].bounds.filter((bound) => stage.every((other) => other.bounds.includes(bound)));
      this.forEachRun(shape, shared, (origins, assumed) => {
        // A run reads and writes each total once, which spares an unrolled window nearly half its instructions.
        const running = new Map<Value, Value>();
        origins.forEach((origin, step) => {
          prefetcher.beforeTerm?.({ ...shape, origin }, this.stages.indexOf(stage));
          pointsAt(origin, assumed).forEach((point, at) => {
            stage.forEach((reduction, which) => {
              const total = totals[which][at][step % this.shape.partials];
              running.set(total, accumulate(builder, reduction, running.get(total) ?? builder.read(total), point));
            });
          });
        });
        for (const [total, value] of running) builder.write(total, value);
      });
      for (const [which, reduction] of stage.entries()) {
        results.set(
          reduction,
          totals[which].map((partials) => combinePartials(builder, reduction, partials)),
        );
      }
    }

    const points = pointsAt(shape.origin);
    if (this.shape.kind === 'transpose') this.transposeSources(shape, points);
    const perPoint = problem.stores.filter((store) => isPerPoint(problem, store));
    const parts = points.map((point) => (): void => {
      for (const store of problem.stores) if (!perPoint.includes(store)) point.store(store);
    });
    if (problem.family === 'map' && problem.recourse) {
      const place = { origin: shape.origin, vector, mask: masks[0] };
      withRecourse(context, problem.recourse, place, points[0], parts[0]);
    } else if (this.shape.kind === 'chain') builder.interleave(parts);
    else for (const part of parts) part();
    if (perPoint.length === 0) return;
    this.forEachRun(shape, [], (origins) => {
      for (const origin of origins) {
        prefetcher.beforeTerm?.({ ...shape, origin }, this.stages.length);
        for (const point of pointsAt(origin)) for (const store of perPoint) point.store(store);
      }
    });
  }

  /** `body` gets the origins of the terms that follow each other without a loop. */
  private forEachRun(
    { origin, rows }: PlacedTile,
    bounds: readonly Bound[],
    body: (origins: readonly (readonly Value[])[], assumed: ReadonlySet<Bound>) => void,
  ): void {
    const { context, problem, vector } = this;
    const unrolled = this.shape.kind === 'windows' ? this.unrolledTaps(bounds) : [];
    const tileAxes = rows > 1 ? [vector.axis, this.rowTiling.axis as number] : [vector.axis];
    forEachTap(context, problem, origin, { bounds, tileAxes, unrolled, innerSteps: this.shape.partials }, body);
  }

  /** The innermost axis, along which rows share inputs. If the lanes lie along that, rows share along the others. */
  private unrolledTaps(bounds: readonly Bound[]): number[] {
    const { problem, vector } = this;
    const reduced = axesWith(problem, 'reduced');
    const slides = bounds.some(({ position }) => position.coefficients[vector.axis] !== 0);
    const isShort = (axes: number[]): boolean => {
      const taps = sizeOf(problem, axes);
      return typeof taps === 'number' && taps <= MOST_UNROLLED_TAPS;
    };
    return [...(slides ? [reduced] : []), reduced.slice(-1)].find(isShort) ?? [];
  }

  private transposeSources({ origin, rows, vectors }: PlacedTile, points: readonly Point[]): void {
    const { context, problem, vector } = this;
    const across = this.rowTiling.axis as number;
    for (const node of expressionsOf(problem)) {
      if (node.kind !== 'load' || !isTransposable(node.access, vector.axis, across)) continue;
      for (let column = 0; column < vectors; column++) {
        const start = origin.with(vector.axis, context.builder.add(origin[vector.axis], column * vector.lanes));
        const square = loadTransposed(context, problem, node.access, start, vector, across, context.extent(rows));
        for (let row = 0; row < rows; row++) points[row * vectors + column].define(node, square[row]);
      }
    }
  }
}

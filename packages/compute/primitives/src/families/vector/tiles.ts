// Maps, and reductions whose lanes lie along a kept axis: pooling, depthwise convolution, sums over outer axes.
// Every lane is an output of its own, and a register tile of them goes through the reduced axes together.
import type { VectorCapabilities } from '@tsdnn/core';
import type { Value } from '@tsdnn/kernel';
import type { Reduction } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import type { Bound } from '../../problem/linear.js';
import { axesWith, expressionsOf, isPerPoint, type Problem, sizeOf, spaceOf } from '../../problem/problem.js';
import type { ContextOpener, KernelContext } from '../context.js';
import { accumulate, combine, combinePartials, identityOf, stagesOf } from '../reductions.js';
import { type Point, Tile, type Vectorization } from '../tile.js';
import { forEachRowTile, type RowTiling, rowTileCount, share, taskTarget, vectorMasks, zeroOrigin } from './grid.js';
import { withRecourse } from './recourse.js';
import {
  evenTiles,
  forEachTile,
  forEveryTile,
  type Interval,
  interiorOf,
  type TilePlace,
  tileCount,
  wholeTiles,
} from './segments.js';
import { isWeighted } from './sliding-window.js';
import { alongDiagonal } from './squares.js';
import { forEachTap, MOST_UNROLLED_TAPS } from './taps.js';
import { chooseTileShape } from './tile-choice.js';
import { choosePrefetcher, type TilePrefetcher } from './tile-prefetch.js';
import type { PlacedTile, TileShape } from './tile-shape.js';
import { streamLargeTargets } from './traffic.js';
import { isTransposable, loadTransposed } from './transpose.js';

/** The points of a tile, with its origin moved to some term. `assumed` are the bounds that a loop has seen to. */
type PointMaker = (origin: readonly Value[], assumed?: ReadonlySet<Bound>) => Point[];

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
    const { kind, rows, rowAxis: axis, innerAxis } = this.shape;
    const length = axis === undefined ? 1 : problem.axes[axis].size;
    const interior = axis === undefined ? undefined : this.interiorAlong(axis);
    const segments = kind === 'transpose' ? wholeTiles(length, rows) : evenTiles(length, rows, interior);
    const outer = axesWith(problem, 'kept').filter((other) => ![vector.axis, axis, innerAxis].includes(other));
    this.rowTiling = { outer, axis, segments };
    const variant = vector.lanes === 1 ? 'scalar' : kind === 'plain' || kind === 'chain' ? 'tiles' : kind;
    this.context = open(`${problem.family}_${variant}`);
  }

  build(): KernelContext {
    const { context, problem, capabilities, rowTiling, vector, shape } = this;
    const { builder } = context;
    streamLargeTargets(context, problem, capabilities, vector, shape.rows > 1 ? shape.vectors : Infinity);
    const columns = wholeTiles(extent.ceilDivide(problem.axes[vector.axis].size, vector.lanes), shape.vectors);
    const [rowTiles, columnTiles] = [rowTileCount(problem, rowTiling), tileCount(columns)];
    const target = taskTarget(problem, capabilities);
    const rowParts = Math.min(target, extent.typical(rowTiles));
    const columnParts = Math.min(Math.floor(target / rowParts), extent.typical(columnTiles));

    const tiles = extent.multiply(rowTiles, columnTiles);
    const prefetcher = choosePrefetcher({ context, problem, capabilities, vector, shape }, tiles);

    context.forEachGroup(rowParts * columnParts, (task) => {
      const [rowPart, columnPart] = context.unflatten(task, [rowParts, columnParts]);
      const rowRange = share(context, rowTiles, rowParts, rowPart);
      const [from, to] = share(context, columnTiles, columnParts, columnPart);
      const forEachRow = (body: (origin: readonly Value[], row: TilePlace) => void): void =>
        forEachRowTile(context, problem, rowTiling, zeroOrigin(context, problem), rowRange, (first, row) =>
          this.forEachInnerStep(first, (start) => body(start, row)),
        );
      const forEachColumn = (body: (column: TilePlace) => void): void => forEachTile(context, columns, from, to, body);
      const visit = (start: readonly Value[], row: TilePlace, column: TilePlace): void => {
        const origin = start.with(vector.axis, builder.mul(column.start, vector.lanes));
        const tile = {
          origin: alongDiagonal(builder, problem, vector, shape, origin),
          rows: row.size,
          vectors: column.size,
        };
        prefetcher.beforeTile?.(tile, builder.add(builder.mul(row.number, context.extent(columnTiles)), column.number));
        this.computeTile(tile, prefetcher);
      };
      if (shape.keepsColumn) forEachColumn((column) => forEachRow((start, row) => visit(start, row, column)));
      else forEachRow((start, row) => forEachColumn((column) => visit(start, row, column)));
    });
    return context;
  }

  private interiorAlong(axis: number): Interval {
    const bounds = this.stages.flat().flatMap((reduction) => reduction.bounds);
    return interiorOf(bounds, axis, spaceOf(this.problem));
  }

  private forEachInnerStep(origin: readonly Value[], body: (origin: readonly Value[]) => void): void {
    const { context, problem } = this;
    const axis = this.shape.innerAxis;
    if (axis === undefined) body(origin);
    else {
      const steps = evenTiles(problem.axes[axis].size, 1, this.interiorAlong(axis));
      forEveryTile(context, steps, ({ start }) => body(origin.with(axis, start)));
    }
  }

  private computeTile(tile: PlacedTile, prefetcher: TilePrefetcher): void {
    const { context, problem, vector } = this;
    const masks = vectorMasks(context, problem, vector, tile.origin, tile.vectors);
    const results = new Map<Reduction, Value[]>();
    const pointsAt: PointMaker = (origin, assumed) => {
      const moved = new Tile(context, origin, vector, assumed);
      return Array.from({ length: tile.rows * tile.vectors }, (_, at) => {
        const [row, column] = [Math.floor(at / tile.vectors), at % tile.vectors];
        const shifts = { [vector.axis]: column * vector.lanes };
        if (row > 0) shifts[this.rowTiling.axis as number] = row;
        const point = moved.at(shifts, { mask: masks[column] });
        for (const [reduction, values] of results) point.define(reduction, values[at]);
        return point;
      });
    };
    const termsOf =
      (pass: number): PointMaker =>
      (origin, assumed) => {
        prefetcher.beforeTerm?.({ ...tile, origin }, pass);
        return pointsAt(origin, assumed);
      };

    for (const [pass, stage] of this.stages.entries()) {
      const reduce = this.shape.kind === 'stack' ? this.reduceStack : this.reduceInLoops;
      const totals = reduce.call(this, tile, stage, termsOf(pass));
      for (const [which, reduction] of stage.entries()) results.set(reduction, totals[which]);
    }
    const points = pointsAt(tile.origin);
    if (this.shape.kind === 'transpose') this.transposeSources(tile, points);
    const perPoint = problem.stores.filter((store) => isPerPoint(problem, store));
    const parts = points.map((point) => (): void => {
      for (const store of problem.stores) if (!perPoint.includes(store)) point.store(store);
    });
    if (problem.family === 'map' && problem.recourse) {
      const place = { origin: tile.origin, vector, mask: masks[0] };
      withRecourse(context, problem.recourse, place, points[0], parts[0]);
    } else if (this.shape.kind === 'chain') context.builder.interleave(parts);
    else for (const part of parts) part();
    if (perPoint.length === 0) return;
    this.forEachRun(tile, [], (origins) => {
      for (const origin of origins) {
        for (const point of termsOf(this.stages.length)(origin)) for (const store of perPoint) point.store(store);
      }
    });
  }

  /** Gives the totals by reduction, and then by point. */
  private reduceInLoops(tile: PlacedTile, stage: readonly Reduction[], termsAt: PointMaker): Value[][] {
    const { context, vector } = this;
    const { builder } = context;
    const { partials = 1 } = this.shape;
    const shared = stage[0].bounds.filter((bound) => stage.every((other) => other.bounds.includes(bound)));
    const totals = stage.map((reduction) =>
      Array.from({ length: tile.rows * tile.vectors }, () =>
        Array.from({ length: partials }, () => builder.variable(identityOf(context, reduction, vector.lanes))),
      ),
    );
    this.forEachRun(tile, shared, (origins, assumed) => {
      // A run reads and writes each total once, which spares an unrolled window nearly half its instructions.
      const running = new Map<Value, Value>();
      origins.forEach((origin, step) => {
        const points = termsAt(origin, assumed);
        stage.forEach((reduction, which) => {
          points.forEach((point, at) => {
            const total = totals[which][at][step % partials];
            running.set(total, accumulate(builder, reduction, running.get(total) ?? builder.read(total), point));
          });
        });
      });
      for (const [total, value] of running) builder.write(total, value);
    });
    return stage.map((reduction, which) => totals[which].map((own) => combinePartials(builder, reduction, own)));
  }

  /** The same without loops. Each line of plain terms is combined first, so that the windows of a stack share the result. */
  private reduceStack(tile: PlacedTile, stage: readonly Reduction[], termsAt: PointMaker): Value[][] {
    const { context, problem, vector } = this;
    const { builder } = context;
    const perLine = extent.concrete(problem.axes[problem.axes.length - 1].size);
    const terms: Point[][] = [];
    this.forEachRun(tile, [], (origins) => terms.push(...origins.map((origin) => termsAt(origin))));
    return stage.map((reduction) => {
      const identity = identityOf(context, reduction, vector.lanes);
      const length = isWeighted(reduction.operand) ? terms.length : perLine;
      let totals = terms[0].map(() => identity);
      for (let first = 0; first < terms.length; first += length) {
        const line = terms.slice(first, first + length).reduce(
          (sums, points) => sums.map((sum, at) => accumulate(builder, reduction, sum, points[at])),
          totals.map(() => identity),
        );
        totals = first === 0 ? line : totals.map((total, at) => combine(builder, reduction, line[at], total));
      }
      return totals;
    });
  }

  /** `body` gets the origins of the terms that follow each other without a loop. */
  private forEachRun(
    { origin, rows }: PlacedTile,
    bounds: readonly Bound[],
    body: (origins: readonly (readonly Value[])[], assumed: ReadonlySet<Bound>) => void,
  ): void {
    const { context, problem, vector } = this;
    const unrolled = this.unrolledTaps(bounds);
    const tileAxes = rows > 1 ? [vector.axis, this.rowTiling.axis as number] : [vector.axis];
    forEachTap(context, problem, origin, { bounds, tileAxes, unrolled, innerSteps: this.shape.partials ?? 1 }, body);
  }

  /** The innermost axis, along which rows share inputs. If the lanes lie along that, rows share along the others. */
  private unrolledTaps(bounds: readonly Bound[]): number[] {
    const { problem, vector } = this;
    const reduced = axesWith(problem, 'reduced');
    if (this.shape.kind !== 'windows') return this.shape.kind === 'stack' ? reduced : [];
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

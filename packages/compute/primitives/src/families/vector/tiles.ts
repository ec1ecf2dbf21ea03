// Maps, and reductions whose lanes lie along a kept axis: pooling, depthwise convolution, sums over outer axes.
// Every lane is an output of its own, and a register tile of them goes through the reduced axes together.
import type { VectorCapabilities } from '@tsdnn/core';
import type { Value } from '@tsdnn/kernel';
import { nodesOf, type Reduction } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import type { Bound } from '../../problem/linear.js';
import { axesWith, expressionsOf, isPerPoint, type Problem, sourcesOf, spaceOf } from '../../problem/problem.js';
import { costOf } from '../analysis.js';
import type { ContextOpener, KernelContext } from '../context.js';
import { accumulate, identityOf, stagesOf } from '../reductions.js';
import { type Point, Tile, type Vectorization } from '../tile.js';
import { forEachRowTile, type RowTiling, rowTileCount, share, taskTarget, vectorMasks, zeroOrigin } from './grid.js';
import { evenTiles, forEachTile, interiorOf, tileCount, wholeTiles } from './segments.js';
import { forEachTap } from './taps.js';
import { isTransposable, loadTransposed } from './transpose.js';
import { transposingAxis } from './vectorization.js';

/** Two arithmetic units with a latency of four need this many independent sums. */
const ACCUMULATORS = 8;

/** So many reductions in one pass are the rows of a kernel's gradient, which use each input as it comes. */
const SUMS_THAT_SHARE_INPUTS = 3;

/** A map's loop body is repeated up to about this many instructions, which hides the loop's own. */
const MAP_BODY_COST = 24;
const MOST_MAP_VECTORS = 4;

/** A map of such a cost, as with exp, is a long chain of waits. So several vectors go through it side by side. */
const CHAIN_COSTS = [16, 160];
const REGISTERS_PER_CHAIN = 8;

/** The innermost taps of a window are unrolled up to this many, so that a tile loads each input once. */
const MOST_UNROLLED_TAPS = 11;

/** A tile: `rows` steps along the tiling's axis, by `vectors` along the lanes' axis. */
interface TileShape {
  readonly origin: readonly Value[];
  readonly rows: number;
  readonly vectors: number;
}

/** Whether outputs that are neighbours along `axis` have inputs in common or between each other's, as windows do. */
function sharesLoads(problem: Problem, axis: number): boolean {
  const reduced = axesWith(problem, 'reduced');
  const loads = nodesOf(stagesOf(problem).flat()).flatMap((node) => (node.kind === 'load' ? [node.access] : []));
  return loads.some(({ address: { coefficients } }) => {
    const stepAlong = (along: number): number => Math.abs(extent.typical(coefficients[along]));
    return reduced.some((tap) => stepAlong(axis) < stepAlong(tap) * extent.typical(problem.axes[tap].size));
  });
}

export class TiledKernel {
  private readonly context: KernelContext;
  private readonly stages: Reduction[][];
  private readonly rowTiling: RowTiling;
  private readonly vectors: number;
  private readonly transposes: boolean;
  private readonly isWindow: boolean;
  private readonly isChain: boolean;

  constructor(
    private readonly problem: Problem,
    private readonly capabilities: VectorCapabilities,
    private readonly vector: Vectorization,
    open: ContextOpener,
  ) {
    this.stages = stagesOf(problem);
    const others = axesWith(problem, 'kept').filter((axis) => axis !== vector.axis);
    const across = transposingAxis(problem, vector);
    const axis = across ?? others.at(-1);
    const length = axis === undefined ? 1 : problem.axes[axis].size;
    this.transposes = across !== undefined;
    this.isWindow = this.stages.length > 0 && axis !== undefined && sharesLoads(problem, axis);

    // Beside its sums, a window's tile holds about as many inputs, and a weight. Sums that share theirs need fewer.
    const { vectorRegisters } = capabilities;
    const isShared = this.isWindow && this.stages[0].length >= SUMS_THAT_SHARE_INPUTS;
    const room = isShared ? (vectorRegisters * 3) / 4 : Math.min(ACCUMULATORS, Math.floor((vectorRegisters - 3) / 2));
    const sums = Math.max(1, Math.floor(room / Math.max(1, this.stages.flat().length)));
    const rows = this.isWindow ? Math.min(sums, extent.typical(length)) : 1;
    // The vectors of a tile share the work of looking up an index.
    const looksUp = sourcesOf(problem).some((source) => source.lookups.length > 0);
    const cost = costOf(problem.stores.map((store) => store.value));
    this.isChain = problem.family === 'map' && !this.transposes && cost >= CHAIN_COSTS[0] && cost <= CHAIN_COSTS[1];
    const repeats = this.isChain ? capabilities.vectorRegisters / REGISTERS_PER_CHAIN : MAP_BODY_COST / (cost + 1);
    const mapVectors = looksUp ? MOST_MAP_VECTORS : repeats;
    const vectors = this.stages.length > 0 ? sums / rows : Math.min(MOST_MAP_VECTORS, mapVectors);
    this.vectors = this.transposes ? 1 : Math.max(1, Math.floor(vectors));

    const bounds = this.stages.flat().flatMap((reduction) => reduction.bounds);
    const interior = axis === undefined ? undefined : interiorOf(bounds, axis, spaceOf(problem));
    const segments = this.transposes ? wholeTiles(length, vector.lanes) : evenTiles(length, rows, interior);
    this.rowTiling = { outer: others.filter((other) => other !== axis), axis, segments };
    const variant = this.transposes ? 'transpose' : vector.lanes === 1 ? 'scalar' : this.isWindow ? 'windows' : 'tiles';
    this.context = open(`${problem.family}_${variant}`);
  }

  build(): KernelContext {
    const { context, problem, rowTiling, vector } = this;
    const columns = wholeTiles(extent.ceilDivide(problem.axes[vector.axis].size, vector.lanes), this.vectors);
    const [rowTiles, columnTiles] = [rowTileCount(problem, rowTiling), tileCount(columns)];
    const target = taskTarget(problem, this.capabilities);
    const rowParts = Math.min(target, extent.typical(rowTiles));
    const columnParts = Math.min(Math.floor(target / rowParts), extent.typical(columnTiles));

    context.forEachGroup(rowParts * columnParts, (task) => {
      const [rowPart, columnPart] = context.unflatten(task, [rowParts, columnParts]);
      const rowRange = share(context, rowTiles, rowParts, rowPart);
      const [from, to] = share(context, columnTiles, columnParts, columnPart);
      forEachRowTile(context, problem, rowTiling, zeroOrigin(context, problem), rowRange, (rowOrigin, row) => {
        forEachTile(context, columns, from, to, (column) => {
          const origin = rowOrigin.with(vector.axis, context.builder.mul(column.start, vector.lanes));
          this.computeTile({ origin, rows: row.size, vectors: column.size });
        });
      });
    });
    return context;
  }

  private computeTile(shape: TileShape): void {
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
          builder.variable(identityOf(context, reduction, vector.lanes)),
        ),
      );
      const shared = stage[0].bounds.filter((bound) => stage.every((other) => other.bounds.includes(bound)));
      this.forEachTerm(shape, shared, (origin, assumed) => {
        pointsAt(origin, assumed).forEach((point, at) => {
          stage.forEach((reduction, which) => {
            const total = totals[which][at];
            builder.write(total, accumulate(builder, reduction, builder.read(total), point));
          });
        });
      });
      for (const [which, reduction] of stage.entries()) {
        results.set(
          reduction,
          totals[which].map((total) => builder.read(total)),
        );
      }
    }

    const points = pointsAt(shape.origin);
    if (this.transposes) this.transposeSources(shape, points);
    const perPoint = problem.stores.filter((store) => isPerPoint(problem, store));
    const parts = points.map((point) => (): void => {
      for (const store of problem.stores) if (!perPoint.includes(store)) point.store(store);
    });
    if (this.isChain) builder.interleave(parts);
    else for (const part of parts) part();
    if (perPoint.length === 0) return;
    this.forEachTerm(shape, [], (origin) => {
      for (const point of pointsAt(origin)) for (const store of perPoint) point.store(store);
    });
  }

  private forEachTerm(
    { origin, rows }: TileShape,
    bounds: readonly Bound[],
    body: (origin: readonly Value[], assumed: ReadonlySet<Bound>) => void,
  ): void {
    const { context, problem, vector } = this;
    const innermost = problem.axes.length - 1;
    const { size } = problem.axes[innermost];
    const unrolled = this.isWindow && typeof size === 'number' && size <= MOST_UNROLLED_TAPS ? [innermost] : [];
    const tileAxes = rows > 1 ? [vector.axis, this.rowTiling.axis as number] : [vector.axis];
    forEachTap(context, problem, origin, { bounds, tileAxes, unrolled, innerSteps: 1 }, (origins, assumed) => {
      for (const moved of origins) body(moved, assumed);
    });
  }

  private transposeSources({ origin, rows }: TileShape, points: readonly Point[]): void {
    const { context, problem, vector } = this;
    const across = this.rowTiling.axis as number;
    for (const node of expressionsOf(problem)) {
      if (node.kind !== 'load' || !isTransposable(node.access, vector.axis, across)) continue;
      const vectors = loadTransposed(context, problem, node.access, origin, vector, across, context.extent(rows));
      for (const [row, point] of points.entries()) point.define(node, vectors[row]);
    }
  }
}

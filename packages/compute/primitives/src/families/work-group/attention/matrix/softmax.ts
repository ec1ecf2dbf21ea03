// The running softmax on a matrix unit's sums. A quad of threads shares two rows, and keeps their largest scores so far.
import { type KernelBuilder, laneList, QUAD, type Value } from '@tsdnn/kernel/lean';
import { axisOf, type InnerAxis, sizeAlong, splitStatistics } from '../../../../problem/attention.js';
import { type Expression, RESULT } from '../../../../problem/expression.js';
import * as extent from '../../../../problem/extent.js';
import type { Store } from '../../../../problem/problem.js';
import { canVectorize } from '../../../analysis.js';
import { type Point, SCALAR } from '../../../tile.js';
import { type Place, storeAll } from '../../group-context.js';
import { type AttentionContext, placeAlong, type RowBlock, type Run } from '../row-block.js';
import { withStatistics } from '../statistics.js';
import type { MatrixPlan } from './plan.js';
import { type Cell, PAIR, type Products } from './products.js';

/** Up to this, the rounding of a scaled maximum is far below that of the weights. */
const LARGEST_ROUNDED_SHIFT = 1024;

/** What one step through the keys gives. */
export interface Step {
  /** For `Products.setWeights`. */
  readonly weights: readonly Value[];
  /** For each row, the factor by which its earlier sums shrink. */
  readonly shrinks: readonly Value[];
}

export class RunningSoftmax {
  /** Of the weighted values. */
  readonly sums: readonly Value[];
  private readonly builder: KernelBuilder;
  private readonly rows: readonly Required<Place>[];
  private readonly seen: readonly Run[];
  /** Before the scale. */
  private readonly largest: readonly Value[];
  /** Each thread's own part. */
  private readonly totals: readonly Value[];

  constructor(
    private readonly context: AttentionContext,
    private readonly plan: MatrixPlan,
    private readonly products: Products,
    private readonly block: RowBlock,
  ) {
    const { builder } = context;
    this.builder = builder;
    this.sums = products.sums(plan.operands[1].width);
    this.rows = products.rowsOf(block);
    this.seen = this.rows.map((row) => block.keysOf([row]));
    [this.largest, this.totals] = [-Infinity, 0].map((first) =>
      this.rows.map(() => builder.variable(builder.constant('f32', first))),
    );
  }

  /** Starts loads that `advance` will make again. They merge, and have ended by then. */
  startLoads(fragments: readonly Value[], step: Value): void {
    const { builder, plan } = this;
    const cells = this.products.cellsOf(fragments, plan.keysPerStep);
    const points = this.scorePoints(plan.scores.value, cells, builder.mul(step, plan.keysPerStep));
    for (const point of points) for (const load of plan.earlyLoads) point.evaluate(load);
  }

  /** `fragments` hold the products with the keys of `step`, and are overwritten. It leaves the sums alone. */
  advance(fragments: readonly Value[], step: Value): Step {
    const { builder, plan } = this;
    const { factor } = this.context.problem;
    const firstKey = builder.mul(step, plan.keysPerStep);
    const cells = this.products.cellsOf(fragments, plan.keysPerStep);
    const scale = plan.scores.scale * Math.LOG2E;
    if (plan.scores.value !== RESULT) {
      const scores = this.evaluate(plan.scores.value, cells, firstKey);
      this.update(cells, (_, __, at) => scores[at]);
    }
    this.mask(cells, firstKey);

    const before = this.largest.map((variable) => builder.read(variable));
    const greatest = (a: Value, b: Value): Value => builder.special('greatest', a, b);
    const bases = before.map((most, row) => {
      const own = cells.filter((cell) => cell.row === row).map((cell) => this.read(cell));
      const after = this.context.acrossThreads(QUAD, inPairs([most, ...own], greatest), greatest);
      builder.write(this.largest[row], after);
      // While all its keys are masked, a row's terms must be 0, and not the NaN of infinity minus infinity.
      return builder.select(builder.eq(after, -Infinity), 0, after);
    });
    const shrinks = bases.map((base, row) =>
      builder.special('exp2', builder.mul(builder.sub(before[row], base), scale)),
    );
    const shifts = this.shiftsFor(cells, bases, scale);
    const terms = cells.map((cell) => builder.special('exp2', builder.fma(this.read(cell), scale, shifts[cell.row])));
    for (const [row, total] of this.totals.entries()) {
      const own = inPairs(
        terms.filter((_, at) => cells[at].row === row),
        (a, b) => builder.add(a, b),
      );
      builder.write(total, builder.fma(builder.read(total), shrinks[row], own));
    }
    const factors = factor && this.evaluate(factor, cells, firstKey);
    return { weights: factors ? terms.map((term, at) => builder.mul(term, factors[at])) : terms, shrinks };
  }

  shrinkSums({ shrinks }: Step): void {
    this.update(this.sumCells(), (sum, { row }) => this.builder.mul(sum, shrinks[row]));
  }

  store(): void {
    const { builder, context, block } = this;
    const { problem } = context;
    const totals = this.totals.map((total) =>
      this.context.acrossThreads(QUAD, builder.read(total), (a, b) => builder.add(a, b)),
    );
    const scales = totals.map((total) => builder.special('reciprocal', total));
    const [results, statistics] = splitStatistics(problem);
    const normalized = (cell: Cell): Value => {
      const result = builder.mul(this.read(cell), scales[cell.row]);
      return problem.zeroWhenUndefined ? builder.select(builder.lt(0, totals[cell.row]), result, 0) : result;
    };
    const cells = this.sumCells();
    storeAll(
      this.withResults(this.pointsOf(cells, 'column', context.extent(0), results), cells.map(normalized)),
      results,
    );

    const isFirst = { coordinates: {}, inside: builder.eq(builder.rem(context.thread, QUAD), 0) };
    const points = this.rows.map((place, row) => {
      const largest = builder.mul(builder.read(this.largest[row]), this.plan.scores.scale);
      return withStatistics(context.pointAt([block.batch, place, isFirst]), statistics, largest, totals[row]);
    });
    storeAll(points, statistics);
  }

  /** Only the steps at the ends of a row's keys take the branch. */
  private mask(cells: readonly Cell[], firstKey: Value): void {
    const { builder, seen, plan } = this;
    const isCut = seen.map(([start, end]) =>
      builder.or(builder.lt(firstKey, start), builder.lt(end, builder.add(firstKey, plan.keysPerStep))),
    );
    const keys = sizeAlong(this.context.problem, 'key');
    const isWhole =
      plan.scores.limits.length === 0 && extent.range(keys)[0] > 0 && extent.isMultiple(keys, plan.keysPerStep);
    if (isWhole) return;
    builder.if(builder.or(isCut[0], isCut[1]), () => {
      // Counted from the thread's first key, those of its cells are constants.
      const own = builder.add(firstKey, this.products.firstColumn);
      const runs = seen.map((run) => run.map((end) => builder.sub(end, own)));
      this.update(cells, (score, { row, column }) => {
        const [start, end] = runs[row];
        return builder.select(builder.and(builder.le(start, column), builder.lt(column, end)), score, -Infinity);
      });
    });
  }

  /** What one `fma` adds to a scaled score. A huge maximum, as a mask may leave, is taken off the scores first. */
  private shiftsFor(cells: readonly Cell[], bases: readonly Value[], scale: number): Value[] {
    const { builder } = this;
    const shifts = bases.map((base) => builder.mul(base, -scale));
    const isHuge = builder.lt(LARGEST_ROUNDED_SHIFT, builder.max(builder.abs(shifts[0]), builder.abs(shifts[1])));
    builder.if(isHuge, () => this.update(cells, (score, { row }) => builder.sub(score, bases[row])));
    return shifts.map((shift) => builder.select(isHuge, 0, shift));
  }

  /** For each cell. In `expression`, `RESULT` is what the cell holds. */
  private evaluate(expression: Expression, cells: readonly Cell[], firstKey: Value): Value[] {
    const points = this.withResults(
      this.scorePoints(expression, cells, firstKey),
      cells.map((cell) => this.read(cell)),
    );
    return points.flatMap((point) =>
      laneList(cells.length / points.length).map((lane) => this.builder.extract(point.evaluate(expression), lane)),
    );
  }

  private scorePoints(expression: Expression, cells: readonly Cell[], firstKey: Value): Point[] {
    const [{ target }] = this.context.problem.stores;
    return this.pointsOf(cells, 'key', firstKey, [{ value: expression, target }]);
  }

  /** `results` has one for each cell. */
  private withResults(points: readonly Point[], results: readonly Value[]): Point[] {
    const lanes = results.length / points.length;
    return points.map((point, at) =>
      point.define(RESULT, this.builder.pack(results.slice(at * lanes, (at + 1) * lanes))),
    );
  }

  /** A point for each pair of cells, or for each cell where `stores` cannot be computed in pairs. */
  private pointsOf(cells: readonly Cell[], along: InnerAxis, first: Value, stores: readonly Store[]): Point[] {
    const { builder, context } = this;
    const { problem } = context;
    const axis = axisOf(problem, along);
    const isPaired =
      extent.isMultiple(sizeAlong(problem, along), PAIR) &&
      canVectorize({ family: 'map', axes: problem.axes, stores }, axis);
    const vector = isPaired ? { axis, lanes: PAIR } : SCALAR;
    const start = builder.add(first, this.products.firstColumn);
    return laneList(cells.length / vector.lanes).map((at) => {
      const own = cells[at * vector.lanes];
      const { coordinates, inside } = this.rows[own.row];
      // Rows past the end may read what others do, and loads that are the same for all rows then merge.
      const row = along === 'key' ? { coordinates } : { coordinates, inside };
      const places = [this.block.batch, row, placeAlong(context, along, builder.add(start, own.column))];
      return context.pointAt(places, vector);
    });
  }

  private sumCells(): Cell[] {
    return this.products.cellsOf(this.sums, this.plan.operands[1].width);
  }

  private read({ fragment, register }: Cell): Value {
    return this.products.matrices.read(fragment, register);
  }

  private update(cells: readonly Cell[], change: (value: Value, cell: Cell, at: number) => Value): void {
    for (const [at, cell] of cells.entries()) {
      this.products.matrices.write(cell.fragment, cell.register, change(this.read(cell), cell, at));
    }
  }
}

/** A tree, whose instructions wait less for each other than those of a chain. */
function inPairs(values: readonly Value[], combine: (a: Value, b: Value) => Value): Value {
  const half = Math.floor(values.length / 2);
  return half === 0
    ? values[0]
    : combine(inPairs(values.slice(0, half), combine), inPairs(values.slice(half), combine));
}

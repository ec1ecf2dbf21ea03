// One group's block of rows: where it lies, and which steps through the keys it needs.
import type { Input, Value } from '@tsdnn/kernel/lean';
import { type Attention, axisOf, type InnerAxis, sizeAlong } from '../../../problem/attention.js';
import type { Extent } from '../../../problem/extent.js';
import * as extent from '../../../problem/extent.js';
import { axesWith, sizeOf } from '../../../problem/problem.js';
import { FlatAxes } from '../flat-axes.js';
import type { GroupContext, Place } from '../group-context.js';
import { analyzeScores, type Limit, type Scores, variesAlong } from './scores.js';

export type AttentionContext = GroupContext<Attention>;

/** The end is the first one after them. */
export type Run = readonly [start: Value, end: Value];

export interface Arrangement {
  readonly scores: Scores;
  /** Whether the keys that a row sees depend on where it is. */
  readonly isCausal: boolean;
  /** The axes along which a block's rows run, and the others of the result. */
  readonly rowAxes: readonly number[];
  readonly batchAxes: readonly number[];
}

export interface RowPlan extends Arrangement {
  /** Of a block. */
  readonly rows: number;
  readonly keysPerStep: number;
  /** For one item of the batch, and for all. */
  readonly rowBlocks: Extent;
  readonly blocks: Extent;
}

/** A run of rows this long is worth blocks of its own, which can then skip the keys that a causal mask hides. */
const LONG_RUN = 48;

export function placeAlong(context: AttentionContext, axis: InnerAxis, at: Input): Required<Place> {
  const { builder, problem } = context;
  const coordinate = builder.coerce(at, 'index');
  const inside = builder.lt(coordinate, context.extent(sizeAlong(problem, axis)));
  return { coordinates: { [axisOf(problem, axis)]: coordinate }, inside };
}

/** Which axes a block's rows run along. If the keys that a row sees depend on it, they stay within one axis. */
export function arrangeRows(attention: Attention): Arrangement {
  const typical = (axis: number): number => extent.typical(attention.axes[axis].size);
  const allRows = axesWith(attention, 'row').sort((a, b) => typical(a) - typical(b));
  const run = allRows.slice(-1).filter((axis) => allRows.length === 1 || typical(axis) >= LONG_RUN);
  const scores = analyzeScores(attention, allRows.slice(0, allRows.length - run.length));
  const isCausal = run.some((axis) => scores.limits.some(({ gap }) => variesAlong(gap, axis)));
  const rowAxes = isCausal ? run : axesWith(attention, 'row');
  const batchAxes = [...axesWith(attention, 'kept'), ...allRows.filter((axis) => !rowAxes.includes(axis))];
  return { scores, isCausal, rowAxes, batchAxes };
}

export function cutRows(attention: Attention, arrangement: Arrangement, rows: number, keysPerStep: number): RowPlan {
  const rowBlocks = extent.ceilDivide(sizeOf(attention, arrangement.rowAxes), rows);
  const blocks = extent.multiply(sizeOf(attention, arrangement.batchAxes), rowBlocks);
  return { ...arrangement, rows, keysPerStep, rowBlocks, blocks };
}

export class RowBlock {
  readonly batch: Place;
  /** At least one. */
  readonly steps: Run;
  private readonly position: Value;

  /** If it `alternates`, the blocks of a batch's item come from its two ends in turns. */
  constructor(
    private readonly context: AttentionContext,
    private readonly plan: RowPlan,
    block: Value,
    alternates = false,
  ) {
    const { builder, problem } = context;
    const { rowBlocks, keysPerStep } = plan;
    const batches = new FlatAxes(problem, plan.batchAxes);
    const [batch, position] = context.unflatten(block, [batches.count, rowBlocks]);
    this.batch = { coordinates: batches.locate(context, batch).coordinates };
    // Under a causal mask the last rows take longest, so they start first.
    const distance = alternates ? builder.div(position, 2) : position;
    const fromEnd = builder.max(builder.sub(builder.sub(context.extent(rowBlocks), 1), distance), 0);
    this.position = alternates ? builder.select(builder.eq(builder.rem(position, 2), 0), fromEnd, distance) : fromEnd;

    const ends = [0, plan.rows - 1].map((row) => this.row(row));
    const [start, end] = this.keysOf(ends);
    const last = builder.div(builder.max(builder.sub(end, 1), 0), keysPerStep);
    this.steps = [builder.min(builder.div(start, keysPerStep), last), builder.add(last, 1)];
  }

  /** Past the end, it has the coordinates of some row that exists. */
  row(inBlock: Input): Required<Place> {
    const { context, plan } = this;
    const rows = new FlatAxes(context.problem, plan.rowAxes);
    return rows.locate(context, this.position, plan.rows, inBlock);
  }

  /** Holds the keys that any of `rows` sees, or any row between them. */
  keysOf(rows: readonly Place[]): Run {
    const { builder, problem } = this.context;
    let [start, end] = [this.context.extent(0), this.context.extent(sizeAlong(problem, 'key'))];
    for (const limit of this.plan.scores.limits) {
      const edges = rows.map((row) => this.edgeOf(limit, row));
      const outermost = edges.reduce((a, b) => (limit.step > 0 ? builder.min(a, b) : builder.max(a, b)));
      if (limit.step > 0) start = builder.max(start, outermost);
      else end = builder.min(end, outermost);
    }
    return [start, end];
  }

  /** The first key that a rising limit shows, or that a falling one hides. */
  private edgeOf({ gap, step, isActive }: Limit, { coordinates }: Place): Value {
    const { context } = this;
    const { builder } = context;
    const point = context.pointAt([this.batch, { coordinates }]);
    const keys = builder.convert(context.extent(sizeAlong(context.problem, 'key')), 's64');
    const own = step > 0 ? builder.mul(point.evaluate(gap), -1) : builder.add(point.evaluate(gap), 1);
    const edge = isActive ? builder.select(point.evaluate(isActive), own, step > 0 ? 0 : keys) : own;
    return builder.convert(builder.min(builder.max(edge, 0), keys), 'index');
  }
}

// One group's block of rows: where it lies, and which steps through the keys it needs.
import { type Input, type LocalBuffer, type LocalTile, SWIZZLE_ALIGNMENT, type Value } from '@tsdnn/kernel/lean';
import { type Attention, axisOf, type InnerAxis, sizeAlong } from '../../../../problem/attention.js';
import { FlatAxes } from '../../flat-axes.js';
import type { GroupContext, Place } from '../../group-context.js';
import { HALF_BYTES } from './operands.js';
import { bytesPerKey, type MatrixPlan, type Operand } from './plan.js';
import type { Limit } from './scores.js';

export type AttentionContext = GroupContext<Attention>;

/** The end is the first one after them. */
export type Run = readonly [start: Value, end: Value];

export function placeAlong(context: AttentionContext, axis: InnerAxis, at: Input): Required<Place> {
  const { builder, problem } = context;
  const coordinate = builder.coerce(at, 'index');
  const inside = builder.lt(coordinate, context.extent(sizeAlong(problem, axis)));
  return { coordinates: { [axisOf(problem, axis)]: coordinate }, inside };
}

/** Room for the keys or the values of some steps, or for queries, which lie as keys do. */
export class OperandStages {
  readonly bytes: number;
  private readonly buffer: LocalBuffer;

  constructor(
    private readonly context: AttentionContext,
    private readonly plan: MatrixPlan,
    readonly operand: Operand,
    stages: number,
    private readonly lines: number = plan.keysPerStep,
  ) {
    this.bytes = bytesPerKey(operand) * lines;
    this.buffer = context.builder.local('u16', (stages * this.bytes) / HALF_BYTES, SWIZZLE_ALIGNMENT);
  }

  tile(stage: Input): LocalTile {
    const { plan, operand } = this;
    return {
      buffer: this.buffer,
      start: this.context.builder.mul(stage, this.bytes / HALF_BYTES),
      element: plan.type,
      runsAlongSum: operand.inner === 'depth',
      lineBytes: operand.lineBytes,
      panelBytes: operand.lineBytes * this.lines,
      isSwizzled: true,
    };
  }
}

export class RowBlock {
  readonly batch: Place;
  /** At least one. */
  readonly steps: Run;
  private readonly position: Value;

  /** If it `alternates`, the blocks of a batch's item come from its two ends in turns. */
  constructor(
    private readonly context: AttentionContext,
    private readonly plan: MatrixPlan,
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

    const ends = [0, plan.units * plan.unit.rows - 1].map((row) => this.row(row));
    const [start, end] = this.keysOf(ends);
    const last = builder.div(builder.max(builder.sub(end, 1), 0), keysPerStep);
    this.steps = [builder.min(builder.div(start, keysPerStep), last), builder.add(last, 1)];
  }

  /** Past the end, it has the coordinates of some row that exists. */
  row(inBlock: Input): Required<Place> {
    const { context, plan } = this;
    const rows = new FlatAxes(context.problem, plan.rowAxes);
    return rows.locate(context, this.position, plan.units * plan.unit.rows, inBlock);
  }

  /** Holds the keys that any of `rows` sees, or any row between them. */
  keysOf(rows: readonly Place[]): Run {
    const { builder, problem } = this.context;
    let [start, end] = [this.context.extent(0), this.context.extent(sizeAlong(problem, 'key'))];
    for (const limit of this.plan.scores.limits) {
      const edges = rows.map((row) => this.edgeOf(limit, row));
      if (limit.step > 0)
        start = builder.max(
          start,
          edges.reduce((a, b) => builder.min(a, b)),
        );
      else
        end = builder.min(
          end,
          edges.reduce((a, b) => builder.max(a, b)),
        );
    }
    return [start, end];
  }

  /** The first key that a rising limit shows, or that a falling one hides. */
  private edgeOf({ gap, step }: Limit, { coordinates }: Place): Value {
    const { context } = this;
    const { builder } = context;
    const first = context.pointAt([this.batch, { coordinates }]).evaluate(gap);
    const edge = step > 0 ? builder.mul(first, -1) : builder.add(first, 1);
    const keys = builder.convert(context.extent(sizeAlong(context.problem, 'key')), 's64');
    return builder.convert(builder.min(builder.max(edge, 0), keys), 'index');
  }
}

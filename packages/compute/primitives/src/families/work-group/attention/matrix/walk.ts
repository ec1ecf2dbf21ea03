// The blocks of rows that one group of pipelined attention takes. A group that stays on the device for several hides
// the start of each behind the end of the last.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import type { Value } from '@tsdnn/kernel/lean';
import { nodesOf } from '../../../../problem/expression.js';
import * as extent from '../../../../problem/extent.js';
import { type AttentionContext, RowBlock } from '../row-block.js';
import type { MatrixPlan } from './plan.js';

/** The groups take `run` neighbouring blocks at a time, in turns. */
export interface Deal {
  readonly groups: number;
  readonly run: number;
}

type BlockUser = (use: (block: RowBlock) => void) => void;

/** The share of the device that may be idle in the last round of pairs. Staying gains no more. */
const MOST_IDLE_SHARE = 0.12;

/** Gives nothing where blocks are so unequal that the device must deal them out, one to a group. */
export function dealOf(
  { blocks, rowBlocks, scores: { limits } }: MatrixPlan,
  { computeUnits }: WorkGroupCapabilities,
): Deal | undefined {
  const count = extent.typical(blocks);
  if (limits.length === 0) return { groups: Math.max(1, Math.min(computeUnits, count)), run: 1 };
  // Under a mask of positions, all pairs of a long block and a short one take about the same time.
  const dependsOnData = nodesOf(limits.map(({ gap }) => gap)).some(({ kind }) => kind === 'load');
  const rounds = count / 2 / computeUnits;
  const isEven = 1 - rounds / Math.ceil(rounds) <= MOST_IDLE_SHARE;
  return isEven && extent.isMultiple(rowBlocks, 2) && !dependsOnData ? { groups: computeUnits, run: 2 } : undefined;
}

export class Walk {
  constructor(
    private readonly context: AttentionContext,
    private readonly plan: MatrixPlan,
    private readonly group: Value,
    private readonly deal: Deal | undefined,
  ) {}

  withFirst(use: (block: RowBlock) => void): void {
    this.withBlock(this.context.extent(0), use);
  }

  /** Steps have slots, which count on through all blocks and go twice round a ring of stages. */
  forEachBlock(body: (block: RowBlock, slotOf: (step: Value) => Value, withNext: BlockUser) => void): void {
    const { context, plan, deal } = this;
    const { builder } = context;
    const slots = 2 * plan.stages;
    const firstSlot = builder.variable(builder.constant('s32', 0));
    const rounds = deal ? extent.multiply(extent.ceilDivide(plan.blocks, deal.groups * deal.run), deal.run) : 1;
    builder.loop(0, context.extent(rounds), 1, (round) =>
      this.withBlock(round, (block) => {
        const [first, end] = block.steps;
        const earlier = builder.min(builder.max(builder.convert(builder.read(firstSlot), 'index'), 0), slots);
        const slotOf = (step: Value): Value =>
          builder.rem(builder.add(earlier, builder.max(builder.sub(step, first), 0)), slots);
        body(block, slotOf, (use) => deal && this.withBlock(builder.add(round, 1), use));
        builder.write(firstSlot, builder.convert(slotOf(end), 's32'));
      }),
    );
  }

  private withBlock(round: Value, use: (block: RowBlock) => void): void {
    const { context, plan } = this;
    const { builder } = context;
    const { groups, run } = this.deal ?? { groups: 0, run: 1 };
    const turn = builder.add(builder.mul(builder.div(round, run), groups), this.group);
    const number = builder.add(builder.mul(turn, run), builder.rem(round, run));
    builder.if(builder.lt(number, context.extent(plan.blocks)), () =>
      use(new RowBlock(context, plan, number, run > 1)),
    );
  }
}

// Attention on asynchronous units. One thread has the copy engine fill a ring of stages. The units take turns to start
// their products, and each does the softmax of one step while it multiplies the values of the step before.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import {
  BLOCK_THREADS,
  CopyBuilder,
  type Generated,
  type KernelBuilder,
  type LocalTile,
  type Value,
} from '@tsdnn/kernel/lean';
import type { Attention } from '../../../../problem/attention.js';
import type { LaunchDetails } from '../../../context.js';
import { BoxMover } from '../../boxes/box-mover.js';
import { Ring } from '../../boxes/ring.js';
import type { BoxView } from '../../boxes/view.js';
import { GroupContext } from '../../group-context.js';
import type { AttentionContext, RowBlock } from '../row-block.js';
import type { MatrixPlan, Operand } from './plan.js';
import { Products } from './products.js';
import { RunningSoftmax } from './softmax.js';
import { OperandStages } from './stages.js';
import { registersOf } from './steps.js';
import { dealOf, Walk } from './walk.js';

export function generatePipelined(
  attention: Attention,
  capabilities: WorkGroupCapabilities,
  plan: MatrixPlan,
  views: readonly BoxView[],
): Generated<LaunchDetails> {
  const { unit, units, rows, keysPerStep, blocks } = plan;
  const context = new GroupContext(
    attention,
    capabilities,
    `attention_ring_${rows}x${keysPerStep}`,
    (units + 1) * unit.threads,
  );
  const { builder, thread } = context;
  const copies = new CopyBuilder(builder);
  const feeds = plan.operands.map((operand, at) => new OperandFeed(context, plan, operand, views[at]));
  builder.barrier();
  const deal = dealOf(plan, capabilities);
  const [fetching, computing] = registersOf(unit, units);

  context.forEachGroup(deal?.groups ?? blocks, (group) => {
    const walk = new Walk(context, plan, group, deal);
    const role = builder.div(thread, unit.threads);
    builder.if(
      builder.eq(role, 0),
      () => {
        if (units > 1) copies.setRegisters(fetching);
        builder.if(builder.eq(thread, 0), () => fetch(builder, walk, feeds));
      },
      () => {
        if (units > 1) copies.setRegisters(computing);
        compute(context, plan, walk, feeds, builder.max(builder.sub(role, 1), 0));
      },
    );
  });
  return context.finish();
}

/** In the order of their use, in which the keys are one step ahead. */
function fetch(builder: KernelBuilder, walk: Walk, [keys, values]: readonly OperandFeed[]): void {
  walk.forEachBlock((block, slotOf) => {
    const [first, end] = block.steps;
    keys.fill(slotOf(first), block, first);
    builder.loop(first, end, 1, (step) => {
      const next = builder.add(step, 1);
      builder.if(builder.lt(next, end), () => keys.fill(slotOf(next), block, next));
      values.fill(slotOf(step), block, step);
    });
  });
}

function compute(
  context: AttentionContext,
  plan: MatrixPlan,
  walk: Walk,
  [keys, values]: readonly OperandFeed[],
  number: Value,
): void {
  const { builder } = context;
  const copies = new CopyBuilder(builder);
  const products = new Products(context, plan, number);
  const { matrices } = products;
  const takesTurns = plan.units > 1;
  // Each unit has a barrier, at which it meets the one before it.
  const threads = 2 * plan.unit.threads;
  const awaitTurn = (): void => copies.meet(builder.add(number, 1), threads);
  const passTurn = (): void => copies.signal(builder.add(builder.rem(builder.add(number, 1), plan.units), 1), threads);
  const inTurn = (start: () => void): void => {
    if (takesTurns) awaitTurn();
    start();
    if (takesTurns) passTurn();
  };

  if (takesTurns) builder.if(builder.eq(number, plan.units - 1), passTurn);
  walk.withFirst((block) => products.loadQueries(block));
  walk.forEachBlock((block, slotOf, withNext) => {
    const [first, end] = block.steps;
    const softmax = new RunningSoftmax(context, plan, products, block);
    const scores = products.sums(plan.keysPerStep);
    softmax.startLoads(scores, first);
    keys.await(slotOf(first));
    products.multiplyKeys(scores, keys.tile(slotOf(first)));
    matrices.await();
    keys.release(slotOf(first));
    products.setWeights(softmax.advance(scores, first).weights);

    builder.loop(first, builder.sub(end, 1), 1, (previous) => {
      const step = builder.add(previous, 1);
      softmax.startLoads(scores, step);
      keys.await(slotOf(step));
      inTurn(() => {
        products.multiplyKeys(scores, keys.tile(slotOf(step)));
        values.await(slotOf(previous));
        products.multiplyValues(softmax.sums, values.tile(slotOf(previous)));
      });
      matrices.await(1);
      keys.release(slotOf(step));
      const advanced = softmax.advance(scores, step);
      // This never waits. Its loop keeps the driver's compiler from moving the next wait ahead of the softmax.
      values.await(slotOf(previous));
      matrices.await();
      values.release(slotOf(previous));
      softmax.shrinkSums(advanced);
      products.setWeights(advanced.weights);
    });

    const last = slotOf(builder.sub(end, 1));
    values.await(last);
    products.multiplyValues(softmax.sums, values.tile(last));
    withNext((next) => products.loadQueries(next));
    matrices.await();
    values.release(last);
    softmax.store();
  });
  if (takesTurns) builder.if(builder.eq(number, 0), awaitTurn);
}

/** The stages of the keys or of the values, and the boxes that fill them. A slot is a turn of their ring. */
class OperandFeed {
  private readonly stages: OperandStages;
  private readonly ring: Ring;
  private readonly mover: BoxMover;

  constructor(
    private readonly context: AttentionContext,
    plan: MatrixPlan,
    operand: Operand,
    view: BoxView,
  ) {
    this.stages = new OperandStages(context, plan, operand, plan.stages);
    this.ring = new Ring(context.builder, plan.stages, (plan.units * plan.unit.threads) / BLOCK_THREADS);
    this.mover = new BoxMover(context, view);
  }

  fill(slot: Value, { batch }: RowBlock, step: Value): void {
    this.ring.awaitFree(slot);
    this.ring.announce(slot, this.stages.bytes);
    this.mover.load({ batch, inner: 0, lines: step }, this.tile(slot), this.ring.destinationOf(slot));
  }

  await(slot: Value): void {
    this.ring.awaitFull(slot);
  }

  tile(slot: Value): LocalTile {
    return this.stages.tile(this.ring.stageOf(slot));
  }

  release(slot: Value): void {
    const { builder, thread } = this.context;
    builder.if(builder.eq(builder.rem(thread, BLOCK_THREADS), 0), () => this.ring.release(slot));
  }
}

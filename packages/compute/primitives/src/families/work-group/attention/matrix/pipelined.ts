// Attention on asynchronous units. One thread has the copy engine fill a ring of stages. The units take turns to start
// their products, and each does the softmax of one step while it multiplies the values of the step before.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import {
  CopyBuilder,
  type Generated,
  type KernelBuilder,
  type LocalBuffer,
  type LocalTile,
  type Value,
} from '@tsdnn/kernel/lean';
import type { Attention } from '../../../../problem/attention.js';
import type { LaunchDetails } from '../../../context.js';
import { BoxMover } from '../../boxes/box-mover.js';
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
  const rings = plan.operands.map(
    (operand, at) => new Ring(context, plan, operand, views[at], (units * unit.threads) / capabilities.subgroupSize),
  );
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
        builder.if(builder.eq(thread, 0), () => fetch(builder, walk, rings));
      },
      () => {
        if (units > 1) copies.setRegisters(computing);
        compute(context, plan, walk, rings, builder.max(builder.sub(role, 1), 0));
      },
    );
  });
  return context.finish();
}

/** In the order of their use, in which the keys are one step ahead. */
function fetch(builder: KernelBuilder, walk: Walk, [keys, values]: readonly Ring[]): void {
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
  [keys, values]: readonly Ring[],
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

/** The stages of the keys or of the values, with a barrier that says when each is full, and one when it is free. */
class Ring {
  private readonly builder: KernelBuilder;
  private readonly copies: CopyBuilder;
  private readonly stages: OperandStages;
  private readonly barriers: LocalBuffer;
  private readonly mover: BoxMover;

  /** One thread in each of the `readers`, which are subgroups, frees a stage. */
  constructor(
    private readonly context: AttentionContext,
    private readonly plan: MatrixPlan,
    operand: Operand,
    view: BoxView,
    private readonly readers: number,
  ) {
    this.builder = context.builder;
    this.copies = new CopyBuilder(context.builder);
    this.stages = new OperandStages(context, plan, operand, plan.stages);
    this.barriers = this.copies.barriers([1, readers].flatMap((arrivals) => Array<number>(plan.stages).fill(arrivals)));
    this.mover = new BoxMover(context, view);
  }

  fill(slot: Value, { batch }: RowBlock, step: Value): void {
    const { builder, copies } = this;
    const [full, free] = this.barriersOf(slot);
    copies.awaitPhase(free, builder.sub(1, builder.div(slot, this.plan.stages)));
    copies.arrive(full, this.stages.bytes);
    this.mover.load({ batch, inner: 0, lines: step }, this.tile(slot), full);
  }

  await(slot: Value): void {
    this.copies.awaitPhase(this.barriersOf(slot)[0], this.builder.div(slot, this.plan.stages));
  }

  tile(slot: Value): LocalTile {
    return this.stages.tile(this.builder.rem(slot, this.plan.stages));
  }

  release(slot: Value): void {
    const { builder, plan } = this;
    const leads = builder.eq(builder.rem(this.context.thread, (plan.units * plan.unit.threads) / this.readers), 0);
    builder.if(leads, () => this.copies.arrive(this.barriersOf(slot)[1]));
  }

  private barriersOf(slot: Value): Value[] {
    const { builder } = this;
    return [0, this.plan.stages].map((first) =>
      builder.address(this.barriers, builder.add(builder.rem(slot, this.plan.stages), first)),
    );
  }
}

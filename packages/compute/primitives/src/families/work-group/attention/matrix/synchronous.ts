// Attention on synchronous units. All threads copy: the values arrive during the product with the keys, and the next
// keys during the product with the values.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import { CopyBuilder, type Generated, laneList, PIECE_BYTES, tileIndex, type Value } from '@tsdnn/kernel/lean';
import { type Attention, axisOf } from '../../../../problem/attention.js';
import type { LaunchDetails } from '../../../context.js';
import { GroupContext } from '../../group-context.js';
import { perPieceOf } from '../../unit-types.js';
import { type AttentionContext, placeAlong, RowBlock } from '../row-block.js';
import type { MatrixPlan } from './plan.js';
import { keyOfLine, Products } from './products.js';
import { RunningSoftmax } from './softmax.js';
import { OperandStages } from './stages.js';

export function generateSynchronous(
  attention: Attention,
  capabilities: WorkGroupCapabilities,
  plan: MatrixPlan,
): Generated<LaunchDetails> {
  const { unit, units, rows, keysPerStep } = plan;
  const context = new GroupContext(
    attention,
    capabilities,
    `attention_warps_${rows}x${keysPerStep}`,
    units * unit.threads,
  );
  const { builder } = context;
  const copies = new CopyBuilder(builder);
  const [keys, values] = plan.operands.map((operand) => new OperandStages(context, plan, operand, 1));
  // After it, what was copied is there, and nobody reads the other operand any more.
  const meet = (): void => {
    copies.awaitCopies();
    builder.barrier();
  };

  context.forEachGroup(plan.blocks, (group) => {
    const block = new RowBlock(context, plan, group);
    const [first, end] = block.steps;
    const products = new Products(context, plan, builder.div(context.thread, unit.threads));
    startCopy(context, plan, block, keys, first);
    products.loadQueries(block);
    const softmax = new RunningSoftmax(context, plan, products, block);
    builder.loop(first, end, 1, (step) => {
      const scores = products.sums(keysPerStep);
      softmax.startLoads(scores, step);
      meet();
      startCopy(context, plan, block, values, step);
      products.multiplyKeys(scores, keys.tile(0));
      meet();
      const next = builder.add(step, 1);
      builder.if(builder.lt(next, end), () => startCopy(context, plan, block, keys, next));
      const advanced = softmax.advance(scores, step);
      softmax.shrinkSums(advanced);
      products.setWeights(advanced.weights);
      products.multiplyValues(softmax.sums, values.tile(0));
    });
    softmax.store();
  });
  return context.finish();
}

/** Past the last key and past the end of each, it gives zeros. */
function startCopy(
  context: AttentionContext,
  plan: MatrixPlan,
  block: RowBlock,
  stages: OperandStages,
  step: Value,
): void {
  const { builder, problem, threads } = context;
  const { access, inner, lineBytes, panels } = stages.operand;
  const copies = new CopyBuilder(builder);
  const tile = stages.tile(0);
  const lanes = perPieceOf(plan.type);
  const pieces = lineBytes / PIECE_BYTES;
  for (const turn of laneList(Math.ceil((pieces * plan.keysPerStep) / threads))) {
    const [line, piece] = context.cell(turn, pieces);
    const inStep = inner === 'column' ? keyOfLine(builder, plan, line) : line;
    const key = placeAlong(context, 'key', builder.add(builder.mul(step, plan.keysPerStep), inStep));
    builder.if(builder.lt(line, plan.keysPerStep), () => {
      for (const panel of laneList(panels)) {
        const position = builder.mul(builder.add(piece, panel * pieces), lanes);
        const places = [block.batch, key, placeAlong(context, inner, position)];
        const point = context.pointAt(places, { axis: axisOf(problem, inner), lanes });
        const { index, mask } = point.locate(access);
        const target = builder.address(tile.buffer, tileIndex(builder, tile, line, position));
        copies.copy(target, builder.address(context.buffer(access), index), PIECE_BYTES, mask);
      }
    });
  }
  copies.commitCopies();
}

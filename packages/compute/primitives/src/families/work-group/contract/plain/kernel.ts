// Contractions without a matrix unit: a group multiplies tiles out of local memory, while the next are on their way.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import type { Generated } from '@tsdnn/kernel';
import { type ContractProblem, sumTypeOf } from '../../../../problem/problem.js';
import type { LaunchDetails } from '../../../context.js';
import { GroupContext } from '../../group-context.js';
import { storeSums } from '../epilogue.js';
import { factorsOf } from '../factors.js';
import { forEachTile, stepsOf } from '../grid.js';
import { Stage, stagedWords } from './stage.js';
import { ThreadSums } from './sums.js';
import { localWords, type Tiling, threadsOf } from './tiling.js';

export function generateContract(
  problem: ContractProblem,
  capabilities: WorkGroupCapabilities,
  tiling: Tiling,
): Generated<LaunchDetails> {
  const { height, width, depth } = tiling;
  const context = new GroupContext(problem, capabilities, `contract_${height}x${width}x${depth}`, threadsOf(tiling));
  const { builder } = context;
  const factors = factorsOf(problem);
  const steps = stepsOf(context, depth);
  const local = builder.local(sumTypeOf(problem), localWords(tiling, factors));

  forEachTile(context, factors, [height, width], (position) => {
    const { batch, blocks, lengths } = position;
    const stages = factors.map((factor, at) => {
      const tile = { batch, block: blocks[at], length: lengths[at], depth };
      return new Stage(context, factor, tile, local, at === 0 ? 0 : stagedWords(factors[0], height, depth));
    });
    const sums = new ThreadSums(context, problem, tiling);

    // Each round fetches one step and multiplies the one before. The branch around the products also keeps compilers
    // from moving the loads down among them, where it would be too late to hide their latency.
    builder.loop(0, builder.add(steps, 1), 1, (step) => {
      const hasStep = builder.lt(step, steps);
      builder.if(hasStep, () => {
        // The clamp tells range analysis what the branch has seen to.
        for (const stage of stages) stage.fetch(builder.min(step, builder.max(builder.sub(steps, 1), 0)));
      });
      builder.if(builder.lt(0, step), () => sums.multiply(stages[0], stages[1]));
      builder.barrier();
      builder.if(hasStep, () => {
        for (const stage of stages) stage.put();
      });
      builder.barrier();
    });
    storeSums(context, factors, position, sums.finish(local));
  });
  return context.finish();
}

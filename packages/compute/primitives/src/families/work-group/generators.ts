// Chooses the kernel of the work-group schedule that a problem gets.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import type { Generated } from '@tsdnn/kernel';
import type { Attention } from '../../problem/attention.js';
import type { LaunchDetails } from '../context.js';
import type { Generators } from '../generators.js';
import { generatePipelined } from './attention/matrix/pipelined.js';
import { type MatrixPlan, planMatrices } from './attention/matrix/plan.js';
import { generateSynchronous } from './attention/matrix/synchronous.js';
import { generatePlain } from './attention/plain/kernel.js';
import { workloadOf } from './contract/cost.js';
import { plansFor } from './contract/plans.js';
import { generateBlocks, planBlocks } from './map/blocks.js';
import { generateMap } from './map/kernel.js';
import { generateTranspose, planTranspose } from './map/transpose.js';
import { generateReduce } from './reduce/kernel.js';
import { planReduce } from './reduce/plan.js';

export function workGroupGenerators(capabilities: WorkGroupCapabilities): Generators {
  return {
    generateAttention: (attention) => generateAttention(attention, capabilities),
    generate(problem) {
      if (problem.family === 'contract') {
        const plans = plansFor(workloadOf(problem), capabilities);
        return (plans[problem.choice?.rank ?? 0] ?? plans[0]).generate();
      }
      if (problem.family === 'reduce') return generateReduce(problem, capabilities, planReduce(problem, capabilities));
      const transpose = planTranspose(problem, capabilities);
      if (!transpose) return generateMap(problem, capabilities);
      const block = planBlocks(problem, transpose, capabilities);
      if (block) return generateBlocks(problem, capabilities, transpose, block);
      return generateTranspose(problem, capabilities, transpose);
    },
  };
}

function generateAttention(attention: Attention, capabilities: WorkGroupCapabilities): Generated<LaunchDetails> {
  if (!attention.factorType) return generatePlain(attention, capabilities);
  const plan = planMatrices(attention, capabilities) as MatrixPlan;
  if (plan.views) return generatePipelined(attention, capabilities, plan, plan.views);
  return generateSynchronous(attention, capabilities, plan);
}

// The schedule for GPUs: groups of threads that read memory side by side, and share it through local memory.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import type { Schedule } from '../schedule.js';
import { generateAttention, splitAttention } from './attention/choice.js';
import { workloadOf } from './contract/cost.js';
import { choicesFor } from './contract/cuts.js';
import { plansFor } from './contract/plans.js';
import { splitContract } from './contract/split.js';
import { LINE_WORDS } from './device.js';
import { generateBlocks, planBlocks } from './map/blocks.js';
import { generateMap } from './map/kernel.js';
import { generateTranspose, planTranspose } from './map/transpose.js';
import { generateReduce } from './reduce/kernel.js';
import { planReduce } from './reduce/plan.js';
import { splitReduce } from './reduce/split.js';

export function workGroupSchedule(capabilities: WorkGroupCapabilities): Schedule {
  return {
    panelWidth: LINE_WORDS,
    split(problem, temporary) {
      if (problem.family === 'contract') return splitContract(problem, capabilities, temporary);
      return problem.family === 'reduce' ? splitReduce(problem, capabilities, temporary) : undefined;
    },
    splitAttention: (attention, temporary) => splitAttention(attention, capabilities, temporary),
    generateAttention: (attention) => generateAttention(attention, capabilities),
    choicesFor: (problem) => choicesFor(problem, capabilities),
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

// The schedule for GPUs: groups of threads that read memory side by side, and share it through local memory.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import type { Schedule } from '../schedule.js';
import { splitAttention } from './attention/choice.js';
import { choicesFor } from './contract/cuts.js';
import { splitContract } from './contract/split.js';
import { LINE_WORDS } from './device.js';
import { splitReduce } from './reduce/split.js';

export function workGroupSchedule(capabilities: WorkGroupCapabilities): Schedule {
  return {
    panelWidth: LINE_WORDS,
    split(problem, temporary) {
      if (problem.family === 'contract') return splitContract(problem, capabilities, temporary);
      return problem.family === 'reduce' ? splitReduce(problem, capabilities, temporary) : undefined;
    },
    splitAttention: (attention, temporary) => splitAttention(attention, capabilities, temporary),
    choicesFor: (problem) => choicesFor(problem, capabilities),
  };
}

// The steps of all cooperative operations, and of the barriers among them.
import { BLOCK_THREADS } from '../../ir/fragments.js';
import type { Value } from '../../ir/kernel-function.js';
import type { Step } from '../group.js';
import { Barriers } from './barrier-steps.js';
import type { Cooperation } from './cooperation.js';
import { copyStep } from './copy-steps.js';
import { MatrixSteps } from './matrix-steps.js';

export function cooperativeSteps(shared: Cooperation): (instruction: Value) => Step {
  const barriers = new Barriers(shared);
  const matrices = new MatrixSteps(shared);
  return (instruction) =>
    barriers.step(instruction) ??
    matrices.step(instruction) ??
    copyStep(shared, barriers, instruction) ??
    threadStep(shared, instruction);
}

/** What is left are hints, which change no result, and what tells threads apart. */
function threadStep(shared: Cooperation, instruction: Value): Step {
  const { operation, operands, immediate } = instruction;
  const result = shared.group.numbers(instruction);
  return (threads) => {
    if (operation === 'subgroup' || operation === 'isLeader') shared.leaders(instruction, threads);
    for (const thread of threads) {
      if (operation === 'address') result[thread] = shared.group.numbers(operands[0])[thread] + immediate;
      else if (operation === 'subgroup') result[thread] = Math.floor(thread / BLOCK_THREADS);
      else if (operation === 'isLeader') result[thread] = Number(thread % BLOCK_THREADS === 0);
    }
  };
}

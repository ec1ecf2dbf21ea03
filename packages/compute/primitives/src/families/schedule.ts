// The contract between programs and the two ways of running the families. `Generators` is its other half.
import type { Capabilities } from '@tsdnn/core';
import type { Attention } from '../problem/attention.js';
import type { Choice, ContractProblem, Problem } from '../problem/problem.js';
import type { TemporaryFactory } from './split.js';
import { vectorSchedule } from './vector/schedule.js';
import { workGroupSchedule } from './work-group/schedule.js';

/** Its methods take simplified problems that have at least one output. A reduced axis may be empty. */
export interface Schedule {
  /** The columns in a panel of packed weights. */
  readonly panelWidth: number;
  /** Problems that do the same in turn, where one kernel cannot or would leave the device idle. They may split again. */
  split(problem: Problem, temporary: TemporaryFactory): Problem[] | undefined;
  /** The few ways that are worth timing, from the one that it takes by itself. Absent where there is only that. */
  choicesFor?(problem: ContractProblem): Choice[];
  /** A kernel with a running softmax, and any that it needs around it, if that is better than separate ones. */
  splitAttention?(attention: Attention, temporary: TemporaryFactory): (Problem | Attention)[] | undefined;
}

export function scheduleFor(capabilities: Capabilities): Schedule {
  return capabilities.schedule === 'vector' ? vectorSchedule(capabilities) : workGroupSchedule(capabilities);
}

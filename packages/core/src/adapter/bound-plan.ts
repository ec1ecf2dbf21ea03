// A run whose arguments are checked, as a command that can be submitted again and again.
import type { BoundPlan, PlanArguments } from '../contracts/plan.js';
import type { Command } from './backend.js';
import type { Counted, Owner } from './counted.js';
import type { CheckedPlan } from './plan.js';
import type { CheckedBinding } from './storage.js';

export class EngineBoundPlan implements BoundPlan {
  readonly command: Command;
  readonly bindings: readonly CheckedBinding[];
  readonly #revision: number;

  constructor(
    readonly owner: Owner,
    readonly held: Counted,
    readonly checked: CheckedPlan,
    planArguments: PlanArguments,
  ) {
    this.#revision = owner.revision;
    const { buffers, sizes } = checked.checkArguments(planArguments);
    this.bindings = buffers;
    this.command = { kind: 'run', plan: held.value, buffers, sizes };
  }

  get isCurrent(): boolean {
    return this.#revision === this.owner.revision;
  }
}

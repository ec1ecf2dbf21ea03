// Bounds that hold or fail for a whole line of a contraction's tiles, as at the ends of a pipeline's blocks. Where every
// store has such a bound, the line can be skipped, and the loops over its terms need no checks.
import type { Access } from '../../problem/access.js';
import type { Bound } from '../../problem/linear.js';
import { axesWith, type ContractProblem, rewriteProblem } from '../../problem/problem.js';
import { Rewriter } from '../../problem/rewriter.js';

class GuardRemover extends Rewriter {
  constructor(private readonly guards: readonly Bound[]) {
    super((same) => same);
  }

  override access(access: Access): Access {
    return super.access({ ...access, bounds: access.bounds.filter((bound) => !this.guards.includes(bound)) });
  }
}

/** Those bounds, and the problem as it is where they hold. */
export function withoutLineGuards(problem: ContractProblem): [guards: Bound[], inside: ContractProblem] {
  const [column] = axesWith(problem, 'column');
  const [first, ...others] = problem.stores.map(({ target }) => target.bounds);
  const guards = first.filter(
    (bound) =>
      bound.position.coefficients.slice(column - 1).every((step) => step === 0) &&
      others.every((bounds) => bounds.includes(bound)),
  );
  return [guards, guards.length === 0 ? problem : rewriteProblem(problem, problem.axes, new GuardRemover(guards))];
}

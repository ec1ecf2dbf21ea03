// The vector schedule: each group is a task for one CPU thread.
import type { VectorCapabilities } from '@tsdnn/core';
import { resultOf, sumOf } from '../../problem/expression.js';
import { axesWith, type ContractProblem, type Problem, rewriteStores, usesDoubles } from '../../problem/problem.js';
import { Rewriter } from '../../problem/rewriter.js';
import { canVectorize } from '../analysis.js';
import { termOf } from '../products.js';
import type { Schedule } from '../schedule.js';
import { splitEpilogue, type TemporaryFactory } from '../split.js';
import { lanesOf } from './grid.js';
import { splitLongContraction, splitReduce } from './split-sums.js';

export function vectorSchedule(capabilities: VectorCapabilities): Schedule {
  return {
    panelWidth: lanesOf(capabilities),
    split(problem, temporary): Problem[] | undefined {
      if (problem.family === 'reduce')
        return problem.balancesRows ? undefined : splitReduce(problem, capabilities, temporary);
      if (problem.family === 'map') return undefined;
      return splitContraction(problem, temporary) ?? splitLongContraction(problem, capabilities, temporary);
    },
  };
}

function splitContraction(problem: ContractProblem, temporary: TemporaryFactory): Problem[] | undefined {
  const [column] = axesWith(problem, 'column');
  if (problem.axes[column].size === 1 || usesDoubles(problem)) return [asReduction(problem)];
  const isStorable = problem.stores.every(({ target }) => target.address.coefficients[column] === 1);
  if (isStorable && canVectorize(problem, column)) return undefined;
  // Then it is the right factor whose columns lie too far apart for the lanes of a gather.
  return isStorable && problem.stores[0].value.kind === 'result'
    ? [asReduction(problem)]
    : splitEpilogue(problem, temporary);
}

/** With a single column, lanes are better spent on another axis, and f64 has none. Any panels must hold all columns in the first. */
function asReduction(problem: ContractProblem): Problem {
  const { axes, left, stores } = problem;
  const sum = sumOf(termOf(problem), left.bounds);
  return {
    family: 'reduce',
    axes: axes.map(({ size, role }) => ({ size, role: role === 'reduced' ? role : 'kept' })),
    stores: rewriteStores(stores, new Rewriter((same) => same, [[resultOf(sum.type), sum]])),
  };
}

// The vector schedule: each group is a task for one CPU thread.
import type { VectorCapabilities } from '@tsdnn/core';
import { resultOf, sumOf } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import {
  axesWith,
  type ContractProblem,
  type Problem,
  rewriteStores,
  sizeOf,
  usesDoubles,
} from '../../problem/problem.js';
import { Rewriter } from '../../problem/rewriter.js';
import { canVectorize } from '../analysis.js';
import { termOf } from '../products.js';
import type { Schedule } from '../schedule.js';
import { splitEpilogue, type TemporaryFactory } from '../split.js';
import { lanesOf } from './grid.js';
import { splitLongContraction, splitReduce } from './split-sums.js';

/** With fewer terms, adding up the lanes costs more than turning the columns. */
const SHORTEST_RUN = 64;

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
  if (problem.axes[column].size === 1 || usesDoubles(problem) || isDotsOfRuns(problem)) return [asReduction(problem)];
  const isStorable = problem.stores.every(({ target }) => target.address.coefficients[column] === 1);
  if (isStorable && canVectorize(problem, column)) return undefined;
  // Then it is the right factor whose columns lie too far apart for the lanes of a gather.
  return isStorable && problem.stores[0].value.kind === 'result'
    ? [asReduction(problem)]
    : splitEpilogue(problem, temporary);
}

/** Whether one row meets columns that each run along the sum. A copy that turned them would be read only once. */
function isDotsOfRuns(problem: ContractProblem): boolean {
  const { axes, left, right, panels, arithmetic, rightValue } = problem;
  const isPlain = !panels && !arithmetic && !rightValue;
  const runsAlongSum = [left, right].every(({ address }) => address.coefficients.at(-1) === 1);
  const isLong = extent.typical(axes[axes.length - 1].size) >= SHORTEST_RUN;
  return isPlain && runsAlongSum && isLong && sizeOf(problem, axesWith(problem, 'row')) === 1;
}

/** For lanes along another axis than the columns, or for none. Any panels must hold all columns in the first. */
function asReduction(problem: ContractProblem): Problem {
  const { axes, left, stores } = problem;
  const sum = sumOf(termOf(problem), left.bounds);
  return {
    family: 'reduce',
    axes: axes.map(({ size, role }) => ({ size, role: role === 'reduced' ? role : 'kept' })),
    stores: rewriteStores(stores, new Rewriter((same) => same, [[resultOf(sum.type), sum]])),
  };
}

// Contractions that are better run as something else: as a reduction, or in parts along the sum.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import { resultOf, sumOf } from '../../../problem/expression.js';
import * as extent from '../../../problem/extent.js';
import { alwaysHolds, identityIndices, linear } from '../../../problem/linear.js';
import {
  type Axis,
  axesWith,
  type ContractProblem,
  type Problem,
  type ReduceProblem,
  rewriteFactors,
  rewriteStores,
  spaceOf,
} from '../../../problem/problem.js';
import { Rewriter } from '../../../problem/rewriter.js';
import { termOf } from '../../products.js';
import { splitReduction, type TemporaryFactory } from '../../split.js';
import { cutsOf } from './cuts.js';
import { repack } from './repack.js';

export function splitContract(
  problem: ContractProblem,
  capabilities: WorkGroupCapabilities,
  temporary: TemporaryFactory,
): Problem[] | undefined {
  const cuts = cutsOf(problem, capabilities);
  if (cuts.length === 0) return [asReduction(problem)];
  const repacked = repack(problem, capabilities, cuts[0].cycles[0], temporary);
  if (repacked) return repacked;
  const { choice } = problem;
  const { axis, chunk } = cuts[choice?.cut ?? 0] ?? cuts[0];
  const inParts = choice ? { ...problem, choice: { ...choice, cut: 0 } } : problem;
  return chunk === undefined ? undefined : splitReduction(inParts, axis, chunk, temporary);
}

/** The same sums on the reduce family, whose threads read straight from memory: a matrix-vector product. */
function asReduction(problem: ContractProblem): ReduceProblem {
  const { panels } = problem;
  const [column] = axesWith(problem, 'column');
  const { size } = problem.axes[column];
  // The columns become two axes: those of a panel, and the panels. Weights that are not packed are one panel.
  const width = panels && !extent.surelyAtMost(size, panels.width) ? panels.width : undefined;
  const panel = problem.axes.length;
  const axes = problem.axes
    .map(({ size, role }): Axis => ({ size, role: role === 'reduced' ? role : 'kept' }))
    .with(column, { size: width ?? size, role: 'kept' })
    .concat({ size: width ? extent.ceilDivide(size, width) : 1, role: 'kept' });
  const rank = axes.length;
  const whole = { position: linear(rank, { [column]: 1, [panel]: width ?? 0 }), limit: size };
  const coordinates = identityIndices(rank).slice(0, panel).with(column, whole.position);

  const domain = alwaysHolds(whole, spaceOf({ axes })) ? [] : [whole];
  // The last panel is whole, so the factors need no bound for its end. Their scales and zero points do.
  const rewriter = Rewriter.into(rank, coordinates);
  const rightValue = problem.rightValue && Rewriter.into(rank, coordinates, [], domain).expression(problem.rightValue);
  const factors = rewriteFactors(problem, rewriter);
  const { right } = factors;
  const coefficients = right.address.coefficients.with(panel, panels?.stride ?? 0);
  const weights = { ...right, address: { ...right.address, coefficients } };
  const sum = sumOf(termOf({ ...problem, ...factors, rightValue }, weights));
  const stores = rewriteStores(problem.stores, Rewriter.into(rank, coordinates, [[resultOf(sum.type), sum]], domain));
  return { family: 'reduce', axes, stores };
}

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
  usesDoubles,
} from '../../../problem/problem.js';
import { Rewriter } from '../../../problem/rewriter.js';
import { termOf } from '../../products.js';
import { splitReduction, type TemporaryFactory } from '../../split.js';
import { longestReducedAxis, typicalSize } from '../contiguity.js';
import { LINE_WORDS, WIDEST_LANES } from '../device.js';
import { combiningCycles, workloadOf } from './cost.js';
import { plansFor } from './plans.js';

const PART_COUNTS = [2, 3, 4, 6, 8, 12, 16, 32, 64, 128, 256];

export function splitContract(
  problem: ContractProblem,
  capabilities: WorkGroupCapabilities,
  temporary: TemporaryFactory,
): Problem[] | undefined {
  // Tiles are made of vectors, which f64 does not form.
  if (usesDoubles(problem)) return [asReduction(problem)];
  const workload = workloadOf(problem);
  // A side that does not fill a vector leaves nothing for local memory to share.
  const isThin = Math.min(workload.height, workload.width) < WIDEST_LANES;
  const [whole] = isThin ? [] : plansFor(workload, capabilities);
  if (!whole) return [asReduction(problem)];

  // A sum over a batch and its pixels has no long axis. Its outermost can be cut anywhere, and then the next.
  const reduced = axesWith(problem, 'reduced');
  const cutsOutermost = !problem.panels && reduced.length > 1;
  const [axis, unit] = cutsOutermost ? [reduced[0], 1] : [longestReducedAxis(problem), LINE_WORDS];
  const size = typicalSize(problem, [axis]);
  let best = { chunk: size, cycles: whole.cycles };
  for (const chunk of new Set(PART_COUNTS.map((count) => Math.ceil(size / count / unit) * unit))) {
    const parts = Math.ceil(size / chunk);
    const combining = combiningCycles(workload, parts, capabilities);
    if (chunk >= size || combining >= best.cycles) continue;
    const inParts = { ...workload, batches: workload.batches * parts, terms: (workload.terms / size) * chunk };
    const cycles = plansFor(inParts, capabilities)[0].cycles + combining;
    if (cycles < best.cycles) best = { chunk, cycles };
  }
  return best.chunk < size ? splitReduction(problem, axis, best.chunk, temporary) : undefined;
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

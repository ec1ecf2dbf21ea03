// Chooses the axis whose points are the lanes of a map's or a reduction's vectors.
import type { VectorCapabilities } from '@tsdnn/core';
import { OPTIONAL_FEATURES, SHORT_STRIDE } from '@tsdnn/kernel/lean';
import * as extent from '../../problem/extent.js';
import { axesWith, expressionsOf, isPerPoint, type Problem, sourcesOf } from '../../problem/problem.js';
import { canVectorize, costOf, typicalSize } from '../analysis.js';
import { stagesOf } from '../reductions.js';
import type { Vectorization } from '../tile.js';
import { lanesOf } from './grid.js';
import { isTransposable } from './transpose.js';

/** Costs in vector instructions: for each lane of a gather, for a vector of a transposed square, and across lanes. */
const GATHERED_LANE_COST = 2;
const TRANSPOSED_COST = 8;
const ACROSS_LANES_COST = 16;

/** The kept axis along which a map is best tiled to transpose its scattered sources, if any. */
export function transposingAxis(problem: Problem, { axis, lanes }: Vectorization): number | undefined {
  if (problem.family !== 'map' || problem.recourse || lanes === 1) return undefined;
  const sources = sourcesOf(problem);
  return axesWith(problem, 'kept').find(
    (across) =>
      extent.typical(problem.axes[across].size) >= lanes / 4 &&
      sources.some((source) => isTransposable(source, axis, across)),
  );
}

/** One lane, along the innermost kept axis, where no axis pays. */
export function chooseVectorization(problem: Problem, capabilities: VectorCapabilities): Vectorization {
  const lanes = lanesOf(capabilities);
  const innermost = axesWith(problem, 'kept').at(-1) as number;
  if (expressionsOf(problem).some((node) => node.kind === 'apply' && node.name === 'swapLanes'))
    return { axis: innermost, lanes };
  const longestCheapStep = capabilities.features.includes(OPTIONAL_FEATURES.permutes) ? SHORT_STRIDE : 1;
  const pointCost = costOf(problem.stores.map((store) => store.value)) + problem.stores.length;
  const reducedPoints = Math.max(1, typicalSize(problem, axesWith(problem, 'reduced')));
  let best: Vectorization = { axis: innermost, lanes: 1 };
  let leastCost = pointCost;
  for (const [axis, { size, role }] of problem.axes.entries()) {
    const isStorable = problem.stores.every(
      (store) => store.target.address.coefficients[axis] === 1 || (role === 'reduced' && !isPerPoint(problem, store)),
    );
    if (!isStorable || !canVectorize(problem, axis)) continue;
    const across = transposingAxis(problem, { axis, lanes });
    let vectorCost = pointCost;
    for (const source of sourcesOf(problem)) {
      const step = source.address.coefficients[axis];
      if (step === 0 || step === 1) continue;
      const transposes = across !== undefined && isTransposable(source, axis, across);
      const isShort = typeof step === 'number' && step > 0 && step <= longestCheapStep;
      vectorCost += transposes ? TRANSPOSED_COST : isShort ? step : GATHERED_LANE_COST * lanes;
    }
    const length = Math.max(1, extent.typical(size));
    const closingCost = role === 'reduced' ? (ACROSS_LANES_COST * stagesOf(problem).length) / reducedPoints : 0;
    const cost = (vectorCost * Math.ceil(length / lanes)) / length + closingCost;
    if (cost < leastCost) [best, leastCost] = [{ axis, lanes }, cost];
  }
  return best;
}

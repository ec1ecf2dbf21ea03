// Which way an access runs through memory. Neighbouring threads, and the lanes of a vector, should go that way.
import type { Access } from '../../problem/access.js';
import { linearsOf, nodesOf } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import { axesWith, type Problem, sizeOf } from '../../problem/problem.js';
import { canVectorize } from '../analysis.js';
import { isAligned, SCALAR, type Vectorization } from '../tile.js';
import { WIDEST_LANES } from './device.js';

export function typicalSize(problem: Problem, axes: readonly number[]): number {
  return extent.typical(sizeOf(problem, axes));
}

/** The typical distance between neighbours along `axis`. It is infinite where the access does not move. */
export function stepAlong({ address }: Access, axis: number): number {
  return Math.abs(extent.typical(address.coefficients[axis])) || Infinity;
}

/** `axes`, with the one along which `access` takes the shortest steps moved to the end. */
export function fastestLast(access: Access, axes: readonly number[]): number[] {
  if (axes.length === 0) return [];
  const fastest = axes.reduce((best, axis) => (stepAlong(access, axis) <= stepAlong(access, best) ? axis : best));
  return [...axes.filter((axis) => axis !== fastest), fastest];
}

/** The typical number of points between which `access` moves, by its address or by the indices that it looks up. */
export function reachOf(problem: Problem, { address, lookups }: Access): number {
  const linears = [address, ...nodesOf(lookups.map((lookup) => lookup.index)).flatMap(linearsOf)];
  const moving = [...problem.axes.keys()].filter((axis) =>
    linears.some(({ coefficients }) => coefficients[axis] !== 0),
  );
  return typicalSize(problem, moving);
}

/** The widest vectors that fill `axis` exactly, and that `access` reads or writes in one instruction. */
export function vectorAlong(problem: Problem, axis: number, access: Access): Vectorization {
  if (access.address.coefficients[axis] !== 1 || !canVectorize(problem, axis)) return SCALAR;
  for (let lanes = WIDEST_LANES; lanes > 1; lanes /= 2) {
    if (extent.isMultiple(problem.axes[axis].size, lanes) && isAligned(access, { axis, lanes })) return { axis, lanes };
  }
  return SCALAR;
}

/** The reduced axis that can be cut into the most parts. */
export function longestReducedAxis(problem: Problem): number {
  return axesWith(problem, 'reduced').reduce((best, axis) =>
    typicalSize(problem, [axis]) > typicalSize(problem, [best]) ? axis : best,
  );
}

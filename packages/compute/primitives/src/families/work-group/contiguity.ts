// Which way an access runs through memory. Neighbouring threads, and the lanes of a vector, should go that way.
import { bitsOf, type WorkGroupCapabilities } from '@tsdnn/core';
import { OPTIONAL_FEATURES } from '@tsdnn/kernel/lean';
import type { Access } from '../../problem/access.js';
import { type Expression, linearsOf, nodesOf } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import { axesWith, type Problem, sourcesOf } from '../../problem/problem.js';
import { canVectorize, typicalSize } from '../analysis.js';
import { isAligned } from '../lanes.js';
import { SCALAR, type Vectorization } from '../tile.js';
import { floorPowerOfTwo, WIDEST_LANES } from './device.js';

/** Sixteen bytes of int8. */
const MOST_WIDE_LANES = 16;

export type Load = Extract<Expression, { kind: 'load' }>;

export function lastOf(axes: readonly number[]): number {
  return axes[axes.length - 1];
}

/** Whether an address, a bound or a position anywhere in `expression` changes along one of `axes`. */
export function movesAlong(expression: Expression, ...axes: number[]): boolean {
  const linears = nodesOf([expression]).flatMap(linearsOf);
  return linears.some(({ coefficients }) => axes.some((axis) => coefficients[axis] !== 0));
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
export function vectorAlong(problem: Problem, axis: number, access: Access, widest = WIDEST_LANES): Vectorization {
  if (access.address.coefficients[axis] !== 1 || !canVectorize(problem, axis)) return SCALAR;
  for (let lanes = widest; lanes > 1; lanes /= 2) {
    if (extent.isMultiple(problem.axes[axis].size, lanes) && isAligned(access, { axis, lanes })) return { axis, lanes };
  }
  return SCALAR;
}

/**
 * As `vectorAlong`, but with more lanes where the tensors that are as large as that of `guide` have narrow elements.
 * `most` is the number of lanes that still leaves the device enough threads.
 */
export function wideVectorAlong(
  problem: Problem,
  axis: number,
  guide: Access,
  { features }: WorkGroupCapabilities,
  most: number,
): Vectorization {
  const usual = vectorAlong(problem, axis, guide);
  if (usual.lanes < WIDEST_LANES || !features.includes(OPTIONAL_FEATURES.wideVectors)) return usual;
  const whole = [...sourcesOf(problem), ...problem.stores.map((store) => store.target)].filter(
    (access) => access.address.coefficients[axis] === 1 && isAligned(access, usual),
  );
  const large = whole.filter((access) => reachOf(problem, access) >= reachOf(problem, guide));
  const bits = Math.max(...large.map(({ dtype }) => bitsOf(dtype)));
  const widest = floorPowerOfTwo(Math.min(most, MOST_WIDE_LANES, (WIDEST_LANES * bitsOf('f32')) / bits));
  const lanes = Math.min(...whole.map((access) => vectorAlong(problem, axis, access, widest).lanes));
  return lanes > usual.lanes ? { axis, lanes } : usual;
}

/** The reduced axis that can be cut into the most parts. */
export function longestReducedAxis(problem: Problem): number {
  return axesWith(problem, 'reduced').reduce((best, axis) =>
    typicalSize(problem, [axis]) > typicalSize(problem, [best]) ? axis : best,
  );
}

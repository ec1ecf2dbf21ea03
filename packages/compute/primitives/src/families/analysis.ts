// Questions about a problem that every schedule asks.
import { bitsOf } from '@tsdnn/core';
import { FUNCTIONS } from '../math/functions.js';
import type { Access, Lookup } from '../problem/access.js';
import { childrenOf, type Expression, linearsOf, nodesOf } from '../problem/expression.js';
import * as extent from '../problem/extent.js';
import { type Bound, extremes, type Linear } from '../problem/linear.js';
import type { Work } from '../problem/pipeline.js';
import {
  axesWith,
  expressionsOf,
  type Problem,
  pointsAlong,
  sizeOf,
  sourcesOf,
  spaceOf,
  usesDoubles,
} from '../problem/problem.js';

/** Lane offsets, and positions that are compared lane by lane, are `s32`. These leave room for any vector's width. */
const LARGEST_LANE_STEP = 2 ** 24;
const LARGEST_LANE_POSITION = 2 ** 30;

/** What a present-day core does in a microsecond, for rough estimates. */
const OPERATIONS_PER_MICROSECOND = 60_000;
const BYTES_PER_MICROSECOND = 20_000;

/** A scalar instruction does the work of one lane in about this many. */
const TYPICAL_LANES = 16;

/**
 * Whether points along `axis` can be the lanes of a vector: 64-bit integers and checked lookups must not vary along it,
 * and f64 forms no vectors at all.
 */
export function canVectorize(problem: Problem, axis: number): boolean {
  const targets = problem.stores.map((store) => store.target);
  if (usesDoubles(problem) || targets.some((target) => target.dtype === 's64')) return false;
  const nodes = expressionsOf(problem);
  if (nodes.some(mayNeedScalars) && !keepsScalarsUniform(nodes, axis)) return false;
  const fitsLanes = ({ position, limit }: Bound): boolean => {
    const step = position.coefficients[axis];
    if (step === 0 || step === 1) return true;
    return [limit, ...extremes(position, spaceOf(problem))].every((end) => isWithin(end, LARGEST_LANE_POSITION));
  };
  const hasSmallStep = ({ coefficients }: Linear): boolean => isWithin(coefficients[axis], LARGEST_LANE_STEP);
  return (
    [...targets, ...sourcesOf(problem)].every(
      ({ address, bounds }) =>
        hasSmallStep(address) && bounds.every((bound) => hasSmallStep(bound.position) && fitsLanes(bound)),
    ) && nodes.every((node) => (node.kind !== 'inside' && node.kind !== 'reduce') || node.bounds.every(fitsLanes))
  );
}

function isWithin(size: extent.Extent, limit: number): boolean {
  return typeof size === 'number' ? Math.abs(size) < limit : extent.range(size).every((end) => Math.abs(end) < limit);
}

function mayNeedScalars(node: Expression): boolean {
  if (node.type === 's64' || node.type === 'index') return true;
  if (node.kind === 'load') return node.access.lookups.length > 0;
  return node.kind === 'apply' && node.type !== 'f32' && (node.name === 'div' || node.name === 'remainder');
}

/** Whether nothing that has no vector form varies along `axis`. `nodes` come after their children. */
function keepsScalarsUniform(nodes: readonly Expression[], axis: number): boolean {
  const moves = ({ coefficients }: Linear): boolean => coefficients[axis] !== 0;
  const varying = new Set<Expression>();
  for (const node of nodes) {
    const hasVaryingChild = childrenOf(node).some((child) => varying.has(child));
    if (node.kind !== 'result' && !hasVaryingChild && !linearsOf(node).some(moves)) continue;
    varying.add(node);
    const gathers =
      node.kind === 'load' &&
      node.type !== 's64' &&
      node.access.lookups.every((lookup) => !varying.has(lookup.index) || canGather(node.access, lookup));
    if (mayNeedScalars(node) && !gathers) return false;
  }
  return true;
}

function canGather({ dtype }: Access, { clamps, limit, stride }: Lookup): boolean {
  const reach = extent.range(extent.multiply(limit, stride)).map(Math.abs);
  return clamps === true && bitsOf(dtype) >= 8 && Math.max(...reach) < LARGEST_LANE_STEP;
}

/** Roughly, the vector instructions for one point. Reductions count only if they are among the roots' operands. */
export function costOf(roots: readonly Expression[], stopAt?: (node: Expression) => boolean): number {
  return nodesOf(roots, stopAt).reduce((sum, node) => {
    if (node.kind === 'constant' || node.kind === 'result') return sum;
    return sum + (node.kind === 'apply' ? FUNCTIONS[node.name].cost : 1);
  }, 0);
}

/** The typical number of bytes that an access touches, at most. */
export function footprintOf(problem: Problem, access: Access): number {
  const visited = (extent.typical(pointsAlong(problem, access.address)) * bitsOf(access.dtype)) / 8;
  return Math.min(visited, extent.typical(access.buffer.byteLength));
}

/** The schedule and the program both ask, and work never changes. */
const estimates = new WeakMap<Work, number>();

/** A rough time on one CPU core. It decides how finely work is shared out, and whether a plan may run inline. */
export function estimateMicroseconds(work: Work): number {
  const microseconds = estimates.get(work) ?? estimateAnew(work);
  estimates.set(work, microseconds);
  return microseconds;
}

function estimateAnew(problem: Work): number {
  if (problem.family === 'routine') return problem.microseconds;
  if (problem.family === 'attention') {
    const [depth, columns] = spaceOf(problem).slice(-2).map(extent.typical);
    return (
      (extent.typical(extent.product(spaceOf(problem).slice(0, -2))) * (depth + columns)) / OPERATIONS_PER_MICROSECOND
    );
  }
  if (problem.family === 'pipeline') {
    const blocks = extent.typical(extent.product(problem.blocks));
    return problem.stages.reduce(
      (sum, stage, at) => sum + estimateMicroseconds(stage) * (at < problem.prologue ? 1 : blocks),
      0,
    );
  }
  const points = extent.typical(extent.product(spaceOf(problem)));
  const pointCost = costOf(problem.stores.map((store) => store.value)) + 1;
  const outputs = typicalSize(problem, axesWith(problem, 'kept', 'row', 'column'));
  const operations = problem.family === 'contract' ? points + outputs * pointCost : points * pointCost;
  const isVectorized = problem.axes.findLast((_, axis) => canVectorize(problem, axis)) !== undefined;
  const accesses = [...sourcesOf(problem), ...problem.stores.map((store) => store.target)];
  const bytes = accesses.reduce((sum, access) => sum + footprintOf(problem, access), 0);
  return (operations * (isVectorized ? 1 : TYPICAL_LANES)) / OPERATIONS_PER_MICROSECOND + bytes / BYTES_PER_MICROSECOND;
}

export function typicalSize(problem: Problem, axes: readonly number[]): number {
  return extent.typical(sizeOf(problem, axes));
}

/** How many elements an access typically moves, in either direction, for a step along `axis`. */
export function typicalStep({ address }: Access, axis: number): number {
  return Math.abs(extent.typical(address.coefficients[axis]));
}

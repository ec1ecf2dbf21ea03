// Finds attention among a program's problems by its structure, whatever ops spelt it: a contraction, then kernels
// that work along its rows, then a contraction that sums over them, with nobody else using the tensors in between.
import type { Access } from '../../problem/access.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import {
  axesWith,
  type ContractProblem,
  isPerPoint,
  type Problem,
  type Store,
  sourcesOf,
} from '../../problem/problem.js';
import type { ProgramBuffer } from '../../problem/view.js';

/** A problem of a chain, and its own axis for each of the chain's. */
export interface Link<Linked extends Problem = Problem> {
  readonly problem: Linked;
  readonly axes: readonly number[];
}

export interface Chain {
  /** Of the scores, from outermost to innermost. The keys come last. */
  readonly sizes: readonly Extent[];
  /** For each axis before the keys: whether the same keys and values serve all of it. */
  readonly sharesKeys: readonly boolean[];
  readonly scores: Link<ContractProblem>;
  readonly middle: readonly Link[];
  readonly output: Link<ContractProblem>;
}

export function linksOf({ scores, middle, output }: Chain): Link[] {
  return [scores, ...middle, output];
}

/** Masks and casts may have kernels of their own around the softmax. */
const MOST_MIDDLE_LINKS = 4;

/** `usersOf` gives the problems that read or write a buffer, with nothing in the place of any other kind of work. */
export function findChain(
  problem: Problem,
  usersOf: (buffer: ProgramBuffer) => readonly (Problem | undefined)[],
): Chain | undefined {
  if (problem.family !== 'contract' || problem.stores.length !== 1) return undefined;
  const { coefficients } = problem.stores[0].target.address;
  const outer = varyingAxes(problem, axesWith(problem, 'kept', 'row')).sort(
    (a, b) => extent.typical(coefficients[b]) - extent.typical(coefficients[a]),
  );
  const scores = { problem, axes: [...outer, ...axesWith(problem, 'column')] };
  const sizes = scores.axes.map((axis) => problem.axes[axis].size);

  const middle: Link[] = [];
  for (let link = follow(scores, usersOf); link && middle.length <= MOST_MIDDLE_LINKS; link = follow(link, usersOf)) {
    const { problem: next, axes } = link;
    if (next.family !== 'contract') {
      middle.push(link);
      continue;
    }
    if (!middle.some((one) => one.problem.family === 'reduce')) return undefined;
    const sharesKeys = outer.map((axis, at) => problem.axes[axis].role === 'row' && next.axes[axes[at]].role === 'row');
    return { sizes, sharesKeys, scores, middle, output: { problem: next, axes } };
  }
  return undefined;
}

export function varyingAxes(problem: Problem, axes: readonly number[]): number[] {
  return axes.filter((axis) => problem.axes[axis].size !== 1);
}

/** The one reader of what `link` stores, if it reads each element at the point that stands for it. */
function follow(link: Link, usersOf: (buffer: ProgramBuffer) => readonly (Problem | undefined)[]): Link | undefined {
  const [{ target }, ...otherStores] = link.problem.stores;
  const users = usersOf(target.buffer);
  const isPrivate = target.buffer.kind === 'temporary' && users.length === 2 && users[0] === link.problem;
  const reader = users[1];
  // Statistics of the rows may go out beside the chain, if nothing reads them before it ends.
  const isStatistic = (store: Store): boolean =>
    link.problem.family === 'reduce' && !isPerPoint(link.problem, store) && usersOf(store.target.buffer).length === 1;
  if (!isPrivate || !reader || !otherStores.every(isStatistic) || target.bounds.length > 0) return undefined;

  const [read, ...others] = sourcesOf(reader).filter((source) => source.buffer === target.buffer);
  const axes = link.axes.map((own) =>
    reader.axes.findIndex(
      ({ size }, axis) =>
        size !== 1 &&
        extent.same(size, link.problem.axes[own].size) &&
        extent.same(read?.address.coefficients[axis] ?? 0, target.address.coefficients[own]),
    ),
  );
  if (!read || axes.includes(-1) || new Set(axes).size < axes.length) return undefined;
  const isPlain = (access: Access): boolean =>
    access.dtype === target.dtype &&
    access.bounds.length + access.lookups.length === 0 &&
    extent.same(access.address.offset, target.address.offset) &&
    axes.every((axis) => extent.same(access.address.coefficients[axis], read.address.coefficients[axis]));
  if (![read, ...others].every(isPlain)) return undefined;

  const keys = axes.slice(-1);
  const reduced = varyingAxes(reader, axesWith(reader, 'reduced'));
  const outer = varyingAxes(reader, axesWith(reader, 'kept', 'row'));
  const isContraction = reader.family === 'contract';
  const fits =
    String(reduced) === String(reader.family === 'map' ? [] : keys) &&
    outer.every((axis) => axes.includes(axis)) &&
    (!isContraction || (read === reader.left && others.length === 0));
  return fits ? { problem: reader, axes } : undefined;
}

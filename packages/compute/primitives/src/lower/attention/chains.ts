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
  varyingAxes,
} from '../../problem/problem.js';
import type { ProgramBuffer } from '../../problem/view.js';
import { transposed, withCommonAxes } from './align.js';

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

/**
 * The problems from a contraction to the next, of which each alone reads what the one before stores. `usersOf` gives
 * the problems that read or write a buffer, with nothing in the place of any other kind of work.
 */
export function findSequence(
  first: Problem,
  usersOf: (buffer: ProgramBuffer) => readonly (Problem | undefined)[],
): Problem[] | undefined {
  if (first.family !== 'contract') return undefined;
  const problems: Problem[] = [first];
  for (let last: Problem = first; problems.length <= MOST_MIDDLE_LINKS + 1; ) {
    const writer = last;
    const [{ target }, ...otherStores] = writer.stores;
    const [, reader, ...others] = usersOf(target.buffer);
    const isPrivate = target.buffer.kind === 'temporary' && others.length === 0 && usersOf(target.buffer)[0] === writer;
    // Statistics of the rows may go out beside the chain, if nothing reads them before it ends.
    const isStatistic = (store: Store): boolean =>
      writer.family === 'reduce' && !isPerPoint(writer, store) && usersOf(store.target.buffer).length === 1;
    if (!isPrivate || !reader || !otherStores.every(isStatistic) || target.bounds.length > 0) return undefined;
    problems.push(reader);
    if (reader.family === 'contract') return problems.some(({ family }) => family === 'reduce') ? problems : undefined;
    last = reader;
  }
  return undefined;
}

/** If it `transposes`, either contraction may have its factors in the other order. */
export function chainOf(sequence: readonly Problem[], transposes: boolean): Chain | undefined {
  const [firsts, lasts] = [sequence[0], sequence[sequence.length - 1]].map((problem) =>
    [problem, transposes ? transposed(problem) : undefined].filter((choice) => choice !== undefined),
  );
  for (const first of firsts) {
    for (const last of lasts) {
      const chain = linked(withCommonAxes([first, ...sequence.slice(1, -1), last]));
      if (chain) return chain;
    }
  }
  return undefined;
}

function linked([first, ...readers]: readonly Problem[]): Chain | undefined {
  const { coefficients } = first.stores[0].target.address;
  const outer = varyingAxes(first, axesWith(first, 'kept', 'row')).sort(
    (a, b) => extent.typical(coefficients[b]) - extent.typical(coefficients[a]),
  );
  const links: Link[] = [{ problem: first, axes: [...outer, ...axesWith(first, 'column')] }];
  for (const reader of readers) {
    const link = follow(links[links.length - 1], reader);
    if (!link) return undefined;
    links.push(link);
  }
  const [scores, output] = [links[0], links[links.length - 1]] as Link<ContractProblem>[];
  const sizes = scores.axes.map((axis) => first.axes[axis].size);
  const sharesKeys = outer.map((_, at) =>
    [scores, output].every(({ problem, axes }) => problem.axes[axes[at]].role === 'row'),
  );
  return { sizes, sharesKeys, scores, middle: links.slice(1, -1), output };
}

/** The link of `reader`, if it reads each element that `link` stores at the point that stands for it. */
function follow(link: Link, reader: Problem): Link | undefined {
  const [{ target }] = link.problem.stores;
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

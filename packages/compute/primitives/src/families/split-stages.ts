// Takes nested reductions apart, so that each pass over the data is a problem that can be shared out on its own.
import { childrenOf, type Expression, linearsOf, load, nodesOf, reduce } from '../problem/expression.js';
import * as extent from '../problem/extent.js';
import {
  type Axis,
  axesWith,
  expressionsOf,
  isPerPoint,
  type Problem,
  type ReduceProblem,
  rewriteStores,
  type Store,
} from '../problem/problem.js';
import { Rewriter } from '../problem/rewriter.js';
import { typicalSize } from './analysis.js';
import { stagesOf } from './reductions.js';
import { type TemporaryFactory, temporaryOver } from './split.js';

/** With fewer terms along the other axes, a total for each point of a run is hardly smaller than the data. */
const TERMS_WORTH_SPREADING = 16;

type Replacement = readonly [Expression, Expression];

/**
 * The reduced axis that is contiguous in the result, if it has fewer than `shortest` points and others have many.
 * It is best reduced last: until then it continues the kept axis around it, as the channels of a group do.
 */
export function shortRun(problem: ReduceProblem, shortest: number): number | undefined {
  const reduced = axesWith(problem, 'reduced');
  const steps = problem.stores.find((store) => isPerPoint(problem, store))?.target.address.coefficients;
  const run = reduced.find((axis) => steps?.[axis] === 1);
  if (run === undefined) return undefined;
  const length = extent.typical(problem.axes[run].size);
  const terms = typicalSize(problem, reduced);
  return length > 0 && length < shortest && terms >= TERMS_WORTH_SPREADING * length ? run : undefined;
}

/** The first stage with all that follows from it alone, and then the rest. `run` is from `shortRun`. */
export function splitFirstStage(
  problem: ReduceProblem,
  run: number | undefined,
  temporary: TemporaryFactory,
): Problem[] {
  const [stage] = stagesOf(problem);
  const { outer, stores, rest, keep } = detachStages(problem, 1, run, temporary);
  if (run === undefined) return [{ ...problem, stores }, rest];

  const axesAs = (change: (axis: Axis, at: number) => Axis): Axis[] => problem.axes.map(change);
  const partials = stage.map(keep);
  const totals = stage.map((total, at): Replacement => [total, reduce(total.combiner, load(partials[at].target))]);
  return [
    { family: 'reduce', axes: axesAs((axis, at) => (at === run ? { ...axis, role: 'kept' } : axis)), stores: partials },
    {
      family: 'reduce',
      axes: axesAs((axis, at) => (outer.includes(at) ? { ...axis, size: 1 } : axis)),
      stores: replace(stores, totals),
    },
    rest,
  ];
}

interface DetachedStages {
  /** The reduced axes but for the run. */
  readonly outer: readonly number[];
  /** Of all that follows from the stages alone. They do not move along the outer axes. */
  readonly stores: Store[];
  /** What is left of the problem, which reads those. */
  readonly rest: Problem;
  /** A store into a new temporary like theirs. */
  keep(value: Expression): Store;
}

/** Parts the first `count` stages from the rest of the problem. */
export function detachStages(
  problem: ReduceProblem,
  count: number,
  run: number | undefined,
  temporary: TemporaryFactory,
): DetachedStages {
  const stages = stagesOf(problem);
  const detached = stages.slice(0, count).flat();
  const outer = axesWith(problem, 'reduced').filter((axis) => axis !== run);
  const along = [...axesWith(problem, 'kept'), ...(run === undefined ? [] : [run])];
  const keep = (value: Expression): Store => ({ value, target: temporaryOver(problem.axes, along, temporary) });

  const settled = settledBy(problem, detached, outer);
  const early = problem.stores.filter((store) => !isPerPoint(problem, store) && settled.has(store.value));
  const late = problem.stores.filter((store) => !early.includes(store));
  const isResult = (node: Expression): boolean =>
    settled.has(node) && node.type === detached[0].type && nodesOf([node]).some((part) => part.kind === 'reduce');
  const lateValues = late.map((store) => store.value);
  const results = nodesOf(lateValues, isResult).filter(isResult).map(keep);
  const isReduction = stages.length > count;
  const rest: Problem = {
    family: isReduction ? 'reduce' : 'map',
    axes: isReduction ? problem.axes : problem.axes.map(({ size }) => ({ size, role: 'kept' })),
    stores: replace(
      late,
      results.map(({ value, target }) => [value, load(target)]),
    ),
  };
  return { outer, stores: [...results, ...early], rest, keep };
}

function replace(stores: readonly Store[], replacements: readonly Replacement[]): Store[] {
  return rewriteStores(stores, new Rewriter((same) => same, replacements));
}

/** The nodes that need no reductions but those of `stage`, and are the same all along the `outer` axes. */
function settledBy(problem: ReduceProblem, stage: readonly Expression[], outer: readonly number[]): Set<Expression> {
  const settled = new Set(stage);
  for (const node of expressionsOf(problem)) {
    const moves = linearsOf(node).some(({ coefficients }) => outer.some((axis) => coefficients[axis] !== 0));
    if (node.kind !== 'reduce' && !moves && childrenOf(node).every((child) => settled.has(child))) settled.add(node);
  }
  return settled;
}

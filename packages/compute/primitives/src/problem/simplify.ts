// Puts a problem's axes into the fewest and in memory order, so that schedules see long runs, and shapes that differ
// only in spelling share a kernel.
import type { Extent } from './extent.js';
import * as extent from './extent.js';
import {
  axesWith,
  linearsOfProblem,
  type Problem,
  type Role,
  rewriteProblem,
  sourcesOf,
  varyingAxes,
} from './problem.js';
import { Rewriter } from './rewriter.js';

const ROLE_ORDER: readonly Role[] = ['kept', 'row', 'column', 'reduced'];

/** A run of old axes that becomes one. */
interface Run {
  readonly role: Role;
  readonly size: Extent;
  /** The old axis whose coefficients it takes. None, for an axis of size 1. */
  readonly innermost?: number;
}

/**
 * The result has its axes in the order kept, row, column, reduced; and within a role from outermost to innermost.
 * Axes of size 1 go, but each family keeps at least one axis of each role that it needs.
 */
export function simplify<Simplified extends Problem>(problem: Simplified): Simplified {
  const linears = linearsOfProblem(problem);
  const continues = (outer: Run, inner: number): boolean =>
    linears.every(({ coefficients }) =>
      extent.same(
        coefficients[outer.innermost as number],
        extent.multiply(coefficients[inner], problem.axes[inner].size),
      ),
    );

  const runs: Run[] = [];
  for (const role of ROLE_ORDER) {
    const start = runs.length;
    for (const axis of sortedAxes(problem, role)) {
      const { size } = problem.axes[axis];
      const outer = runs.length > start && continues(runs[runs.length - 1], axis) ? runs.pop() : undefined;
      runs.push({ role, size: extent.multiply(outer?.size ?? 1, size), innermost: axis });
    }
    if (runs.length === start && neededRoles(problem).includes(role)) runs.push({ role, size: 1 });
  }

  const rewriter = new Rewriter(({ offset, coefficients }) => ({
    offset,
    coefficients: runs
      .map(({ innermost }) => (innermost === undefined ? 0 : coefficients[innermost]))
      // The axes that a recourse adds.
      .concat(coefficients.slice(problem.axes.length)),
  }));
  const axes = runs.map(({ size, role }) => ({ size, role }));
  return rewriteProblem(problem, axes, rewriter);
}

function neededRoles({ family }: Problem): Role[] {
  return family === 'contract' ? ['row', 'column', 'reduced'] : family === 'map' ? ['kept'] : ['kept', 'reduced'];
}

/** Stores set the order where they move, and otherwise the first source that does. */
function sortedAxes(problem: Problem, role: Role): number[] {
  const axes = varyingAxes(problem, axesWith(problem, role));
  if (axes.length < 2) return axes;
  // Packed weights are read in sequence, so it is they that order a contraction's sum.
  const weights = problem.family === 'contract' && problem.panels ? [problem.right] : [];
  const guide = [...problem.stores.map((store) => store.target), ...weights, ...sourcesOf(problem)].find((access) =>
    axes.every((axis) => access.address.coefficients[axis] !== 0),
  );
  if (!guide) return axes;
  const step = (axis: number): number => Math.abs(extent.typical(guide.address.coefficients[axis]));
  return axes.sort((a, b) => step(b) - step(a));
}

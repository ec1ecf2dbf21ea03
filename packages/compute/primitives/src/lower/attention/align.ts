// Undoes reshapes and transposes between the problems of a chain, so that each has an axis for every one of the scores.
import type { Access } from '../../problem/access.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { identityIndices, linear } from '../../problem/linear.js';
import { type Axis, axesWith, type Problem, rewriteProblem, sourcesOf, varyingAxes } from '../../problem/problem.js';
import { Rewriter } from '../../problem/rewriter.js';

/** Each of `given` reads the first target of the one before. Their outer axes are cut wherever a neighbour's end. */
export function withCommonAxes(given: readonly Problem[]): Problem[] {
  const problems = [...given];
  for (let at = 1; at < problems.length; at++) {
    const [writer, reader] = problems.slice(at - 1);
    const { target } = writer.stores[0];
    const read = sourcesOf(reader).find(({ buffer }) => buffer === target.buffer);
    const cut = read && [cutAlong(writer, target, reader, read), cutAlong(reader, read, writer, target)];
    if (!cut?.some(Boolean)) continue;
    problems.splice(at - 1, 2, cut[0] ?? writer, cut[1] ?? reader);
    // The cut may now show in any earlier pair.
    at = 0;
  }
  return problems;
}

/** The product of the transposed factors in the other order, if the problem is a plain one of two matrices. */
export function transposed(problem: Problem): Problem | undefined {
  if (problem.family !== 'contract' || problem.panels || problem.arithmetic || problem.rightValue) return undefined;
  const [rows, columns] = (['row', 'column'] as const).map((role) => varyingAxes(problem, axesWith(problem, role)));
  if (rows.length !== 1 || columns.length !== 1) return undefined;
  const axes = problem.axes.map(
    ({ size, role }, axis): Axis => ({ size, role: axis === rows[0] ? 'column' : axis === columns[0] ? 'row' : role }),
  );
  return { ...problem, axes, left: problem.right, right: problem.left };
}

/** `problem` with one axis as two, if a stride of the other problem's access lies within one of its own. */
function cutAlong(problem: Problem, own: Access, other: Problem, others: Access): Problem | undefined {
  const strides = varyingAxes(other, axesWith(other, 'kept', 'row')).map((axis) => others.address.coefficients[axis]);
  for (const axis of varyingAxes(problem, axesWith(problem, 'kept', 'row'))) {
    const step = own.address.coefficients[axis];
    for (const stride of step === 0 ? [] : strides) {
      const inner = extent.divideExactly(stride, step);
      const outer = isSeveral(inner) ? extent.divideExactly(problem.axes[axis].size, inner) : undefined;
      if (isSeveral(inner) && isSeveral(outer)) return withAxisCut(problem, axis, outer, inner);
    }
  }
  return undefined;
}

function isSeveral(count: Extent | undefined): count is Extent {
  return count !== undefined && extent.range(count)[0] >= 0 && extent.range(count)[1] > 1;
}

function withAxisCut(problem: Problem, axis: number, outer: Extent, inner: Extent): Problem {
  const { role } = problem.axes[axis];
  const axes = problem.axes.toSpliced(axis, 1, { size: outer, role }, { size: inner, role });
  const whole = linear(axes.length, { [axis]: inner, [axis + 1]: 1 });
  return rewriteProblem(
    problem,
    axes,
    Rewriter.into(axes.length, identityIndices(axes.length).toSpliced(axis, 2, whole)),
  );
}

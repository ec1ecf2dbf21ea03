// The kernel families. A problem is everything that one kernel does, as data, with nothing about any device.
import type { Access } from './access.js';
import { type Expression, linearsOf, linearsOfAccess, nodesOf } from './expression.js';
import type { Extent } from './extent.js';
import * as extent from './extent.js';
import type { Linear } from './linear.js';
import type { Rewriter } from './rewriter.js';

/**
 * A map has only `kept` axes. In a contraction both factors may vary along a `kept` axis (a batch or a group),
 * only the left along a `row`, and only the right along the one `column` axis.
 */
export type Role = 'kept' | 'reduced' | 'row' | 'column';

export interface Axis {
  readonly size: Extent;
  readonly role: Role;
}

/**
 * No two points store to one element, and nothing in the problem reads what another point stores. An f32 value is
 * rounded to the nearest of the target's type, and saturates in an integer. An integer value wraps around.
 */
export interface Store {
  readonly value: Expression;
  readonly target: Access;
}

export interface Space {
  readonly axes: readonly Axis[];
}

interface CommonProblem extends Space {
  readonly stores: readonly Store[];
}

/** Any expression over any index mapping. */
export interface MapProblem extends CommonProblem {
  readonly family: 'map';
  /** For a CPU. */
  readonly recourse?: Recourse;
}

/**
 * Plain sums that take the place of a map's stores, at the points where those cannot be trusted. Their space is the
 * map's, and then the axes of `outputs`, of `terms` and of `parts`, and last the number of the panel of `column`.
 */
export interface Recourse extends Record<'outputs' | 'terms' | 'parts', readonly number[]> {
  /** Over the map's own space. It is a magnitude, and the stores are trusted where it is small. */
  readonly doubt: Expression;
  readonly column: Expression;
  readonly panelWidth: number;
  /** One factor of a term. The other is the sum of `rightPart` over the parts, and is the same for all outputs. */
  readonly left: Expression;
  readonly rightPart: Expression;
  /** For each of the outputs. In them, the result is the sum of its terms. */
  readonly stores: readonly Store[];
}

/**
 * Stores whose values hold `reduce` nodes, nested to any depth. A target that varies along the reduced axes is
 * written at every point, as in softmax; any other once for all of them.
 */
export interface ReduceProblem extends CommonProblem {
  readonly family: 'reduce';
  /**
   * For a CPU's contractions in pairs. The one store fills dense rows with the product of an element and its step's
   * scale, and has no `reduce` nodes. Each row is then divided by the power of two below the sum of its magnitudes.
   * Behind it go that power, and minus the sum of the products of its pairs. That is NaN for a row that needs plain
   * sums: one that is huge, tiny or not finite, and every row if the first step's scale is positive.
   */
  readonly balancesRows?: boolean;
}

/** Packed weights: column `c` lies `floor(c / width) * stride + c % width` further. The last panel ends in zeros. */
export interface Panels {
  readonly width: number;
  readonly stride: Extent;
}

/**
 * `integers` multiplies and adds in s32. The others are dot products of the words that both factors load as: of bytes,
 * with the left ones unsigned or signed and the right ones the opposite, of 16-bit integers, or of bf16.
 * All but that of 16-bit integers, which any CPU has, need a device's features.
 */
export type Arithmetic = 'integers' | 'unsignedBytes' | 'signedBytes' | 'shorts' | 'bfloats';

export const FPMATH_MODES = ['strict', 'bf16', 'f16', 'tf32', 'any'] as const;

/** What `f32` factors may be rounded to before they are multiplied. */
export type FpmathMode = (typeof FPMATH_MODES)[number];

/** One of the ways to run a contraction. Both count from the one that the cost model expects to be fastest. */
export interface Choice {
  /** Among the ways to cut the sum into parts, or to leave it whole. */
  readonly cut: number;
  /** Among the kernels for that. */
  readonly rank: number;
}

/** Stores whose values use the result, of `sumTypeOf` the problem: the sum of `left * right` over the reduced axes. */
export interface ContractProblem extends CommonProblem {
  readonly family: 'contract';
  readonly left: Access;
  readonly right: Access;
  /** If present, it replaces the column's term in the address of `right`. */
  readonly panels?: Panels;
  /** By default, both factors are converted to f32. */
  readonly arithmetic?: Arithmetic;
  /**
   * For packed f32 on a CPU, with one reduced axis. Of each three whole steps, the first two add the one product
   * `(left₀ + right₁)(left₁ + right₀)`.
   */
  readonly isPaired?: boolean;
  /** What a sum in pairs starts from. Where it is NaN for a whole row, that row and some neighbours get plain sums. */
  readonly correction?: Expression;
  /** What stands for the right factor. In it, the result is what `right` loads. It does not vary along the rows. */
  readonly rightValue?: Expression;
  /** For a CPU: runs of so many innermost terms are summed by themselves, which rounds better than one long sum. */
  readonly runLength?: number;
  /** For matrix units. Default: `strict`. */
  readonly fpmath?: FpmathMode;
  /** Takes the place of the cost model's decision. */
  readonly choice?: Choice;
}

export type Problem = MapProblem | ReduceProblem | ContractProblem;

export function sumTypeOf({ arithmetic }: ContractProblem): 'f32' | 's32' {
  return arithmetic && arithmetic !== 'bfloats' ? 's32' : 'f32';
}

export function spaceOf({ axes }: Space): Extent[] {
  return axes.map((axis) => axis.size);
}

/** The positions of the axes that have one of `roles`, from outermost to innermost. */
export function axesWith({ axes }: Space, ...roles: Role[]): number[] {
  const found: number[] = [];
  for (let axis = 0; axis < axes.length; axis++) if (roles.includes(axes[axis].role)) found.push(axis);
  return found;
}

/** Those of `axes` that may have more than one point. */
export function varyingAxes(problem: Pick<Problem, 'axes'>, axes: readonly number[]): number[] {
  return axes.filter((axis) => problem.axes[axis].size !== 1);
}

/** The number of points along the given axes. */
export function sizeOf(problem: Space, axes: readonly number[]): Extent {
  return extent.product(axes.map((axis) => problem.axes[axis].size));
}

/** The number of points along the axes that `linear` moves with. */
export function pointsAlong({ axes }: CommonProblem, { coefficients }: Linear): Extent {
  let points: Extent = 1;
  for (let axis = 0; axis < axes.length; axis++) {
    if (coefficients[axis] !== 0) points = extent.multiply(points, axes[axis].size);
  }
  return points;
}

/** Every question about a problem starts from this walk, and problems never change. */
const walks = new WeakMap<readonly Store[], readonly Expression[]>();

export function expressionsOf({
  stores,
  rightValue,
  correction,
}: CommonProblem & Pick<ContractProblem, 'rightValue' | 'correction'>): readonly Expression[] {
  let nodes = walks.get(stores);
  if (!nodes) {
    nodes = nodesOf(stores.map((store) => store.value));
    walks.set(stores, nodes);
  }
  const other = rightValue ?? correction;
  return other ? [...nodes, ...nodesOf([other])] : nodes;
}

/** Everything that the problem reads. */
export function sourcesOf(problem: Problem): Access[] {
  const sources = problem.family === 'contract' ? [problem.left, problem.right] : [];
  const nodes = expressionsOf(problem);
  for (let at = 0; at < nodes.length; at++) {
    const node = nodes[at];
    if (node.kind === 'load') sources.push(node.access);
  }
  return sources;
}

/** The nodes that only a map's recourse needs, if it has one. No estimate or choice counts them. */
export function recourseNodesOf(problem: Problem): Expression[] {
  if (problem.family !== 'map' || !problem.recourse) return [];
  const { left, rightPart, stores } = problem.recourse;
  return nodesOf([left, rightPart, ...stores.map(({ value }) => value)]);
}

export function usesDoubles(problem: Problem): boolean {
  const isDouble = ({ dtype }: Access): boolean => dtype === 'f64';
  return problem.stores.some(({ target }) => isDouble(target)) || sourcesOf(problem).some(isDouble);
}

export function linearsOfProblem(problem: Problem): Linear[] {
  const factors = problem.family === 'contract' ? [problem.left, problem.right] : [];
  const direct = [...problem.stores.map((store) => store.target), ...factors];
  const linears: Linear[] = [];
  for (const access of direct) linears.push(...linearsOfAccess(access));
  for (const node of [...expressionsOf(problem), ...recourseNodesOf(problem)]) linears.push(...linearsOf(node));
  return linears;
}

/** Whether a store of a reduction is made at every point, rather than once for all the reduced ones. */
export function isPerPoint(problem: CommonProblem, { target }: Store): boolean {
  return axesWith(problem, 'reduced').some((axis) => target.address.coefficients[axis] !== 0);
}

export function rewriteStores(stores: readonly Store[], rewriter: Rewriter): Store[] {
  return stores.map(({ value, target }) => ({ value: rewriter.expression(value), target: rewriter.access(target) }));
}

/** The same problem over other axes. */
export function rewriteProblem<Rewritten extends Problem>(
  problem: Rewritten,
  axes: readonly Axis[],
  rewriter: Rewriter,
): Rewritten {
  const rewritten = { ...problem, axes, stores: rewriteStores(problem.stores, rewriter) };
  if (problem.family === 'contract') return { ...rewritten, ...rewriteFactors(problem, rewriter) };
  if (problem.family === 'reduce' || !problem.recourse) return rewritten;
  return { ...rewritten, recourse: rewriteRecourse(problem.recourse, rewriter) };
}

function rewriteRecourse(recourse: Recourse, rewriter: Rewriter): Recourse {
  const [doubt, column, left, rightPart] = [recourse.doubt, recourse.column, recourse.left, recourse.rightPart].map(
    (root) => rewriter.expression(root),
  );
  return { ...recourse, doubt, column, left, rightPart, stores: rewriteStores(recourse.stores, rewriter) };
}

export function rewriteFactors(
  { left, right, rightValue, correction }: ContractProblem,
  rewriter: Rewriter,
): Pick<ContractProblem, 'left' | 'right' | 'rightValue' | 'correction'> {
  return {
    left: rewriter.access(left),
    right: rewriter.access(right),
    ...(rightValue && { rightValue: rewriter.expression(rightValue) }),
    ...(correction && { correction: rewriter.expression(correction) }),
  };
}

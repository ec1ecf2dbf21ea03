// Two nested reductions, of which the second measures each term from what the first found. Parts of the data can
// give both at once, since what they measured from a center of their own can be moved to the true one.
import { type Expression, linearsOf, nodesOf, type Reduction } from '../problem/expression.js';
import { axesWith, type ReduceProblem } from '../problem/problem.js';
import { stagesOf } from './reductions.js';

export interface Moments {
  /** The sum of the terms in a normalisation, or their maximum in a softmax. */
  readonly first: Reduction;
  /** The sum of this function of `term - center`. */
  readonly second: Reduction;
  readonly measure: 'square' | 'exp';
  /** The same for all terms. */
  readonly center: Expression;
}

export function findMoments(problem: ReduceProblem): Moments | undefined {
  const stages = stagesOf(problem);
  const isPlain = ({ type, bounds }: Reduction): boolean => type === 'f32' && bounds.length === 0;
  if (stages.length !== 2 || !stages.every((stage) => stage.length === 1 && isPlain(stage[0]))) return undefined;
  const [[first], [second]] = stages;
  if (second.combiner !== 'sum' || (first.combiner !== 'sum' && first.combiner !== 'max')) return undefined;
  const measure = first.combiner === 'sum' ? 'square' : 'exp';
  const operandsIf = (node: Expression | undefined, name: string): readonly Expression[] =>
    node?.kind === 'apply' && node.name === name ? node.operands : [];
  const [term, center] = operandsIf(operandsIf(second.operand, measure)[0], 'sub');
  if (term !== first.operand) return undefined;
  const reduced = axesWith(problem, 'reduced');
  const linears = nodesOf([center], (node) => node === first).flatMap(linearsOf);
  const moves = linears.some(({ coefficients }) => reduced.some((axis) => coefficients[axis] !== 0));
  return moves ? undefined : { first, second, measure, center };
}

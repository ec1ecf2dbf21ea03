// Turns a chain into the attention family, if what stands between its contractions is a softmax.
import { bitsOf } from '@tsdnn/core';
import { type FunctionName, LARGEST_FLOAT } from '../../math/functions.js';
import type { Attention } from '../../problem/attention.js';
import {
  apply,
  type Combiner,
  convert,
  type Expression,
  INTEGER_RESULT,
  load,
  loadFloat,
  nodesOf,
  RESULT,
} from '../../problem/expression.js';
import { identityIndices, linear } from '../../problem/linear.js';
import {
  type Axis,
  axesWith,
  type ContractProblem,
  expressionsOf,
  rewriteStores,
  type Store,
  varyingAxes,
} from '../../problem/problem.js';
import { Rewriter } from '../../problem/rewriter.js';
import type { Chain, Link } from './chains.js';

export function asAttention({ sizes, sharesKeys, scores, middle, output }: Chain): Attention | undefined {
  const depths = varyingAxes(scores.problem, axesWith(scores.problem, 'reduced'));
  const isPlain = ({ problem }: Link<ContractProblem>): boolean => !problem.panels && !problem.arithmetic;
  // A store to fewer bits would round, which the expressions alone do not.
  const isRounded = [scores, ...middle].some(({ problem }) => bitsOf(problem.stores[0].target.dtype) < bitsOf('f16'));
  if (depths.length !== 1 || isRounded || !isPlain(scores) || !isPlain(output)) return undefined;
  const [column] = axesWith(output.problem, 'column');
  const axes: Axis[] = [
    ...sharesKeys.map((isRow, axis): Axis => ({ size: sizes[axis], role: isRow ? 'row' : 'kept' })),
    { size: sizes[sharesKeys.length], role: 'reduced' },
    scores.problem.axes[depths[0]],
    output.problem.axes[column],
  ];
  /** `last` are the link's own axes for the depth and the columns. */
  const rewriterOf = (link: Link, last: readonly number[], replacements?: [Expression, Expression][]): Rewriter => {
    const linked = [...link.axes, ...last];
    const coordinates = link.problem.axes.map((_, own) => linear(axes.length, { [linked.indexOf(own)]: 1 }));
    return Rewriter.into(axes.length, coordinates, replacements);
  };

  const rightOf = (link: Link<ContractProblem>, last: readonly number[]): Expression => {
    const { right, rightValue } = link.problem;
    const access = rewriterOf(link, last).access(right);
    const elements: [Expression, Expression][] = [
      [RESULT, loadFloat(access)],
      [INTEGER_RESULT, load(access)],
    ];
    return convert(rewriterOf(link, last, elements).expression(rightValue ?? RESULT), 'f32');
  };

  const first = rewriterOf(scores, depths);
  const statistics: Store[] = [];
  let [{ value: weight, target }] = rewriteStores(scores.problem.stores, first);
  for (const link of middle) {
    const loads = expressionsOf(link.problem).filter(
      (node) => node.kind === 'load' && node.access.buffer === target.buffer,
    );
    const rewriter = rewriterOf(
      link,
      [],
      loads.map((node) => [node, weight]),
    );
    const stores = rewriteStores(link.problem.stores, rewriter);
    [{ value: weight, target }] = stores;
    statistics.push(...stores.slice(1));
  }
  const softmax = softmaxIn(weight, statistics, axes.length);
  if (!softmax) return undefined;
  const { fpmath } = scores.problem;
  const second = rewriterOf(output, [-1, column]);
  return {
    family: 'attention',
    axes,
    query: loadFloat(first.access(scores.problem.left)),
    key: rightOf(scores, depths),
    value: rightOf(output, [-1, column]),
    ...softmax,
    stores: [...rewriteStores(output.problem.stores, second), ...statistics],
    ...(fpmath && fpmath === output.problem.fpmath && { fpmath }),
  };
}

/** The parts of `weight`, if it is a function of one softmax, whose reductions are the only ones in the `statistics` too. */
function softmaxIn(
  weight: Expression,
  statistics: readonly Store[],
  rank: number,
): Pick<Attention, 'score' | 'zeroWhenUndefined' | 'factor' | 'weight'> | undefined {
  const [undropped, dropout] = withoutDropout(weight);
  const probability = nodesOf([weight]).findLast((node) => asSoftmax(withoutNanGuard(node) ?? node)) ?? weight;
  const isLinear = probability === undropped;
  const factor = isLinear ? dropout : undefined;
  const other = isLinear
    ? undefined
    : Rewriter.into(rank, identityIndices(rank), [[probability, RESULT]]).expression(weight);
  const guarded = withoutNanGuard(probability);
  const softmax = asSoftmax(guarded ?? probability);
  if (!softmax) return undefined;
  const { score } = softmax;
  const reductionsIn = (roots: readonly Expression[]): Expression[] =>
    nodesOf(roots).filter(({ kind }) => kind === 'reduce');
  // In all but the score itself, the product of a query and a key has no name.
  const seesOnlyProbability = !nodesOf([weight], (node) => node === probability).includes(RESULT);
  const known = reductionsIn([probability]);
  const isKnown = ({ value }: Store): boolean => reductionsIn([value]).every((node) => known.includes(node));
  if (!seesOnlyProbability || reductionsIn([score, factor ?? other ?? score]).length > 0 || !statistics.every(isKnown))
    return undefined;
  return {
    score,
    zeroWhenUndefined: guarded !== undefined || softmax.isGuarded,
    ...(factor && { factor }),
    ...(other && { weight: other }),
  };
}

function operandsOf(node: Expression | undefined, name: FunctionName): readonly (Expression | undefined)[] {
  return node?.kind === 'apply' && node.name === name ? node.operands : [];
}

function isReduction(node: Expression | undefined, combiner: Combiner, operand: Expression | undefined): boolean {
  return node?.kind === 'reduce' && node.combiner === combiner && node.operand === operand && node.bounds.length === 0;
}

function isConstant(node: Expression | undefined, value: number): boolean {
  return node?.kind === 'constant' && node.value === value;
}

/** `p`, of `p != p ? 0 : p`. */
function withoutNanGuard(node: Expression): Expression | undefined {
  const [condition, zero, guarded] = operandsOf(node, 'select');
  const [a, b] = operandsOf(condition, 'ne');
  return isConstant(zero, 0) && a === guarded && b === guarded ? guarded : undefined;
}

/** `p` and its factor, of `stays ? p * scale : 0`. */
function withoutDropout(node: Expression): [probability: Expression, factor?: Expression] {
  const [stays, scaled, zero] = operandsOf(node, 'select');
  const [probability, scale] = operandsOf(scaled, 'mul');
  return stays && probability && scale && isConstant(zero, 0)
    ? [probability, apply('select', [stays, scale, 0])]
    : [node];
}

/** `x`, of `max(x, floor)`. */
function withoutFloor(node: Expression | undefined, floor: number): Expression | undefined {
  const [x, bound] = operandsOf(node, 'max');
  return isConstant(bound, floor) ? x : node;
}

/**
 * Takes `g / sum(g)` or `g * (1 / sum(g))`, where `g` is `exp(score - max(score))`. It is guarded if the maximum is at
 * least the lowest float and the sum at least 1, which changes only the rows whose keys are all masked.
 */
function asSoftmax(node: Expression): { readonly score: Expression; readonly isGuarded: boolean } | undefined {
  const [factor, reciprocal] = operandsOf(node, 'mul');
  const [one, inverted] = operandsOf(reciprocal, 'div');
  const [grown, divisor] = isConstant(one, 1) ? [factor, inverted] : operandsOf(node, 'div');
  const [score, shift] = operandsOf(operandsOf(grown, 'exp')[0], 'sub');
  const [sum, maximum] = [withoutFloor(divisor, 1), withoutFloor(shift, -LARGEST_FLOAT)];
  const fits = isReduction(sum, 'sum', grown) && isReduction(maximum, 'max', score);
  return fits && score ? { score, isGuarded: sum !== divisor && maximum !== shift } : undefined;
}

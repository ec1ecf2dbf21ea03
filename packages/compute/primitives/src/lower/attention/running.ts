// Turns a chain into the attention family, if what stands between its contractions is a softmax.
import type { FunctionName } from '../../math/functions.js';
import type { Attention } from '../../problem/attention.js';
import { type Combiner, type Expression, loadFloat, nodesOf } from '../../problem/expression.js';
import { linear } from '../../problem/linear.js';
import { type Axis, axesWith, type ContractProblem, expressionsOf, rewriteStores } from '../../problem/problem.js';
import { Rewriter } from '../../problem/rewriter.js';
import { type Chain, type Link, varyingAxes } from './chains.js';

export function asAttention({ sizes, sharesKeys, scores, middle, output }: Chain): Attention | undefined {
  const depths = varyingAxes(scores.problem, axesWith(scores.problem, 'reduced'));
  const isPlain = ({ problem }: Link<ContractProblem>): boolean =>
    !problem.panels && !problem.arithmetic && !problem.rightValue;
  if (depths.length !== 1 || !isPlain(scores) || !isPlain(output)) return undefined;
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

  const first = rewriterOf(scores, depths);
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
    [{ value: weight, target }] = rewriteStores(link.problem.stores, rewriter);
  }
  const guarded = withoutNanGuard(weight);
  const score = softmaxOperand(guarded ?? weight);
  if (!score || nodesOf([score]).some((node) => node.kind === 'reduce')) return undefined;
  const second = rewriterOf(output, [-1, column]);
  return {
    family: 'attention',
    axes,
    query: loadFloat(first.access(scores.problem.left)),
    key: loadFloat(first.access(scores.problem.right)),
    value: loadFloat(second.access(output.problem.right)),
    score,
    zeroWhenUndefined: guarded !== undefined,
    stores: rewriteStores(output.problem.stores, second),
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

/** `x`, of `g / sum(g)` or `g * (1 / sum(g))`, where `g` is `exp(x - max(x))`. */
function softmaxOperand(node: Expression): Expression | undefined {
  const [factor, reciprocal] = operandsOf(node, 'mul');
  const [one, inverted] = operandsOf(reciprocal, 'div');
  const [grown, sum] = isConstant(one, 1) ? [factor, inverted] : operandsOf(node, 'div');
  const [x, maximum] = operandsOf(operandsOf(grown, 'exp')[0], 'sub');
  return isReduction(sum, 'sum', grown) && isReduction(maximum, 'max', x) ? x : undefined;
}

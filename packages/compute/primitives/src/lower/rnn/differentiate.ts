// Reverse-mode differentiation of the expressions that cells are made of.
import { UnimplementedError } from '@tsdnn/core';
import { DERIVATIVES_FROM_DST } from '../../math/derivatives.js';
import type { FunctionName } from '../../math/functions.js';
import { add, mul } from '../../problem/arithmetic.js';
import { type Expression, nodesOf } from '../../problem/expression.js';

/** The gradient of each operand, from that of the `result`. */
type Rule = (gradient: Expression, operands: readonly Expression[], result: Expression) => Expression[];

const RULES: Partial<Record<FunctionName, Rule>> = {
  add: (gradient) => [gradient, gradient],
  sub: (gradient) => [gradient, mul(gradient, -1)],
  mul: (gradient, [a, b]) => [mul(gradient, b), mul(gradient, a)],
  logistic: (gradient, _, y) => [DERIVATIVES_FROM_DST.logistic(gradient, y)],
  tanh: (gradient, _, y) => [DERIVATIVES_FROM_DST.tanh(gradient, y)],
  relu: (gradient, _, y) => [DERIVATIVES_FROM_DST.relu(gradient, y, 0)],
};

/** From the gradients of some results, those of every node that they depend on, down to the `variables`. */
export function differentiate(
  results: ReadonlyMap<Expression, Expression>,
  variables: ReadonlySet<Expression>,
): Map<Expression, Expression> {
  const gradients = new Map(results);
  for (const node of nodesOf([...results.keys()], (reached) => variables.has(reached)).reverse()) {
    if (node.kind !== 'apply' || variables.has(node)) continue;
    const rule = RULES[node.name];
    if (!rule) throw new UnimplementedError(`a recurrent cell cannot use ${node.name}, which has no derivative here`);
    rule(gradients.get(node) as Expression, node.operands, node).forEach((part, at) => {
      const earlier = gradients.get(node.operands[at]);
      gradients.set(node.operands[at], earlier ? add(earlier, part) : part);
    });
  }
  return gradients;
}

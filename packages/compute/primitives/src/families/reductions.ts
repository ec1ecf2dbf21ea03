// How reductions accumulate, and in which order nested ones run. Shared by all schedules.
import { type KernelBuilder, LIMIT_32, type Value, type ValueBuilder } from '@tsdnn/kernel/lean';
import { FUNCTIONS } from '../math/functions.js';
import { type Combiner, childrenOf, type Expression, type Reduction } from '../problem/expression.js';
import { expressionsOf, type Problem } from '../problem/problem.js';
import type { KernelContext } from './context.js';
import type { Point } from './tile.js';

const IDENTITIES: Readonly<Record<Combiner, number>> = { sum: 0, mul: 1, max: -Infinity, min: Infinity };

/** The problem's reductions in passes. Each uses only the results of earlier passes. */
export function stagesOf(problem: Problem): Reduction[][] {
  const stages: Reduction[][] = [];
  const depths = new Map<Expression, number>();
  for (const node of expressionsOf(problem)) {
    const depth = Math.max(0, ...childrenOf(node).map((child) => depths.get(child) as number));
    depths.set(node, node.kind === 'reduce' ? depth + 1 : depth);
    if (node.kind === 'reduce') stages[depth] = [...(stages[depth] ?? []), node];
  }
  return stages;
}

export function identityOf(context: KernelContext, reduction: Reduction, lanes: number): Value {
  return context.builder.constant(context.typeOf(reduction), neutralOf(reduction), lanes);
}

function neutralOf({ combiner, type }: Reduction): number {
  return type === 'f32' ? IDENTITIES[combiner] : Math.max(-LIMIT_32, Math.min(IDENTITIES[combiner], LIMIT_32 - 1));
}

export function combine(builder: ValueBuilder, reduction: Reduction, a: Value, b: Value): Value {
  const { combiner } = reduction;
  // A sum of minus zeros is plus zero, so sums keep their first addition.
  const isNeutral = (value: Value, other: Value): boolean =>
    combiner !== 'sum' && value.constant === neutralOf(reduction) && other.lanes >= value.lanes;
  if (isNeutral(a, b)) return b;
  if (isNeutral(b, a)) return a;
  return FUNCTIONS[combiner === 'sum' ? 'add' : combiner].build(builder, [a, b], 0, 0);
}

/** `total` with the point's term, wherever the point is within the reduction's bounds and `active` holds. */
export function accumulate(
  builder: ValueBuilder,
  reduction: Reduction,
  total: Value,
  point: Point,
  active?: Value,
): Value {
  const inside = point.inside(reduction.bounds);
  const counts = active ? builder.and(inside, active) : inside;
  if (counts.constant === 0) return total;
  const updated =
    reduction.combiner === 'sum'
      ? point.addTo(total, reduction.operand)
      : combine(builder, reduction, point.evaluate(reduction.operand), total);
  return builder.select(counts, updated, total);
}

/** Combines the variables that hold partial results. It goes pairwise, which halves the wait. */
export function combinePartials(builder: KernelBuilder, reduction: Reduction, partials: readonly Value[]): Value {
  const values = partials.map((partial) => builder.read(partial));
  while (values.length > 1) values.push(combine(builder, reduction, ...(values.splice(0, 2) as [Value, Value])));
  return values[0];
}

/** Combines a vector's lanes into a scalar. */
export function combineLanes(builder: ValueBuilder, reduction: Reduction, vector: Value): Value {
  let total = vector;
  for (let distance = vector.lanes / 2; distance >= 1; distance /= 2) {
    total = combine(builder, reduction, builder.swapLanes(total, distance), total);
  }
  return builder.extract(total, 0);
}

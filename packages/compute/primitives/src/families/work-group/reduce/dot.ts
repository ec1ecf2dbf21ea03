// Sums of products whose lanes are terms of one output, as in a matrix by a vector.
import { laneList, type Value, type ValueBuilder } from '@tsdnn/kernel/lean';
import type { Expression, Reduction } from '../../../problem/expression.js';
import type { Point } from '../../tile.js';

function factorsOf(node: Expression): Expression[] {
  return node.kind === 'apply' && node.name === 'mul' ? node.operands.flatMap(factorsOf) : [node];
}

export function isSumOfProducts({ combiner, type, operand, bounds }: Reduction, laneAxis: number): boolean {
  const isCut = bounds.some(({ position }) => position.coefficients[laneAxis]);
  return combiner === 'sum' && type === 'f32' && !isCut && factorsOf(operand).length > 1;
}

/** Adds all lanes of a point to the scalar `total`. A factor that they share, as a scale, multiplies only their sum. */
export function addProducts(
  builder: ValueBuilder,
  { operand }: Reduction,
  total: Value,
  point: Point,
  lanes: number,
): Value {
  const factors = factorsOf(operand).map((factor) => point.evaluate(factor));
  const product = (values: readonly Value[]): Value =>
    values.reduce((a, b) => builder.mul(a, b), builder.constant(total.type, 1));
  const shared = factors.filter((factor) => factor.lanes === 1);
  const [first = product([]), ...others] = factors.filter((factor) => factor.lanes > 1);
  const second = product(others);
  const dot = (start: Value): Value =>
    laneList(lanes).reduce(
      (sum, lane) => builder.fma(builder.extract(first, lane), builder.extract(second, lane), sum),
      start,
    );
  return shared.length === 0 ? dot(total) : builder.fma(dot(builder.constant(total.type, 0)), product(shared), total);
}

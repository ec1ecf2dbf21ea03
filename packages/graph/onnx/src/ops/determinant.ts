// The importer of Det: Gaussian elimination with the largest pivot, written out for each column.
import { UnimplementedError } from '@tsdnn/core';
import type { Value } from '@tsdnn/graph';
import { applyOp, checkRank, expand, floats, map, type Node, reshape, slice } from '@tsdnn/graph/lowering';
import { extent } from '@tsdnn/primitives/lowering';
import type { OnnxNode } from '../node.js';
import { div, expectShape, filled, mul, positionsAlong, select, sub } from './nodes.js';
import { extremePosition } from './ordering.js';

/** Each column takes a few kernels. */
const MAX_ORDER = 32;

/** [count, 1, 1], of matrices that are [count, order, order]. */
function determinantsOf(matrices: Node, order: number): Node {
  if (order === 0) return filled(1, 'f32', [matrices.shape[0], 1, 1]);
  if (order === 1) return matrices;
  const best = extremePosition(map('abs', [slice(matrices, 2, 0, 1)]), 1, 'max');
  const pivotRow = applyOp('gatherElements', [matrices, expand(best, matrices.shape.with(1, 1))], { axis: 1 });
  // The first row takes the place of the pivot's.
  const isPivotRow = map('eq', [positionsAlong(matrices.shape, 1, 's64'), best]);
  const others = slice(select(isPivotRow, slice(matrices, 1, 0, 1), matrices), 1, 1, order - 1);
  const pivot = slice(pivotRow, 2, 0, 1);
  const factors = div(slice(others, 2, 0, 1), select(map('eq', [pivot, 0]), 1, pivot));
  const rest = sub(slice(others, 2, 1, order - 1), mul(factors, slice(pivotRow, 2, 1, order - 1)));
  return mul(mul(pivot, select(map('eq', [best, 0]), 1, -1)), determinantsOf(rest, order - 1));
}

export function determinant(node: OnnxNode): Value[] {
  return node.lower([floats('X')], ([x]) => {
    checkRank('X', x, 2);
    const [outer, order] = [x.shape.slice(0, -2), extent.concrete(x.shape[x.shape.length - 1])];
    if (order > MAX_ORDER) throw new UnimplementedError(`matrices may have ${MAX_ORDER} rows, not ${order}`);
    const matrices = reshape(expectShape('X', x, [...outer, order, order]), [extent.product(outer), order, order]);
    return reshape(determinantsOf(matrices, order), outer);
  });
}

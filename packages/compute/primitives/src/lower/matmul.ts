// Matrix products on the contract family.
import type { Engine, MemoryDescriptor, Shape } from '@tsdnn/core';
import { type Access, locate } from '../problem/access.js';
import { type Expression, RESULT } from '../problem/expression.js';
import { identityIndices, linear } from '../problem/linear.js';
import type { Axis } from '../problem/problem.js';
import type { View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { storeAt } from './elementwise.js';
import { packedLayout, readableWeights } from './weights.js';

export function matmulWeightsLayout(engine: Engine, shape: Shape): MemoryDescriptor {
  const column = shape.length - 1;
  return packedLayout(engine, shape, [...shape.slice(2).keys(), column, column - 1], column);
}

/**
 * `src` is [..., M, K] and `weights` [..., K, N]; their batch axes broadcast to those of `dst`. Only `weights` may
 * have blocks. `value` is an expression over the axes of `dst`, in which `RESULT` is the product.
 */
export function lowerMatmul(
  program: ProgramBuilder,
  src: View,
  weights: View,
  dst: View,
  value: Expression = RESULT,
): void {
  const rank = dst.shape.length;
  const [row, column, sum] = [rank - 2, rank - 1, rank];
  const { view, panels } = readableWeights(program, weights, weights.shape.length - 1);
  const space = [...dst.shape, src.shape[src.shape.length - 1]];
  const factor = (matrix: View, last: readonly number[]): Access => {
    const skipped = rank - matrix.shape.length;
    const batch = matrix.shape.slice(0, -2).map((size, axis) => (size === 1 ? {} : { [skipped + axis]: 1 }));
    const indices = [...batch, ...last.map((axis) => ({ [axis]: 1 }))].map((terms) => linear(rank + 1, terms));
    return locate(matrix, space, indices);
  };
  const right = factor(view, [sum, column]);
  // A batch that shares its weights is only more rows.
  const axes = space.map((size, axis): Axis => {
    if (axis >= column) return { size, role: axis === column ? 'column' : 'reduced' };
    return { size, role: right.address.coefficients[axis] === 0 ? 'row' : 'kept' };
  });
  const stores = [storeAt(dst, value, space, identityIndices(rank + 1).slice(0, rank))];
  program.add({ family: 'contract', axes, left: factor(src, [row, sum]), right, ...(panels && { panels }), stores });
}

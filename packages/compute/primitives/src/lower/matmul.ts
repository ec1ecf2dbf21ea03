// Matrix products on the contract family.

import { bitsOf, type Engine, MemoryDescriptor, type Shape } from '@tsdnn/core';
import { pitchOf } from '../families/work-group/unit-types.js';
import { type Expression, RESULT } from '../problem/expression.js';
import * as extent from '../problem/extent.js';
import { identityIndices, linear } from '../problem/linear.js';
import type { Axis } from '../problem/problem.js';
import type { View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { addContraction } from './contraction/index.js';
import { axisOf, type FactorAttributes, type Operand } from './contraction/operands.js';
import { storeAt } from './elementwise.js';
import type { Quantization } from './quantization.js';
import { type Packing, packedLayout } from './weights.js';

export function matmulWeightsLayout(engine: Engine, shape: Shape, packing?: Packing): MemoryDescriptor {
  const column = shape.length - 1;
  const order = [...shape.slice(2).keys(), column, column - 1];
  if (!packing?.isInRuns || bitsOf(packing.dtype) < 8) return packedLayout(engine, shape, order, column, packing);
  const { dtype } = packing;
  const padded = shape.with(column - 1, extent.concrete(pitchOf(shape[column - 1], dtype)));
  return MemoryDescriptor.from({ shape, dtype, strides: packedLayout(engine, padded, order, column, packing).strides });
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
  attributes: FactorAttributes = {},
): void {
  lowerMatmulInto(program, src, weights, [[dst, value]], attributes);
}

/** `lowerMatmul` with several destinations of one shape. */
export function lowerMatmulInto(
  program: ProgramBuilder,
  src: View,
  weights: View,
  writes: readonly (readonly [dst: View, value: Expression])[],
  attributes: FactorAttributes = {},
): void {
  const [[dst]] = writes;
  const rank = dst.shape.length;
  const [row, column, sum] = [rank - 2, rank - 1, rank];
  const space = [...dst.shape, src.shape[src.shape.length - 1]];
  const factor = (matrix: View, last: readonly number[], quantization?: Quantization): Operand => {
    const skipped = rank - matrix.shape.length;
    const batch = matrix.shape.slice(0, -2).map((size, axis) => (size === 1 ? {} : { [skipped + axis]: 1 }));
    const indices = [...batch, ...last.map((axis) => ({ [axis]: 1 }))].map((terms) => linear(rank + 1, terms));
    return { ...quantization, view: matrix, indices };
  };
  const right = factor(weights, [sum, column], attributes.weights);
  // A batch that shares its weights is only more rows.
  const axes = space.map((size, axis): Axis => {
    if (axis >= column) return { size, role: axis === column ? 'column' : 'reduced' };
    const own = axisOf(right, axis);
    return { size, role: own < 0 || (weights.strides[own] === 0 && !attributes.weights) ? 'row' : 'kept' };
  });
  const stores = writes.map((write) => storeAt(...write, space, identityIndices(rank + 1).slice(0, rank)));
  const left = factor(src, [row, sum], attributes.src);
  addContraction(program, { axes, depth: sum, src: left, weights: right, stores });
}

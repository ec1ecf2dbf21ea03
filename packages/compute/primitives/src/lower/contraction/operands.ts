// A contraction as matmul and convolution describe it, before its types and quantisation decide how it is computed.
import type { DataType } from '@tsdnn/core';
import { perWordOf } from '../../problem/access.js';
import { convert, type Expression, RESULT } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import { type Linear, linear } from '../../problem/linear.js';
import { type Axis, axesWith, rewriteStores, type Store, sizeOf, spaceOf, varyingAxes } from '../../problem/problem.js';
import { Rewriter } from '../../problem/rewriter.js';
import { orderOf, type View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { lowerMap, read } from '../elementwise.js';
import { dequantize, mapQuantization, parameterAt, type Quantization, ungroup } from '../quantization.js';
import { copyIn } from '../reorder.js';
import { packedLayout } from '../weights.js';

/** What a user has said about the factors, beyond their layouts. */
export interface FactorAttributes {
  readonly src?: Quantization;
  readonly weights?: Quantization & Pick<Operand, 'isBalanced'>;
}

export interface Operand extends Quantization {
  readonly view: View;
  /** For each axis of the view. */
  readonly indices: readonly Linear[];
  /** For weights: whether they were prepared by `lowerBalancing`. */
  readonly isBalanced?: boolean;
}

export interface Contraction {
  readonly axes: readonly Axis[];
  /** The reduced axis that walks a whole axis of the weights: a matrix's K, or a convolution's input channels. */
  readonly depth: number;
  /** Only the weights may have blocks. */
  readonly src: Operand;
  readonly weights: Operand;
  /** In them, `RESULT` is the sum of the products of what the elements stand for. */
  readonly stores: readonly Store[];
}

/** The axis of the view that an axis of the space walks. */
export function axisOf({ indices }: Operand, walking: number): number {
  return indices.findIndex(({ coefficients }) => coefficients[walking] !== 0);
}

export function typicalRows(contraction: Contraction): number {
  return extent.typical(sizeOf(contraction, axesWith(contraction, 'row')));
}

export function variesAlongSum(contraction: Contraction, { indices }: Operand, parameter: View | undefined): boolean {
  const moving = varyingAxes(contraction, axesWith(contraction, 'reduced'));
  const moves = ({ coefficients }: Linear): boolean => moving.some((axis) => coefficients[axis] !== 0);
  return parameter?.shape.some((count, axis) => count !== 1 && moves(indices[axis])) ?? false;
}

/** The operand's scales and zero points at each point of the contraction. */
export function parametersOf(
  program: ProgramBuilder,
  contraction: Contraction,
  operand: Operand,
): Quantization<Expression> {
  return mapQuantization(operand, (parameter) =>
    parameterAt(ungroup(program, parameter, operand.view.shape), spaceOf(contraction), operand.indices),
  );
}

/** The stores with `sum`, of any type, for their result. */
export function storesOf({ stores }: Pick<Contraction, 'stores'>, sum: Expression): readonly Store[] {
  return sum === RESULT ? stores : rewriteStores(stores, new Rewriter((same) => same, [[RESULT, convert(sum, 'f32')]]));
}

/** A copy of what the operand stands for. */
export function denseCopy(program: ProgramBuilder, operand: Operand, dtype: DataType): Operand {
  const { view, indices } = operand;
  const copy = program.temporary(dtype, view.shape, orderOf(view));
  const parameters = mapQuantization(operand, (parameter) => read(ungroup(program, parameter, view.shape), view.shape));
  lowerMap(program, copy, dequantize(read(view, view.shape), parameters));
  return { view: copy, indices };
}

/** The weights' elements in panels, with a word of steps along the depth side by side. Their sizes must be known. */
export function packedCopy(program: ProgramBuilder, contraction: Contraction): View {
  const { weights } = contraction;
  const { dtype } = weights.view;
  const [column, depth] = [axesWith(contraction, 'column')[0], contraction.depth].map((axis) => axisOf(weights, axis));
  const others = [...weights.indices.keys()].filter((axis) => axis !== column && axis !== depth);
  const order = [...others.filter((axis) => axis < column), column, ...others.filter((axis) => axis > column), depth];
  const shape = weights.view.shape.map(extent.concrete);
  const layout = packedLayout(program.engine, shape, order, column, { dtype, interleaved: perWordOf(dtype) });
  return copyIn(program, weights.view, layout);
}

/** The source with one more axis, which only the depth walks. The groups of a convolution keep the one it shared. */
export function withOwnDepth({ axes, depth, src }: Contraction): Operand {
  const { view, indices } = src;
  const along = axisOf(src, depth);
  const { size } = axes[depth];
  const others = [...axes.keys()].filter((axis) => axis !== depth && indices[along].coefficients[axis] !== 0);
  const groups = extent.product(others.map((axis) => axes[axis].size));
  const stride = view.strides[along];
  return {
    view: {
      ...view,
      shape: [...view.shape.with(along, groups), size],
      strides: [...view.strides.with(along, extent.multiply(stride, size)), stride],
    },
    indices: [
      ...indices.with(along, linear(axes.length, Object.fromEntries(others.map((axis) => [axis, 1])))),
      linear(axes.length, { [depth]: 1 }),
    ],
  };
}

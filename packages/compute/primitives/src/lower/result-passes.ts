// Dropout, stochastic rounding and scales that follow from the result: what needs a pass of its own around a primitive.
import { bitsOf, type DataType } from '@tsdnn/core';
import { largestOf } from '../math/formats.js';
import { apply, convert, type Expression, reduce } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import { denseLayout, type View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { lowerMap, lowerReduce, read } from './elementwise.js';
import { inGroups } from './quantization.js';

/** Word `at` of a tensor with one s32 or s64. An s32 is both of its words. */
function wordOf(scalar: View, at: number, space: readonly Extent[]): Expression {
  const offset = bitsOf(scalar.dtype) > 32 ? at : 0;
  return read({ ...scalar, dtype: 's32', shape: [], strides: [], offset }, space);
}

/** A number in [0, 1) for each point of `space`, by its row-major index plus `offset`, modulo 2³². */
function chanceAt(space: readonly Extent[], seed: View, offset?: View): Expression {
  const position = { offset: 0, coefficients: denseLayout('s32', space).strides };
  const own: Expression = { kind: 'position', type: 's32', position };
  const index = offset ? apply('add', [own, wordOf(offset, 0, space)]) : own;
  return { ...apply('uniform', [index, wordOf(seed, 0, space), wordOf(seed, 1, space)]), type: 'f32' };
}

/** Stores 1 for each element that stays, and 0 for the others. */
export function lowerDropoutMask(
  program: ProgramBuilder,
  mask: View,
  probability: View,
  seed: View,
  offset?: View,
): void {
  const limit = read({ ...probability, shape: [], strides: [] }, mask.shape);
  lowerMap(program, mask, apply('ge', [chanceAt(mask.shape, seed, offset), limit]));
}

export function dropOut(value: Expression, mask: Expression, probability: Expression): Expression {
  const scaled = apply('mul', [value, apply('div', [1, apply('sub', [1, probability])])]);
  return apply('select', [convert(mask, 'bool'), scaled, 0]);
}

export function withinRange(value: Expression, dtype: DataType): Expression {
  return apply('clip', [value], -largestOf(dtype) - Number(dtype[0] === 's'), largestOf(dtype));
}

/** `value`, over the axes of `dst`, as a value that its type, of under 32 bits, holds exactly or saturates at. */
export function roundedAtRandom(value: Expression, { dtype, shape }: View, seed: View): Expression {
  const operands = [withinRange(value, dtype), chanceAt(shape, seed)];
  return { ...apply('roundStochastically', operands), format: dtype } as Expression;
}

/** Gives each group of `result` the scale that brings its largest magnitude to the end of the range of `dtype`. */
export function lowerDynamicScales(program: ProgramBuilder, result: View, dtype: DataType, scales: View): void {
  if (result.shape.includes(0)) return;
  const grouped = inGroups(result, scales.shape);
  const largest = reduce('max', apply('abs', [read(grouped, grouped.shape)]));
  // Storing an e8m0 keeps just the exponent.
  const scale =
    scales.dtype === 'e8m0'
      ? apply('mul', [largest, 2 ** -Math.floor(Math.log2(largestOf(dtype)))])
      : apply('select', [
          apply('eq', [largest, 0]),
          1,
          withinRange(apply('div', [largest, largestOf(dtype)]), scales.dtype),
        ]);
  const members = [...grouped.shape.keys()].filter((axis) => axis % 2 === 1);
  lowerReduce(program, grouped.shape, members, inGroups(scales, scales.shape), scale);
}

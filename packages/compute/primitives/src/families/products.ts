// How a contraction multiplies and adds, in each of its kinds of arithmetic. Shared by all schedules.
import { bitsOf } from '@tsdnn/core';
import type { ScalarType, Value, ValueBuilder } from '@tsdnn/kernel';
import type { Access } from '../problem/access.js';
import { apply, convert, type Expression, load, resultOf, scalarTypeOf } from '../problem/expression.js';
import * as extent from '../problem/extent.js';
import { type ContractProblem, sumTypeOf } from '../problem/problem.js';
import { Rewriter } from '../problem/rewriter.js';
import type { KernelContext } from './context.js';
import type { Point } from './tile.js';

/** A dot product takes a word of each factor. */
export const WORD_BYTES = 4;

/** The dot product of bytes with this word is their sum. */
export const ONES = 0x01010101;

/** Raised by this, signed bytes are unsigned ones. */
export const SIGN_SHIFT = 128;

/** The type in which both factors meet. */
export function factorTypeOf({ arithmetic }: ContractProblem): 'f32' | 's32' {
  return arithmetic ? 's32' : 'f32';
}

/** A factor at `point`, from what was loaded there, by way of the problem's `rightValue` if that is given. */
export function factorAt(
  builder: ValueBuilder,
  point: Point,
  loaded: Value,
  value: Expression | undefined,
  type: ScalarType,
): Value {
  return builder.convert(value ? point.define(resultOf(loaded.type), loaded).evaluate(value) : loaded, type);
}

/**
 * The left factor at `point`, whose step of the sum is that of `origin`. A last word that lacks elements is loaded from
 * as many earlier, so it stays inside the row, and then shifted. That step must be a constant.
 */
export function loadLeft(
  context: KernelContext,
  { axes, left }: ContractProblem,
  point: Point,
  origin: readonly Value[],
): Value {
  if (left.lacking === undefined) return point.load(left);
  const { builder } = context;
  const { index, mask } = point.locate(left, true);
  const back = origin[axes.length - 1].constant === extent.concrete(axes[axes.length - 1].size) - 1 ? left.lacking : 0;
  const word = builder.loadWord(context.buffer(left), builder.sub(index, back), mask);
  const dropped = back * bitsOf(left.dtype);
  return back === 0 || word.constant === 0
    ? word
    : builder.and(builder.shiftRight(word, dropped), 2 ** (32 - dropped) - 1);
}

export function multiplyAdd(
  builder: ValueBuilder,
  { arithmetic }: ContractProblem,
  left: Value,
  right: Value,
  sum: Value,
): Value {
  switch (arithmetic) {
    case 'integers':
      return builder.add(builder.mul(left, right), sum);
    case 'unsignedBytes':
      return builder.dot('dotBytes', left, right, sum);
    case 'signedBytes':
      return builder.dot('dotBytes', right, left, sum);
    case 'shorts':
      return builder.dot('dotShorts', left, right, sum);
    case 'bfloats':
      return builder.dot('dotBfloats', left, right, sum);
    default:
      return builder.fma(left, right, sum);
  }
}

/** One term of a contraction without dot products, for the reduce family. `right` replaces the problem's own. */
export function termOf(problem: ContractProblem, right: Access = problem.right): Expression {
  const { left, rightValue } = problem;
  const rewriter = new Rewriter((same) => same, [[resultOf(scalarTypeOf(right.dtype)), load(right)]]);
  const factors = [load(left), rightValue ? rewriter.expression(rightValue) : load(right)];
  return apply(
    'mul',
    factors.map((factor) => convert(factor, sumTypeOf(problem))),
  );
}

/** A pair, and a step by itself: together they keep two adders and two multiply-adders equally busy. */
export const PAIRED_STEPS = 3;

/** What follows the steps of a balanced row, and how many elements that is. */
export const [ROW_SCALE, ROW_CORRECTION, ROW_EXTRAS] = [0, 1, 2];

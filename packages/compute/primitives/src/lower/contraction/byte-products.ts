// Neither a CPU's dot product of bytes nor a matrix unit knows zero points. So, over the terms that lie inside the
// source, Σ (a - za)(w - zw) is computed as Σ a(w + shift) - (zw + shift) Σ a - za Σ (w - zw). The dot product takes one
// unsigned and one signed factor, which the shift provides. The last two sums are small problems of their own.

import { ONES, SIGN_SHIFT } from '../../families/products.js';
import { temporaryOver } from '../../families/split.js';
import { locate } from '../../problem/access.js';
import {
  apply,
  constant,
  convert,
  type Expression,
  INTEGER_RESULT,
  load,
  position,
  sumOf,
} from '../../problem/expression.js';
import { linear } from '../../problem/linear.js';
import { type Axis, axesWith, type ContractProblem, sizeOf, spaceOf } from '../../problem/problem.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { type Contraction, parametersOf, storesOf } from './operands.js';

/** Flipping these turns signed bytes into unsigned ones that are 128 more, and back. */
const SIGN_BITS = 0x80808080;

/** `problem` is the contraction in words, or in bytes with the arithmetic `integers`. */
export function addByteProducts(program: ProgramBuilder, contraction: Contraction, problem: ContractProblem): void {
  const [isSigned, hasSignedWeights] = [contraction.src, contraction.weights].map(({ view }) => view.dtype === 's8');
  const shift = problem.arithmetic || isSigned !== hasSignedWeights ? 0 : isSigned ? SIGN_SHIFT : -SIGN_SHIFT;
  const [srcZero, weightsZero] = [contraction.src, contraction.weights].map(
    (operand) => parametersOf(program, contraction, operand).zeroPoints,
  );
  const less = (sum: Expression, factor: Expression, other: Expression): Expression =>
    apply('sub', [sum, apply('mul', [factor, other])]);

  let sum = INTEGER_RESULT;
  if (weightsZero || shift !== 0) {
    const offset = weightsZero ? apply('add', [weightsZero, shift]) : constant(shift, 's32');
    sum = less(sum, offset, sumSource(program, problem, isSigned));
  }
  if (srcZero) {
    const taps = axesWith(problem, 'reduced').filter((axis) => meetsPadding(problem, axis));
    const inner = axesWith(problem, 'reduced').filter((axis) => !taps.includes(axis));
    const count = convert(position(linear(problem.axes.length, {}, sizeOf(contraction, inner))), 's32');
    const value = weightsZero ? less(INTEGER_RESULT, weightsZero, count) : INTEGER_RESULT;
    sum = less(sum, srcZero, sumWeights(program, problem, taps, hasSignedWeights, value));
  }
  program.add({
    ...problem,
    arithmetic: problem.arithmetic ?? (isSigned ? 'signedBytes' : 'unsignedBytes'),
    ...(shift !== 0 && { rightValue: apply('flip', [INTEGER_RESULT], SIGN_BITS) }),
    stores: storesOf(problem, sum),
  });
}

function meetsPadding({ left }: ContractProblem, axis: number): boolean {
  return left.bounds.some(({ position }) => position.coefficients[axis] !== 0);
}

/** Sums `term` over the `reduced` axes, for each point of the `kept` ones, and gives the result. */
function addSums(
  program: ProgramBuilder,
  problem: ContractProblem,
  kept: readonly number[],
  reduced: readonly number[],
  term: Expression,
): Expression {
  const axes = problem.axes.map(
    ({ size }, axis): Axis =>
      reduced.includes(axis) ? { size, role: 'reduced' } : { size: kept.includes(axis) ? size : 1, role: 'kept' },
  );
  const target = temporaryOver(axes, kept, program.temporary.bind(program), 's32');
  program.add({ family: 'reduce', axes, stores: [{ value: sumOf(term, problem.left.bounds), target }] });
  return load(target);
}

function sumSource(program: ProgramBuilder, problem: ContractProblem, isSigned: boolean): Expression {
  const word = load(problem.left);
  const term = problem.arithmetic ? convert(word, 's32') : apply('dotBytes', isSigned ? [ONES, word] : [word, ONES]);
  return addSums(program, problem, axesWith(problem, 'kept', 'row'), axesWith(problem, 'reduced'), term);
}

/** First for each of the `taps`, with `value` made of that sum, and then over the taps that lie inside the source. */
function sumWeights(
  program: ProgramBuilder,
  problem: ContractProblem,
  taps: readonly number[],
  areSigned: boolean,
  value: Expression,
): Expression {
  const axes = problem.axes.map(
    ({ size, role }, axis): Axis => ({ size: role === 'row' ? 1 : size, role: taps.includes(axis) ? 'kept' : role }),
  );
  const [batch, column] = [axesWith(problem, 'kept'), axesWith(problem, 'column')];
  const target = temporaryOver(axes, [...batch, ...taps, ...column], program.temporary.bind(program), 's32');
  program.add({
    ...problem,
    axes,
    left: locate(program.table(Int32Array.of(problem.arithmetic ? 1 : ONES)), spaceOf({ axes }), [
      linear(axes.length, {}),
    ]),
    arithmetic: problem.arithmetic ?? (areSigned ? 'unsignedBytes' : 'signedBytes'),
    stores: [{ value, target }],
  });
  if (problem.left.bounds.length === 0) return load(target);
  const rows = axesWith(problem, 'row').filter((axis) => meetsPadding(problem, axis));
  return addSums(program, problem, [...batch, ...rows, ...column], taps, load(target));
}

// Winograd's inner product, for cores whose adders work beside their multiply-adders. Two terms take one multiplication:
//   a₀b₀ + a₁b₁ = (a₀ + b₁)(a₁ + b₀) - a₀a₁ - b₀b₁,
// and the last two products are summed once for each row and column. The sums would lose the smaller factor's digits,
// so both factors are first scaled to a like size.
import type { VectorCapabilities } from '@tsdnn/core';
import { ROW_EXTRAS, ROW_SCALE, ROW_SUM } from '../../families/products.js';
import { locate } from '../../problem/access.js';
import { apply, type Expression, load, loadFloat, RESULT } from '../../problem/expression.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { type Linear, linear } from '../../problem/linear.js';
import { type Axis, axesWith, type ContractProblem, sizeOf, spaceOf } from '../../problem/problem.js';
import { simplify } from '../../problem/simplify.js';
import { denseLayout, type View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { inBlock } from '../blocks.js';
import { axisOf, type Contraction, parametersOf, storesOf } from '../contraction/operands.js';
import { readableWeights } from '../weights.js';
import { chooseRows } from './plan.js';
import { type BalancedSizes, balancedParts, balancedSizesOf } from './weights.js';

/** The weights are balanced. Their scales, if any, are the same for all columns, and there are no other parameters. */
export function addPairedProducts(program: ProgramBuilder, contraction: Contraction): void {
  const { axes, src, weights, stores } = contraction;
  const space = spaceOf(contraction);
  const { view, panels } = readableWeights(program, weights.view, axisOf(weights, axesWith(contraction, 'column')[0]));
  const [left, right] = [locate(src.view, space, src.indices), locate(view, space, weights.indices)];
  // The scales travel as the problem's `rightValue`, until the copy of the rows takes them.
  const { scales } = parametersOf(program, contraction, weights);
  const problem = simplify<ContractProblem>({
    family: 'contract',
    axes,
    left,
    right,
    panels,
    stores,
    rightValue: scales,
  });
  const sizes = balancedSizesOf(weights.view);
  const block = chooseRows(problem, program.engine.capabilities as VectorCapabilities, sizes);
  if (!block) {
    addStages(program, problem, sizes);
    return;
  }
  const counts = block.map((size, axis) => extent.ceilDivide(problem.axes[axis].size, size));
  program.addPipeline(counts, (position) => addStages(program, inBlock(problem, block, position), sizes));
}

/** The position among the points along `axes`. */
function flatPosition(space: readonly Extent[], axes: readonly number[]): Linear {
  const { strides } = denseLayout(
    'f32',
    axes.map((axis) => space[axis]),
  );
  return linear(space.length, Object.fromEntries(axes.map((axis, at) => [axis, strides[at]])));
}

function addStages(
  program: ProgramBuilder,
  { rightValue: scales, ...problem }: ContractProblem,
  sizes: BalancedSizes<number>,
): void {
  const [, panels, steps, lanes] = sizes;
  const space = spaceOf(problem);
  const parts = balancedParts(problem.right.buffer, sizes);
  const [columnAxis] = axesWith(problem, 'column');
  const rowAxes = axesWith(problem, 'kept', 'row');
  const [row, step, column] = [rowAxes, axesWith(problem, 'reduced'), [columnAxis]].map((axes) =>
    flatPosition(space, axes),
  );
  const { offset, coefficients } = problem.right.address;
  const inMatrices = (step: Extent): Extent => extent.divideExactly(step, panels * steps * lanes) as Extent;
  const batch = axesWith(problem, 'kept').map((axis) => [axis, inMatrices(coefficients[axis])]);
  const matrix = linear(space.length, Object.fromEntries(batch), inMatrices(offset));

  // An odd number of vectors keeps the rows of a tile out of one another's cache sets.
  const pitch = (Math.ceil((steps + ROW_EXTRAS) / lanes) | 1) * lanes;
  const copy = program.temporary('f32', [sizeOf(problem, rowAxes), pitch]);
  const left = locate(copy, space, [row, step]);
  const element = scales ? apply('mul', [loadFloat(problem.left), scales]) : loadFloat(problem.left);
  const value = apply('mul', [element, load(locate(parts.stepScales, space, [matrix, step]))]);
  const axes = problem.axes.map(
    ({ size, role }): Axis => ({ size: role === 'column' ? 1 : size, role: role === 'reduced' ? role : 'kept' }),
  );
  program.add({ family: 'reduce', axes, stores: [{ value, target: left }], balancesRows: true });

  const ofRow = (extra: number): Expression =>
    load(locate(copy, space, [row, linear(space.length, {}, steps + extra)]));
  const ofColumn = (part: View): Expression => load(locate(part, space, [matrix, column]));
  const sum = apply('sub', [apply('sub', [RESULT, ofRow(ROW_SUM)]), ofColumn(parts.columnSums)]);
  const result = apply('mul', [apply('mul', [sum, ofColumn(parts.columnScales)]), ofRow(ROW_SCALE)]);
  program.add({ ...problem, left, isPaired: true, stores: storesOf(problem, result) });
}

// Winograd's inner product, for cores whose adders work beside their multiply-adders. Two terms take one multiplication:
//   a₀b₀ + a₁b₁ = (a₀ + b₁)(a₁ + b₀) - a₀a₁ - b₀b₁,
// and the last two products are summed once for each row and column. The sums would lose the smaller factor's digits,
// so both factors are first scaled to a like size. Rows or weights that allow no such scaling get plain sums.
import { ROW_CORRECTION, ROW_EXTRAS, ROW_SCALE } from '../../families/products.js';
import { locate } from '../../problem/access.js';
import { apply, type Expression, load, loadFloat, RESULT } from '../../problem/expression.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { type Linear, linear } from '../../problem/linear.js';
import { type Axis, axesWith, sizeOf, spaceOf } from '../../problem/problem.js';
import { denseLayout, type View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { axisOf, type Contraction, parametersOf, storesOf } from '../contraction/operands.js';
import { readableWeights } from '../weights.js';
import { balancedParts, balancedSizesOf } from './weights.js';

/** The weights are balanced. Their scales, if any, are the same for all columns, and there are no other parameters. */
export function addPairedProducts(program: ProgramBuilder, contraction: Contraction): void {
  const { axes, src, weights } = contraction;
  const space = spaceOf(contraction);
  const [rowAxes, columnAxes] = [axesWith(contraction, 'kept', 'row'), axesWith(contraction, 'column')];
  const { view, panels } = readableWeights(program, weights.view, axisOf(weights, columnAxes[0]));
  const right = locate(view, space, weights.indices);
  const sizes = balancedSizesOf(weights.view);
  const [, panelCount, steps, lanes] = sizes;
  const parts = balancedParts(right.buffer, sizes);

  // The weights' own order numbers the matrices and the steps.
  const inWeights = (own: readonly number[], unit: number): Linear => ({
    offset: 0,
    coefficients: right.address.coefficients.map((step, axis) =>
      own.includes(axis) ? extent.floorDivide(step, unit) : 0,
    ),
  });
  const matrix = inWeights(axesWith(contraction, 'kept'), panelCount * steps * lanes);
  const step = inWeights(axesWith(contraction, 'reduced'), lanes);
  const [row, column] = [rowAxes, columnAxes].map((own) => flatPosition(space, own));

  // An odd number of vectors keeps the rows of a tile out of one another's cache sets.
  const pitch = (Math.ceil((steps + ROW_EXTRAS) / lanes) | 1) * lanes;
  const copy = program.temporary('f32', [sizeOf(contraction, rowAxes), pitch]);
  const left = locate(copy, space, [row, step]);
  const { scales } = parametersOf(program, contraction, weights);
  const element = loadFloat(locate(src.view, space, src.indices));
  const stepScale = load(locate(parts.stepScales, space, [matrix, step]));
  const value = apply('mul', [scales ? apply('mul', [element, scales]) : element, stepScale]);
  const copyAxes = axes.map(
    ({ size, role }): Axis => ({ size: role === 'column' ? 1 : size, role: role === 'reduced' ? role : 'kept' }),
  );
  program.add({ family: 'reduce', axes: copyAxes, stores: [{ value, target: left }], balancesRows: true });

  const ofRow = (extra: number): Expression =>
    load(locate(copy, space, [row, linear(space.length, {}, steps + extra)]));
  const ofColumn = (part: View): Expression => load(locate(part, space, [matrix, column]));
  const correction = apply('add', [ofRow(ROW_CORRECTION), ofColumn(parts.columnCorrections)]);
  const result = apply('mul', [apply('mul', [RESULT, ofColumn(parts.columnScales)]), ofRow(ROW_SCALE)]);
  const stores = storesOf(contraction, result);
  program.add({ family: 'contract', axes, left, right, panels, isPaired: true, correction, stores });
}

/** The position among the points along `axes`. */
function flatPosition(space: readonly Extent[], axes: readonly number[]): Linear {
  const { strides } = denseLayout(
    'f32',
    axes.map((axis) => space[axis]),
  );
  return linear(space.length, Object.fromEntries(axes.map((axis, at) => [axis, strides[at]])));
}

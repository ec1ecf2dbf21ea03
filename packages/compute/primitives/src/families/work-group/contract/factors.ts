// The two factors of a contraction, described alike. The kernel tells them apart only by how the target runs.
import type { Access } from '../../../problem/access.js';
import { type Expression, load, resultOf } from '../../../problem/expression.js';
import * as extent from '../../../problem/extent.js';
import { axesWith, type ContractProblem, type Panels } from '../../../problem/problem.js';
import { Rewriter } from '../../../problem/rewriter.js';
import { isAligned } from '../../lanes.js';
import { SCALAR, type Vectorization } from '../../tile.js';
import { lastOf, stepAlong, vectorAlong } from '../contiguity.js';
import { WIDEST_LANES } from '../device.js';

export interface Factor {
  /** With panels, the address has one more coordinate than the problem has axes: the number of the panel. */
  readonly access: Access;
  readonly panels?: Panels;
  /** The problem's `rightValue`, if this is its right factor. */
  readonly value?: Expression;
  /** The axes along which only this factor varies. Flattened, they are one side of the matrix of sums. */
  readonly side: readonly number[];
  /** Whether it runs through memory along the sum, rather than along its side. */
  readonly runsAlongSum: boolean;
  readonly vector: Vectorization;
}

/** The factors for the sides of a tile: first its height, and then its width, along which the target runs. */
export function factorsOf(problem: ContractProblem): [Factor, Factor] {
  const rows = plainFactor(problem, problem.left, axesWith(problem, 'row'));
  const right = problem.panels
    ? packedFactor(problem, problem.panels)
    : plainFactor(problem, problem.right, axesWith(problem, 'column'));
  const columns = { ...right, value: problem.rightValue };
  const [rowStep, columnStep] = [rows, columns].map(({ side }) => stepAlong(problem.stores[0].target, lastOf(side)));
  return columnStep <= rowStep ? [rows, columns] : [columns, rows];
}

/** What the factor's elements stand for. */
export function decodedOf({ access, value }: Factor): Expression {
  const loaded = load(access);
  return value ? new Rewriter((same) => same, [[resultOf(loaded.type), loaded]]).expression(value) : loaded;
}

function plainFactor(problem: ContractProblem, access: Access, side: readonly number[]): Factor {
  const sum = lastOf(axesWith(problem, 'reduced'));
  const runsAlongSum = stepAlong(access, sum) < stepAlong(access, lastOf(side));
  const axis = runsAlongSum ? sum : lastOf(side);
  const vector = access.lookups.length > 0 ? SCALAR : vectorAlong(withoutEpilogue(problem), axis, access);
  return { access, side, runsAlongSum, vector };
}

function packedFactor(problem: ContractProblem, panels: Panels): Factor {
  const { right } = problem;
  const [column] = axesWith(problem, 'column');
  const coefficients = [...right.address.coefficients.with(column, 1), extent.subtract(panels.stride, panels.width)];
  const access = { ...right, address: { ...right.address, coefficients } };
  // The last panel is whole, so a vector may reach past the last column, though not in the scales and zero points.
  const mayOverhang = !problem.rightValue || extent.isMultiple(problem.axes[column].size, WIDEST_LANES);
  const vector = { axis: column, lanes: WIDEST_LANES };
  return {
    access,
    panels,
    side: [column],
    runsAlongSum: false,
    vector: mayOverhang && isAligned(access, vector) ? vector : SCALAR,
  };
}

/** What is fused behind the sums has no say in how the factors are loaded. */
export function withoutEpilogue(problem: ContractProblem): ContractProblem {
  return { ...problem, stores: [] };
}

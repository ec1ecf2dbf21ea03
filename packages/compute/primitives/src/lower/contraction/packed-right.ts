// Gives a CPU's contraction a copy of its right factor in panels, which each run makes anew.
import { type Access, locate } from '../../problem/access.js';
import type { Expression } from '../../problem/expression.js';
import * as extent from '../../problem/extent.js';
import { alwaysHolds, compose, identityIndices, linear } from '../../problem/linear.js';
import { axesWith, type ContractProblem, spaceOf } from '../../problem/problem.js';
import { Rewriter } from '../../problem/rewriter.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { axesOf } from '../elementwise.js';

/** Into the copy's space: the problem's axes with panels in place of the columns, and then the columns of a panel. */
class PanelRewriter extends Rewriter {
  constructor(
    private readonly problem: ContractProblem,
    private readonly column: number,
    space: readonly extent.Extent[],
  ) {
    const lane = problem.axes.length;
    const real = { position: linear(lane + 1, { [column]: space[lane], [lane]: 1 }), limit: problem.axes[column].size };
    const coordinates = identityIndices(lane + 1).with(column, real.position);
    super((old) => compose(old, coordinates, lane + 1), [], alwaysHolds(real, space) ? [] : [real]);
  }

  override access(access: Access): Access {
    const { right, panels } = this.problem;
    const moved = super.access(access);
    if (!panels || access.buffer !== right.buffer) return moved;
    const coefficients = moved.address.coefficients.with(this.column, panels.stride);
    return { ...moved, address: { ...moved.address, coefficients } };
  }
}

/**
 * The copy holds `value`, an f32 or an s32 that may load the present factor at any of its steps. `reduced` are the axes
 * of the sum, in the order that they get in a panel.
 */
export function packRight(
  program: ProgramBuilder,
  problem: ContractProblem,
  value: Expression,
  reduced: readonly number[],
): ContractProblem {
  const width = program.schedule.panelWidth;
  const [column] = axesWith(problem, 'column');
  const lane = problem.axes.length;
  const batch = axesWith(problem, 'kept').filter((axis) => problem.right.address.coefficients[axis] !== 0);
  const order = [...batch, column, ...reduced, lane];
  const sizes = spaceOf(problem).map((size, axis) => (order.includes(axis) ? size : 1));
  const space = [...sizes.with(column, extent.ceilDivide(sizes[column], width)), width];

  const own = identityIndices(space.length);
  const copy = program.temporary(
    value.type === 'f32' ? 'f32' : 's32',
    order.map((axis) => space[axis]),
  );
  const target = locate(
    copy,
    space,
    order.map((axis) => own[axis]),
  );
  const stores = [{ value: new PanelRewriter(problem, column, space).expression(value), target }];
  program.add({ family: 'map', axes: axesOf(space), stores });

  const { coefficients } = target.address;
  const right = { ...target, address: { offset: 0, coefficients: coefficients.slice(0, lane).with(column, 1) } };
  return { ...problem, right, panels: { width, stride: coefficients[column] } };
}

// Reads vectors across the grain of memory by transposing a square in registers, which is far quicker than gathering.
import type { Value, ValueBuilder } from '@tsdnn/kernel';
import type { Access } from '../../problem/access.js';
import type { Problem } from '../../problem/problem.js';
import type { KernelContext } from '../context.js';
import { lanesWhere } from '../lanes.js';
import { Tile, type Vectorization } from '../tile.js';

/** Swaps the off-diagonal blocks, at each block size in turn. */
function transpose(builder: ValueBuilder, rows: readonly Value[]): Value[] {
  const lanes = rows.length;
  const square = [...rows];
  for (let distance = lanes / 2; distance >= 1; distance /= 2) {
    const isUpper = lanesWhere(builder, lanes, (lane) => (lane & distance) !== 0);
    for (let row = 0; row < lanes; row++) {
      if (row & distance) continue;
      const [low, high] = [square[row], square[row + distance]];
      square[row] = builder.select(isUpper, builder.swapLanes(high, distance), low);
      square[row + distance] = builder.select(isUpper, high, builder.swapLanes(low, distance));
    }
  }
  return square;
}

/** Whether `access` is scattered along `vectorAxis` and contiguous along `across`. */
export function isTransposable(access: Access, vectorAxis: number, across: number): boolean {
  const { dtype, address, bounds, lookups } = access;
  return (
    dtype !== 's64' &&
    lookups.length === 0 &&
    address.coefficients[across] === 1 &&
    address.coefficients[vectorAxis] !== 0 &&
    address.coefficients[vectorAxis] !== 1 &&
    bounds.every(({ position }) => position.coefficients[across] === 0 || position.coefficients[across] === 1)
  );
}

/** The vectors at `origin` and the following steps along `across`: one for each lane, of which `count` are real. */
export function loadTransposed(
  context: KernelContext,
  problem: Problem,
  access: Access,
  origin: readonly Value[],
  { axis, lanes }: Vectorization,
  across: number,
  count: Value,
): Value[] {
  const { builder } = context;
  const tile = new Tile(context, origin, { axis: across, lanes });
  const mask = builder.firstLanes(count, lanes);
  const size = context.extent(problem.axes[axis].size);
  const rows = Array.from({ length: lanes }, (_, step) => {
    const guard = builder.lt(builder.add(origin[axis], step), size);
    return tile.at({ [axis]: step }, { guard, mask }).load(access);
  });
  return transpose(builder, rows);
}

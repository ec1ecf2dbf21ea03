// Gives each group of a contraction one tile of the sums.
import type { Value } from '@tsdnn/kernel';
import type { Extent } from '../../../problem/extent.js';
import * as extent from '../../../problem/extent.js';
import { axesWith } from '../../../problem/problem.js';
import { FlatAxes } from '../flat-axes.js';
import type { GroupContext } from '../group-context.js';
import type { TilePosition } from './epilogue.js';
import type { Factor } from './factors.js';

/** Groups go down this many tiles before they go across, so that those that run together share both factors. */
const BAND_HEIGHTS = [8, 4, 2, 1];

export interface TileGrid {
  readonly count: Extent;
  tileAt(number: Value): TilePosition;
}

export function tileGrid(context: GroupContext, factors: readonly Factor[], lengths: readonly number[]): TileGrid {
  const { builder, problem } = context;
  const batches = new FlatAxes(problem, axesWith(problem, 'kept'));
  const [down, across] = factors.map(({ side }, at) => new FlatAxes(problem, side).blocks(lengths[at]));
  const band = BAND_HEIGHTS.find((height) => extent.isMultiple(down, height)) as number;
  const grid = [batches.count, extent.floorDivide(down, band), across, band];
  return {
    count: extent.product(grid),
    tileAt(number) {
      const [batchNumber, bandNumber, column, row] = context.unflatten(number, grid);
      const batch = { coordinates: batches.locate(context, batchNumber).coordinates };
      return { batch, blocks: [builder.add(builder.mul(bandNumber, band), row), column], lengths };
    },
  };
}

export function forEachTile(
  context: GroupContext,
  factors: readonly Factor[],
  lengths: readonly number[],
  body: (position: TilePosition) => void,
): void {
  const grid = tileGrid(context, factors, lengths);
  context.forEachGroup(grid.count, (group) => body(grid.tileAt(group)));
}

/** The steps of `depth` terms that make the sum. */
export function stepsOf(context: GroupContext, depth: number): Value {
  const { problem } = context;
  return context.extent(new FlatAxes(problem, axesWith(problem, 'reduced')).blocks(depth));
}

// Gives each group of a contraction one tile of the sums.
import type { Value } from '@tsdnn/kernel';
import type { Extent } from '../../../problem/extent.js';
import * as extent from '../../../problem/extent.js';
import { axesWith } from '../../../problem/problem.js';
import { FlatAxes } from '../flat-axes.js';
import type { GroupContext } from '../group-context.js';
import type { TilePosition } from './epilogue.js';
import type { Factor } from './factors.js';

/**
 * Groups go down this many tiles before they go across, or twice as many if the tiles are wide. Those that run together
 * then cover about a square, and share both factors.
 */
const BAND_HEIGHT = 8;

export interface TileGrid {
  readonly count: Extent;
  tileAt(number: Value): TilePosition;
}

export function tileGrid(context: GroupContext, factors: readonly Factor[], lengths: readonly number[]): TileGrid {
  const { builder, problem } = context;
  const batches = new FlatAxes(problem, axesWith(problem, 'kept'));
  const [down, across] = factors.map(({ side }, at) => new FlatAxes(problem, side).blocks(lengths[at]));
  const band = lengths[1] > lengths[0] ? 2 * BAND_HEIGHT : BAND_HEIGHT;
  const grid = [batches.count, extent.multiply(down, across)];
  const rowAndColumn = (number: Value): Value[] => {
    if (across === 1) return [number, context.extent(0)];
    const [rows, columns] = [down, across].map((count) => builder.max(context.extent(count), 1));
    const bandTiles = builder.mul(columns, band);
    const [first, within] = [builder.mul(builder.div(number, bandTiles), band), builder.rem(number, bandTiles)];
    // The last band may be lower. The clamps tell range analysis what the count of tiles sees to.
    const height = extent.isMultiple(down, band) ? band : builder.max(builder.min(builder.sub(rows, first), band), 1);
    return [
      builder.min(builder.add(first, builder.rem(within, height)), builder.sub(rows, 1)),
      builder.min(builder.div(within, height), builder.sub(columns, 1)),
    ];
  };
  return {
    count: extent.product(grid),
    tileAt(number) {
      const [batchNumber, within] = context.unflatten(number, grid);
      const batch = { coordinates: batches.locate(context, batchNumber).coordinates };
      return { batch, blocks: rowAndColumn(within), lengths };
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

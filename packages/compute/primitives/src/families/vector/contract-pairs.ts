// What a register tile does to multiply in pairs, as `ContractProblem.isPaired` defines it. Its sums go row by row.
import type { Value } from '@tsdnn/kernel';
import type { Access } from '../../problem/access.js';
import type { Expression } from '../../problem/expression.js';
import type { KernelContext } from '../context.js';
import { Tile, type Vectorization } from '../tile.js';
import type { PanelReader } from './contract-panels.js';

export interface PairedTile {
  readonly context: KernelContext;
  readonly origin: readonly Value[];
  /** The rows lie along the axis before this one's. */
  readonly vector: Vectorization;
  /** In each row. */
  readonly vectors: number;
}

/** Gives whether the tile's rows allow pairs. If so, the sums of a pass whose `firstStep` is 0 start from `correction`. */
export function startPairs(
  { context, origin, vector, vectors }: PairedTile,
  correction: Expression,
  firstStep: Value,
  sums: readonly Value[],
): Value {
  const { builder } = context;
  const tile = new Tile(context, origin, vector);
  for (const [at, sum] of sums.entries()) {
    const shifts = { [vector.axis - 1]: Math.floor(at / vectors), [vector.axis]: (at % vectors) * vector.lanes };
    builder.write(sum, tile.at(shifts).evaluate(correction));
  }
  const firsts = sums.filter((_, at) => at % vectors === 0).map((sum) => builder.read(sum));
  const total = builder.extract(
    firsts.reduce((all, first) => builder.add(all, first)),
    0,
  );
  const allowsPairs = builder.eq(total, total);
  builder.if(builder.or(builder.not(allowsPairs), builder.lt(0, firstStep)), () => {
    for (const sum of sums) builder.write(sum, 0);
  });
  return allowsPairs;
}

/** Adds the one product of the two steps at `origins` to each of `totals`. */
export function addPairs(
  { context, vector, vectors }: PairedTile,
  left: Access,
  origins: readonly (readonly Value[])[],
  read: PanelReader,
  totals: Value[],
): void {
  const { builder } = context;
  const rights = origins.map(read);
  const tiles = origins.map((origin) => new Tile(context, origin));
  for (let row = 0; row * vectors < totals.length; row++) {
    const lefts = tiles.map((tile) => builder.splat(tile.at({ [vector.axis - 1]: row }).load(left), vector.lanes));
    for (let column = 0, at = row * vectors; column < vectors; column++, at++) {
      const [first, second] = [0, 1].map((step) => builder.add(lefts[step], rights[1 - step][column]));
      totals[at] = builder.fma(first, second, totals[at]);
    }
  }
}

import type { Value } from '@tsdnn/kernel';
import { resultOf } from '../../../problem/expression.js';
import { costOf } from '../../analysis.js';
import { partOf } from '../../lanes.js';
import type { Point, Vectorization } from '../../tile.js';
import { lastOf, wideVectorAlong } from '../contiguity.js';
import { floorPowerOfTwo } from '../device.js';
import { FlatAxes } from '../flat-axes.js';
import { type GroupContext, type Place, storeAll } from '../group-context.js';
import type { Share } from './exchange.js';
import type { Factor } from './factors.js';

/** The scalar instructions that may be written out. A longer epilogue loops over the lines, and compiles sooner. */
const UNROLLED_COST = 512;

/** What it takes to find and check the address of a point. */
const POINT_COST = 4;

/** The loads of this many points are in flight together. More would take registers from the main loop. */
const POINTS_IN_FLIGHT = 4;

/** A group's tile: its number and its length along each factor's side. */
export interface TilePosition {
  readonly batch: Place;
  readonly blocks: readonly Value[];
  readonly lengths: readonly number[];
}

/** The vectors in which sums go through the epilogue. Narrow results may take up to `most` lanes. */
export function epilogueVector(
  { problem, capabilities }: GroupContext,
  factors: readonly Factor[],
  most: number,
): Vectorization {
  const axis = lastOf(factors[1].side);
  return wideVectorAlong(problem, axis, problem.stores[0].target, capabilities, most);
}

export function storeSums(
  context: GroupContext,
  factors: readonly Factor[],
  { batch, blocks, lengths }: TilePosition,
  share: Share,
): void {
  const { builder, problem } = context;
  const held = share.vectors[0][0].lanes;
  const vector = epilogueVector(context, factors, held);
  const { lanes } = vector;
  const [lines, columns] = factors.map(({ side }) => new FlatAxes(problem, side, { [vector.axis]: lanes }));
  const firstLanes = Array.from({ length: held / lanes }, (_, part) => part * lanes);

  const pointsOf = (line: Value, sums: readonly Value[]): Point[] => {
    const place = lines.locate(context, blocks[0], lengths[0], share.lineAt(line));
    return sums.flatMap((sum, at) =>
      firstLanes.map((first) => {
        const offset = builder.add(builder.div(share.starts[at], lanes), first / lanes);
        const column = columns.locate(context, blocks[1], lengths[1] / lanes, offset);
        return context
          .pointAt([batch, place, column], vector)
          .define(resultOf(sum.type), partOf(builder, sum, first, lanes));
      }),
    );
  };

  const cost = costOf(problem.stores.map((store) => store.value)) + POINT_COST / lanes;
  const lineCost = cost * share.starts.length * held;
  const round = context.capabilities.compactKernels
    ? 1
    : Math.min(share.vectors.length, floorPowerOfTwo(UNROLLED_COST / lineCost));
  builder.if(share.isUsed, () => {
    const queue = share.vectors.map((sums) => sums.map((sum) => builder.variable(sum)));
    builder.loop(0, queue.length, round, (first) => {
      const waiting = queue.map((sums) => sums.map((variable) => builder.read(variable)));
      const points = waiting.slice(0, round).flatMap((sums, at) => pointsOf(builder.add(first, at), sums));
      while (points.length > 0) storeAll(points.splice(0, POINTS_IN_FLIGHT), problem.stores);
      // Registers cannot be indexed, so the lines that are left move up.
      for (const [at, sums] of waiting.slice(round).entries()) {
        for (const [block, sum] of sums.entries()) builder.write(queue[at][block], sum);
      }
    });
  });
}

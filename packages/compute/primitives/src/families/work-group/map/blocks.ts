// Transposes whose two sides both move in vectors. Each thread turns a small block round in its registers.
import { bitsOf, type WorkGroupCapabilities } from '@tsdnn/core';
import { type Generated, laneList } from '@tsdnn/kernel/lean';
import * as extent from '../../../problem/extent.js';
import type { MapProblem } from '../../../problem/problem.js';
import { typicalSize } from '../../analysis.js';
import type { LaunchDetails } from '../../context.js';
import type { Point, Vectorization } from '../../tile.js';
import { wideVectorAlong } from '../contiguity.js';
import { busyThreads, ceilPowerOfTwo, SECTOR_BYTES, usualGroup, WIDEST_LANES } from '../device.js';
import { FlatAxes } from '../flat-axes.js';
import { GroupContext, storeAll } from '../group-context.js';
import type { Transpose } from './transpose.js';

/** A thread's block is one vector each way. */
export type Block = readonly [read: Vectorization, written: Vectorization];

/** Larger blocks would take too many registers. */
const LONGEST_SIDE = 8;

/** The neighbouring threads that read one line between them. The others of a subgroup write whole sectors. */
const READING_THREADS = 8;

export function planBlocks(
  problem: MapProblem,
  { across, loads }: Transpose,
  capabilities: WorkGroupCapabilities,
): Block | undefined {
  const perThread = typicalSize(problem, [...problem.axes.keys()]) / busyThreads(capabilities);
  const most = Math.min(LONGEST_SIDE, Math.sqrt(perThread));
  const [read] = loads
    .map(({ access }) => wideVectorAlong(problem, across, access, capabilities, most))
    .sort((a, b) => a.lanes - b.lanes);
  const written = wideVectorAlong(problem, problem.axes.length - 1, problem.stores[0].target, capabilities, most);
  // A tile in local memory writes longer runs, which matters where they start within sectors and memory is busy.
  const { dtype, address } = problem.stores[0].target;
  const cutsSectors = !extent.isMultiple(address.coefficients[across], (8 * SECTOR_BYTES) / bitsOf(dtype));
  if (cutsSectors && most >= WIDEST_LANES) return undefined;
  return read && Math.min(read.lanes, written.lanes) >= WIDEST_LANES ? [read, written] : undefined;
}

export function generateBlocks(
  problem: MapProblem,
  capabilities: WorkGroupCapabilities,
  { loads }: Transpose,
  block: Block,
): Generated<LaunchDetails> {
  const context = new GroupContext(problem, capabilities, 'map_blocks', usualGroup(capabilities));
  const { builder, threads } = context;
  const [read, written] = block;
  const [lines, places] = block.map(({ axis, lanes }) => ceilPowerOfTwo(typicalSize(problem, [axis]) / lanes));
  const readers = Math.min(lines, threads, Math.max(READING_THREADS, threads / places));
  const steps = { [read.axis]: readers * read.lanes, [written.axis]: (threads / readers) * written.lanes };
  const tiles = new FlatAxes(problem, [...problem.axes.keys()], steps);

  context.forEachGroup(tiles.count, (group) => {
    const corner = { ...tiles.locate(context, group).coordinates };
    const cell = context.cell(0, readers).reverse();
    const isInside = block.map(({ axis, lanes }, at) => {
      corner[axis] = builder.add(corner[axis], builder.mul(cell[at], lanes));
      return builder.lt(corner[axis], context.extent(problem.axes[axis].size));
    });
    const inside = builder.and(isInside[0], isInside[1]);
    const pointsOf = (vector: Vectorization, { axis, lanes }: Vectorization): Point[] =>
      laneList(lanes).map((shift) =>
        context.pointAt([{ coordinates: { ...corner, [axis]: builder.add(corner[axis], shift) }, inside }], vector),
      );
    const [reads, writes] = [pointsOf(read, written), pointsOf(written, read)];
    for (const load of loads) {
      const vectors = reads.map((point) => point.load(load.access));
      for (const [lane, point] of writes.entries()) {
        point.define(load, builder.pack(vectors.map((vector) => builder.extract(vector, lane))));
      }
    }
    storeAll(writes, problem.stores);
  });
  return context.finish();
}

// Maps whose sources run across the target. Tiles turn round in local memory, so that both sides move whole lines.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import { ELEMENT_BYTES, type ElementType, type Generated, type Value } from '@tsdnn/kernel/lean';
import type { Access } from '../../../problem/access.js';
import { scalarTypeOf } from '../../../problem/expression.js';
import { expressionsOf, type MapProblem } from '../../../problem/problem.js';
import { typicalSize } from '../../analysis.js';
import type { LaunchDetails } from '../../context.js';
import type { Point } from '../../tile.js';
import { fastestLast, type Load, stepAlong } from '../contiguity.js';
import { busyThreads, ceilPowerOfTwo, floorPowerOfTwo, largestGroup, usualGroup } from '../device.js';
import { FlatAxes } from '../flat-axes.js';
import { GroupContext, storeAll } from '../group-context.js';

export interface Transpose {
  /** The axis that `loads` run along. The target runs along the last. */
  readonly across: number;
  readonly loads: readonly Load[];
  readonly threads: number;
  /** The tile's points along `across`, and along the last axis. */
  readonly height: number;
  readonly width: number;
}

/** The elements of a tile that each thread moves. More make longer runs in the target, whose cut lines cost most. */
const FEWEST_TURNS = 8;
const MOST_TURNS = 32;

/** The rest of a tile's area goes to its width. */
const TILE_HEIGHT = 32;

/** Below this size on either axis, the caches do as well as a tile would. */
const SHORTEST_SIDE = 8;

/** What a tile takes in local memory with its padding, at most. */
const PADDED_SHARE = 1 + 1 / SHORTEST_SIDE;

/** That of what `Point.load` gives. */
function valueTypeOf({ dtype, isRaw }: Access): ElementType {
  if (dtype === 'f64' || dtype === 's64') return dtype;
  return !isRaw && scalarTypeOf(dtype) === 'f32' ? 'f32' : 's32';
}

export function planTranspose(problem: MapProblem, capabilities: WorkGroupCapabilities): Transpose | undefined {
  const axes = [...problem.axes.keys()];
  const last = axes.length - 1;
  const directionOf = ({ access }: Load): number => fastestLast(access, axes)[last];
  const crossing = expressionsOf(problem)
    .filter((node) => node.kind === 'load')
    .filter(({ access }) => access.lookups.length === 0 && Number.isFinite(stepAlong(access, last)))
    .filter((load) => directionOf(load) !== last && stepAlong(load.access, directionOf(load)) < SHORTEST_SIDE);
  if (crossing.length === 0) return undefined;
  const across = directionOf(crossing[0]);
  const [rows, columns] = [across, last].map((axis) => ceilPowerOfTwo(typicalSize(problem, [axis])));
  const filling = capabilities.compactKernels ? 1 : typicalSize(problem, axes) / busyThreads(capabilities);
  // Without a tile, a source is read once for each of its few rows, and a large one then comes from memory again.
  if (columns < SHORTEST_SIDE || (rows < SHORTEST_SIDE && filling < MOST_TURNS)) return undefined;

  const cellBytes = Math.max(...crossing.map(({ access }) => ELEMENT_BYTES[valueTypeOf(access)]));
  const fitting = capabilities.localMemoryBytes / cellBytes / crossing.length / PADDED_SHARE;
  const isLarge = filling >= 2 * MOST_TURNS && fitting >= 2 * usualGroup(capabilities) * MOST_TURNS;
  const threads = Math.min(largestGroup(capabilities), (isLarge ? 2 : 1) * usualGroup(capabilities));
  const area = threads * floorPowerOfTwo(Math.max(FEWEST_TURNS, Math.min(MOST_TURNS, fitting / threads, filling)));
  const height = Math.min(rows, area, Math.max(TILE_HEIGHT, area / columns));
  const width = area / height;
  const room = Math.floor(capabilities.localMemoryBytes / ((area + width) * cellBytes));
  const loads = crossing.filter((load) => directionOf(load) === across).slice(0, room);
  return { across, loads, threads, height, width };
}

export function generateTranspose(
  problem: MapProblem,
  capabilities: WorkGroupCapabilities,
  { across, loads, threads, height, width }: Transpose,
): Generated<LaunchDetails> {
  const context = new GroupContext(problem, capabilities, 'map_transpose', threads);
  const { builder } = context;
  const last = problem.axes.length - 1;
  const tiles = new FlatAxes(problem, [...problem.axes.keys()], { [across]: height, [last]: width });
  // An odd pitch puts the cells of a row, as well as those of a column, in different banks.
  const pitch = height + 1;
  const locals = loads.map(({ access }) => builder.local(valueTypeOf(access), width * pitch));
  const turns = [...Array((height * width) / threads).keys()];

  context.forEachGroup(tiles.count, (group) => {
    const corner = tiles.locate(context, group).coordinates;
    const visit = (row: Value, column: Value): { point: Point; slot: Value } => {
      const coordinates = { ...corner, [across]: builder.add(corner[across], row) };
      coordinates[last] = builder.add(corner[last], column);
      const [first, second] = [across, last].map((axis) =>
        builder.lt(coordinates[axis], context.extent(problem.axes[axis].size)),
      );
      const point = context.pointAt([{ coordinates, inside: builder.and(first, second) }]);
      return { point, slot: builder.add(builder.mul(column, pitch), row) };
    };

    const reads = turns.map((turn) => context.cell(turn, height)).map(([column, row]) => visit(row, column));
    loads.forEach(({ access }, at) => {
      const values = reads.map(({ point }) => point.load(access));
      for (const turn of turns) builder.store(locals[at], reads[turn].slot, values[turn]);
    });
    builder.barrier();
    const points = turns.map((turn) => {
      const { point, slot } = visit(...context.cell(turn, width));
      for (const [at, load] of loads.entries()) {
        point.define(load, builder.load(locals[at], slot));
      }
      return point;
    });
    storeAll(points, problem.stores);
  });
  return context.finish();
}

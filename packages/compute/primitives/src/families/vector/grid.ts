// The register tiles that cover a problem's outputs, and how tasks share them out.
import type { VectorCapabilities } from '@tsdnn/core';
import type { Value } from '@tsdnn/kernel';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { type Problem, type Space, sizeOf } from '../../problem/problem.js';
import type { Routine } from '../../problem/routine.js';
import { estimateMicroseconds } from '../analysis.js';
import type { KernelContext } from '../context.js';
import type { Vectorization } from '../tile.js';
import { forEachTile, type Segment, type TilePlace, tileCount } from './segments.js';

/** Below this, meeting another thread at the end of the launch costs about as much as it saves. */
const SMALLEST_TASK_MICROSECONDS = 1.5;

/** Enough for a thread that finishes early to take work from one that was held up. */
const TASKS_PER_THREAD = 8;

export function lanesOf({ vectorBytes }: VectorCapabilities): number {
  return vectorBytes / Float32Array.BYTES_PER_ELEMENT;
}

/** How many tasks the problem is worth. */
export function taskTarget(problem: Problem | Routine, capabilities: VectorCapabilities): number {
  return tasksWorth(estimateMicroseconds(problem), capabilities);
}

export function tasksWorth(microseconds: number, { computeUnits }: VectorCapabilities): number {
  const worthwhile = Math.floor(microseconds / SMALLEST_TASK_MICROSECONDS);
  if (computeUnits === 1 || worthwhile <= computeUnits) return Math.max(1, Math.min(worthwhile, computeUnits));
  return computeUnits * Math.min(TASKS_PER_THREAD, Math.floor(worthwhile / computeUnits));
}

export type Range = readonly [from: Value, to: Value];

/** Part `part` of `parts` nearly equal runs of `total` items. */
export function share(context: KernelContext, total: Extent, parts: Extent, part: Value): Range {
  const { builder } = context;
  const items = context.extent(total);
  const divisor = builder.max(context.extent(parts), 1);
  const boundary = (at: Value): Value => builder.div(builder.mul(at, items), divisor);
  return [boundary(part), boundary(builder.add(part, 1))];
}

/** `origin` with the `axes` set to the coordinates that `flat` stands for. */
export function placeAxes(
  context: KernelContext,
  problem: Space,
  origin: readonly Value[],
  axes: readonly number[],
  flat: Value,
): Value[] {
  const coordinates = context.unflatten(
    flat,
    axes.map((axis) => problem.axes[axis].size),
  );
  return origin.map((coordinate, axis) => coordinates[axes.indexOf(axis)] ?? coordinate);
}

export function zeroOrigin(context: KernelContext, problem: Space): Value[] {
  return problem.axes.map(() => context.extent(0));
}

/** Tiles of several points along `axis`, for each coordinate of the `outer` axes. */
export interface RowTiling {
  readonly outer: readonly number[];
  /** Absent when the problem has no axis to spare. */
  readonly axis: number | undefined;
  readonly segments: readonly Segment[];
}

export function rowTileCount(problem: Space, { outer, segments }: RowTiling): Extent {
  return extent.multiply(sizeOf(problem, outer), tileCount(segments));
}

/** Runs over a range of all the row tiles. `body` gets `origin` moved to the tile. */
export function forEachRowTile(
  context: KernelContext,
  problem: Space,
  { outer, axis, segments }: RowTiling,
  origin: readonly Value[],
  [from, to]: Range,
  body: (origin: Value[], tile: TilePlace) => void,
): void {
  const { builder } = context;
  const perLine = builder.max(context.extent(tileCount(segments)), 1);
  const lines = builder.div(builder.add(to, builder.sub(perLine, 1)), perLine);
  const firstLine = outer.length === 0 ? context.extent(0) : builder.div(from, perLine);
  builder.loop(firstLine, outer.length === 0 ? 1 : lines, 1, (line) => {
    const lineOrigin = placeAxes(context, problem, origin, outer, line);
    const before = builder.mul(line, perLine);
    forEachTile(context, segments, builder.sub(from, before), builder.sub(to, before), (tile) => {
      const moved = axis === undefined ? lineOrigin : lineOrigin.with(axis, tile.start);
      body(moved, { ...tile, number: builder.add(before, tile.number) });
    });
  });
}

/** The masks of a tile's `count` vectors, which start at `origin`. Only the last vector of an axis can be partial. */
export function vectorMasks(
  context: KernelContext,
  problem: Space,
  { axis, lanes }: Vectorization,
  origin: readonly Value[],
  count: number,
): (Value | undefined)[] {
  const { builder } = context;
  const { size } = problem.axes[axis];
  const masks = new Array<Value | undefined>(count).fill(undefined);
  if (extent.isMultiple(size, lanes)) return masks;
  const remaining = builder.sub(context.extent(size), builder.add(origin[axis], (count - 1) * lanes));
  const last = builder.firstLanes(remaining, lanes);
  return last.constant === 1 ? masks : masks.with(count - 1, last);
}

// Cuts an axis into register tiles. Tiles that can share their code form a segment.
import type { Value } from '@tsdnn/kernel';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { type Bound, extremes } from '../../problem/linear.js';
import type { KernelContext } from '../context.js';

/** Up to this many tiles that touch padding get code of their own on each side. More share code, with checks. */
const MOST_PEELED_TILES = 2;

/** `count` consecutive tiles of `size` steps each. */
export interface Segment {
  readonly count: Extent;
  readonly size: number;
}

/** The coordinates from `start` to before `end`. */
export type Interval = readonly [start: number, end: number];

export function tileCount(segments: readonly Segment[]): Extent {
  return segments.reduce((sum: Extent, { count }) => extent.add(sum, count), 0);
}

/** Whole tiles, and then what is left. */
export function wholeTiles(length: Extent, size: number): Segment[] {
  const count = extent.floorDivide(length, size);
  const rest = extent.subtract(length, extent.multiply(count, size));
  const tail = typeof rest === 'number' ? { count: 1, size: rest } : { count: rest, size: 1 };
  return withoutEmpty([{ count, size }, tail]);
}

/**
 * Tiles of nearly equal size, so that none is too small to keep the arithmetic units busy. Those that reach outside
 * `interior` are set apart, which frees the others of all checks.
 */
export function evenTiles(length: Extent, largest: number, interior?: Interval): Segment[] {
  if (typeof length !== 'number') return wholeTiles(length, largest);
  const count = Math.ceil(length / largest);
  const size = Math.ceil(length / count);
  const shortfall = count * size - length;
  if (!interior || count === 1 || (interior[0] <= 0 && interior[1] >= length)) {
    return withoutEmpty([
      { count: count - shortfall, size },
      { count: shortfall, size: size - 1 },
    ]);
  }
  // The first and last tile have their own code anyway, so they take up the shortfall.
  const first = size - Math.floor(shortfall / 2);
  const last = size - Math.ceil(shortfall / 2);
  const before = Math.min(count - 2, Math.max(0, Math.ceil((interior[0] - first) / size)));
  const after = Math.min(count - 2 - before, Math.max(0, Math.ceil((length - last - interior[1]) / size)));
  const edge = (tiles: number): Segment[] =>
    tiles < MOST_PEELED_TILES ? Array(tiles).fill({ count: 1, size }) : [{ count: tiles, size }];
  const middle = { count: count - 2 - before - after, size };
  return withoutEmpty([{ count: 1, size: first }, ...edge(before), middle, ...edge(after), { count: 1, size: last }]);
}

function withoutEmpty(segments: readonly Segment[]): Segment[] {
  return segments.filter(({ count, size }) => count !== 0 && size !== 0);
}

/** The coordinates along `axis` at which the bounds that move with it hold, whatever the other coordinates are. */
export function interiorOf(bounds: readonly Bound[], axis: number, space: readonly Extent[]): Interval {
  let [start, end] = [0, Infinity];
  for (const { position, limit } of bounds) {
    const step = position.coefficients[axis];
    if (step === 0) continue;
    const [least, most] = extremes(position, space.with(axis, 1));
    const room = extent.subtract(limit, most);
    if (typeof step !== 'number' || step < 0 || typeof least !== 'number' || typeof room !== 'number') return [0, 0];
    start = Math.max(start, Math.ceil(-least / step));
    end = Math.min(end, Math.ceil(room / step));
  }
  return [start, end];
}

export interface TilePlace {
  /** The tile's first step, and how many it has. */
  readonly start: Value;
  readonly size: number;
  /** Among all tiles of the segments. */
  readonly number: Value;
}

/** Runs over the tiles numbered from `from` to before `to`. `body` is built once for each segment. */
export function forEachTile(
  context: KernelContext,
  segments: readonly Segment[],
  from: Value,
  to: Value,
  body: (tile: TilePlace) => void,
): void {
  const { builder } = context;
  let firstTile: Extent = 0;
  let firstStep: Extent = 0;
  for (const { count, size } of segments) {
    const first = context.extent(firstTile);
    const shift = context.extent(extent.subtract(firstStep, extent.multiply(firstTile, size)));
    firstTile = extent.add(firstTile, count);
    firstStep = extent.add(firstStep, extent.multiply(count, size));
    builder.loop(builder.max(from, first), builder.min(to, context.extent(firstTile)), 1, (counter) => {
      const number = count === 1 ? first : counter;
      body({ start: builder.add(builder.mul(number, size), shift), size, number });
    });
  }
}

export function forEveryTile(
  context: KernelContext,
  segments: readonly Segment[],
  body: (tile: TilePlace) => void,
): void {
  forEachTile(context, segments, context.extent(0), context.extent(tileCount(segments)), body);
}

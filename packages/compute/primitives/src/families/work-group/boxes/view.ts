// Finds out whether a copy engine can move the tiles of an access as boxes, and how it must see the tensor for that.
import { bitsOf, MAX_TENSOR_AXES, type WindowAxis, type WorkGroupCapabilities } from '@tsdnn/core';
import { BANK_ROW_BYTES, LIMIT_32, PIECE_BYTES } from '@tsdnn/kernel/lean';
import type { Access } from '../../../problem/access.js';
import type { Extent } from '../../../problem/extent.js';
import * as extent from '../../../problem/extent.js';
import { extremes, linear } from '../../../problem/linear.js';
import { lastOf } from '../contiguity.js';
import { type Dimension, dimensionsOf, endsWith, flattened, merged, movesWith, originOf } from './dimensions.js';

/** A tile takes `length` points of some axes, which are counted through as one. */
export interface Run {
  readonly axes: readonly number[];
  readonly length: number;
  /** Whether the tile must have zeros past their end, or store nothing there. If not, it may have anything. */
  readonly isExact: boolean;
}

/** A tile is `inner.length / lineLength` boxes, each of `lines.length` lines. */
export interface BoxView {
  readonly access: Access;
  readonly inner: Run;
  readonly lines: Run;
  readonly lineLength: number;
  /** As in a tensor map. */
  readonly rounds?: boolean;
  readonly offset: Extent;
  /** Innermost first. Those of the lines' axes come next, the last axis first. */
  readonly dimensions: readonly Dimension[];
  /** If the lines are not simply neighbours along one dimension. */
  readonly window?: readonly WindowAxis[];
}

/** All that tells how a tile lies in local memory. */
export type BoxShape = Pick<BoxView, 'access' | 'inner' | 'lines' | 'lineLength'>;

/** The bits of a window's corners and shifts, by the number of its axes. */
const WINDOW_BITS = [0, 16, 8, 5];
const LARGEST_WINDOW_STEP = 8;

/** `access` is contiguous along the last of the inner axes. */
export function boxViewOf(
  access: Access,
  space: readonly Extent[],
  inner: Run,
  lines: Run,
  capabilities: WorkGroupCapabilities,
): BoxView | undefined {
  const innermost = lastOf(inner.axes);
  const all = access.lookups.length === 0 ? dimensionsOf(access, space, [innermost, ...lines.axes]) : undefined;
  if (!all) return undefined;
  const ownOf = (axes: readonly number[]): Dimension[] =>
    axes.flatMap((axis) => all.filter((own) => movesWith(own, axis)));
  const along = ownOf(lines.axes).reverse();
  const elementBytes = bitsOf(access.dtype) / 8;
  const perPiece = PIECE_BYTES / elementBytes;
  for (const isFlat of [true, false]) {
    const across = ownOf(isFlat ? inner.axes : [innermost]);
    const own = [...across, ...along];
    const first = isFlat ? flattened(across, inner.axes, space) : across[0];
    if (first?.stride !== 1 || new Set(own).size < own.length) continue;
    const others = all.filter((dimension) => !own.includes(dimension));
    const shape = asTiles(space, lines, [first, ...along], others) ?? asWindow(space, lines, [first, ...along], others);
    if (!shape?.dimensions.every((dimension) => isShort(dimension, capabilities.maxAllocationBytes / elementBytes)))
      continue;
    const [{ position }, ...outer] = shape.dimensions;
    const offset = originOf(access, shape.dimensions);
    const steps = [
      offset,
      position.offset,
      ...position.coefficients.with(innermost, 0),
      ...outer.map(({ stride }) => stride),
    ];
    if (
      !steps.every((step) => extent.isMultiple(step, perPiece)) ||
      (!isFlat && position.coefficients[innermost] !== 1)
    )
      continue;
    const mayOverhang = isFlat || (inner.axes.length === 1 && !inner.isExact);
    for (let lineLength = BANK_ROW_BYTES / elementBytes; lineLength >= perPiece; lineLength /= 2) {
      const fits = inner.length % lineLength === 0 && (mayOverhang || extent.isMultiple(space[innermost], lineLength));
      if (fits) return { access, inner, lines, lineLength, offset, ...shape };
    }
  }
  return undefined;
}

type Geometry = Pick<BoxView, 'dimensions' | 'window'>;

/** Whether a box may simply go on along `dimension`, which the first of the lines' axes moves. */
function runsOn(space: readonly Extent[], { axes, length, isExact }: Run, dimension: Dimension): boolean {
  const count = extent.product(axes.map((axis) => space[axis]));
  const isSafe = !isExact || endsWith(dimension, axes[0], space) || extent.isMultiple(count, length);
  return isSafe && dimension.position.coefficients[axes[0]] === 1;
}

function asTiles(
  space: readonly Extent[],
  lines: Run,
  [inner, ...along]: Dimension[],
  others: Dimension[],
): Geometry | undefined {
  const isSingle = along.length === 1 && runsOn(space, lines, along[0]);
  const second = flattened(along.toReversed(), lines.axes, space) ?? (isSingle ? along[0] : undefined);
  const rest = others.toSorted((a, b) => extent.typical(a.stride) - extent.typical(b.stride));
  let first: Dimension | undefined = inner;
  while (first && 2 + rest.length > MAX_TENSOR_AXES) first = merged(first, rest.shift() as Dimension);
  return first && second && { dimensions: [first, second, ...rest] };
}

/** A window has no dimensions but those of its lines, so taps and batches become shifts, or part of the innermost. */
function asWindow(
  space: readonly Extent[],
  lines: Run,
  leading: Dimension[],
  others: Dimension[],
): Geometry | undefined {
  const axes = lines.axes.toReversed();
  const hasBatch = axes.length > 1 && runsOn(space, lines, leading[axes.length]);
  const spatial = leading.slice(1, hasBatch ? -1 : undefined);
  const bits = WINDOW_BITS[spatial.length];
  if (bits === undefined) return undefined;
  let first: Dimension | undefined = leading[0];
  for (const other of others) {
    const joined = spatial.map((dimension) => merged(dimension, other));
    const at = joined.findIndex((dimension, axis) => dimension && windowAxisOf(space, dimension, axes[axis], bits));
    if (at >= 0) spatial[at] = joined[at] as Dimension;
    else first &&= merged(first, other);
  }
  const window = spatial.flatMap((dimension, at) => windowAxisOf(space, dimension, axes[at], bits) ?? []);
  if (!first || window.length < spatial.length) return undefined;
  const single: Dimension = { position: linear(space.length, {}), size: 1, stride: 0, isBounded: false };
  return { dimensions: [first, ...spatial, hasBatch ? leading[axes.length] : single], window };
}

function windowAxisOf(
  space: readonly Extent[],
  { position, size }: Dimension,
  axis: number,
  bits: number,
): WindowAxis | undefined {
  const step = position.coefficients[axis];
  if (typeof step !== 'number' || step < 1 || step > LARGEST_WINDOW_STEP) return undefined;
  const [first, last] = extremes({ ...position, coefficients: position.coefficients.with(axis, 0) }, space);
  if (typeof first !== 'number' || typeof last !== 'number' || last - first >= 2 ** bits) return undefined;
  // Any end will do that lies after the last pixel, and no further than the next one would.
  const beyond = extent.subtract(extent.add(extent.multiply(space[axis], step), first), size);
  const overhang = extent.range(beyond)[0];
  const fits = (corner: number): boolean => corner >= -(2 ** (bits - 1)) && corner < 2 ** (bits - 1);
  return extent.range(beyond)[1] - step < overhang && fits(first) && fits(overhang)
    ? { first, overhang, step }
    : undefined;
}

/** A box has coordinates of 32 bits. */
function isShort({ size, stride }: Dimension, elements: number): boolean {
  return Math.min(extent.range(size)[1], elements / extent.range(stride)[0]) < LIMIT_32;
}

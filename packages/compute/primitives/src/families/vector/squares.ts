// Maps that transpose their sources in squares. The lines of a square often lie a power of two apart, and then push
// each other out of the first cache, unless the squares are halved or go along a diagonal.
import type { VectorCapabilities } from '@tsdnn/core';
import type { Value, ValueBuilder } from '@tsdnn/kernel';
import type { Access } from '../../problem/access.js';
import * as extent from '../../problem/extent.js';
import { type Problem, sourcesOf } from '../../problem/problem.js';
import { typicalSize } from '../analysis.js';
import type { Vectorization } from '../tile.js';
import { MOST_VECTORS, type TileShape } from './tile-shape.js';
import { lineElementsOf, setsReached, sourcesInMemory } from './traffic.js';
import { isTransposable } from './transpose.js';

/** What any first cache holds of lines that lie a page apart. */
const LINES_IN_A_SET = 8;

/** With so few sets for the lines of one square, the next square should take others. */
const CROWDED_SETS = 4;

export function chooseSquares(
  problem: Problem,
  capabilities: VectorCapabilities,
  { axis, lanes }: Vectorization,
  rowAxis: number,
): TileShape {
  const [{ target }] = problem.stores;
  const source = sourcesOf(problem).find((access) => isTransposable(access, axis, rowAxis)) as Access;
  const isInMemory = sourcesInMemory(problem, capabilities).length > 0;
  // In memory, a narrow target's lines are best filled at one go, though the squares then outgrow the registers.
  const width = Math.min(lineElementsOf(target.dtype), typicalSize(problem, [axis]));
  const vectors = isInMemory ? Math.max(1, Math.min(MOST_VECTORS, Math.floor(width / lanes))) : 1;
  const shape = { kind: 'transpose', rows: lanes, vectors, rowAxis } as const;

  const [sourceSets, targetSets] = [setsReached(source, axis), setsReached(target, rowAxis)];
  // Halves read the source twice, which is cheap only while its own lines stay.
  const isHalved = targetSets === 1 && lanes > LINES_IN_A_SET && sourceSets >= lanes && !isInMemory;
  if (isHalved) return { ...shape, rows: lanes / 2 };
  const { size } = problem.axes[rowAxis];
  const skew = Math.max(lanes, lineElementsOf(source.dtype));
  const wraps = typeof size === 'number' && size % skew === 0 && size > skew;
  const hasDiagonal = wraps && typicalSize(problem, [axis]) > lineElementsOf(target.dtype);
  return hasDiagonal && Math.min(sourceSets, targetSets) <= CROWDED_SETS ? { ...shape, skew } : shape;
}

/** The tile that is taken in place of the one at `origin`. */
export function alongDiagonal(
  builder: ValueBuilder,
  { axes, stores }: Problem,
  { axis }: Vectorization,
  { skew, rowAxis, rows }: TileShape,
  origin: Value[],
): Value[] {
  if (skew === undefined || rowAxis === undefined) return origin;
  const line = builder.div(origin[axis], lineElementsOf(stores[0].target.dtype));
  const tile = builder.add(builder.div(origin[rowAxis], rows), builder.mul(line, skew / rows));
  return origin.with(rowAxis, builder.mul(builder.rem(tile, extent.concrete(axes[rowAxis].size) / rows), rows));
}

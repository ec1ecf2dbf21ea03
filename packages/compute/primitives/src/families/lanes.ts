// What is known of a vector's lanes while a kernel is built: which are on, and where the first lies.
import type { Value, ValueBuilder } from '@tsdnn/kernel/lean';
import type { Access } from '../problem/access.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import type { Linear } from '../problem/linear.js';
import type { Vectorization } from './tile.js';

export function lanesWhere(builder: ValueBuilder, lanes: number, holds: (lane: number) => boolean): Value {
  let bits = 0;
  for (let lane = 0; lane < lanes; lane++) if (holds(lane)) bits |= 1 << lane;
  return builder.lanePattern(bits, lanes);
}

/** Whether every vector of an access that is contiguous along the lanes starts at a multiple of them. */
export function isAligned({ address, lookups }: Access, vector: Vectorization): boolean {
  return startsVectors(address, vector, ...lookups.map((lookup) => lookup.stride));
}

/** Whether `linear` is a multiple of the lanes at the start of every vector, and `others` are too. */
export function startsVectors(linear: Linear, { axis, lanes }: Vectorization, ...others: Extent[]): boolean {
  return [linear.offset, ...linear.coefficients.with(axis, 0), ...others].every((step) =>
    extent.isMultiple(step, lanes),
  );
}

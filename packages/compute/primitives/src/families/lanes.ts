// A vector's lanes while a kernel is built: their values, which are on, and where the first lies.
import { laneList, type Value, type ValueBuilder } from '@tsdnn/kernel/lean';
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

export function scalarsOf(builder: ValueBuilder, vector: Value): Value[] {
  return laneList(vector.lanes).map((lane) => builder.extract(vector, lane));
}

/** `lanes` of the vector's own, from `first` on. */
export function partOf(builder: ValueBuilder, vector: Value, first: number, lanes: number): Value {
  return lanes === vector.lanes
    ? vector
    : builder.pack(laneList(lanes).map((lane) => builder.extract(vector, first + lane)));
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

// Vectors taken apart.
import { laneList, type Value, type ValueBuilder } from '@tsdnn/kernel/lean';

export function scalarsOf(builder: ValueBuilder, vector: Value): Value[] {
  return laneList(vector.lanes).map((lane) => builder.extract(vector, lane));
}

/** `lanes` of the vector's own, from `first` on. */
export function partOf(builder: ValueBuilder, vector: Value, first: number, lanes: number): Value {
  return lanes === vector.lanes
    ? vector
    : builder.pack(laneList(lanes).map((lane) => builder.extract(vector, first + lane)));
}

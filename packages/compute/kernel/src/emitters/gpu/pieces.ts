// A load, gather or store, cut into the accesses of a language that has neither masks nor gathers.
import { laneList, maskOf, patternHasLane, type Value } from '../../ir/kernel-function.js';

export interface Piece {
  /** The first of its lanes. */
  readonly lane: number;
  readonly lanes: number;
  /** Whether it is made, where that is known already. Otherwise a scalar mask, or a vector in which `lane` tells. */
  readonly condition: boolean | Value;
}

/** One for a whole access, or one for each lane if lanes differ in their address or their mask. */
export function piecesOf(access: Value): Piece[] {
  const mask = maskOf(access);
  const conditionOf = (lane: number): boolean | Value =>
    mask?.operation === 'lanePattern' ? patternHasLane(mask, lane) : (mask ?? true);
  if (access.operation !== 'gather' && (mask?.lanes ?? 1) === 1) {
    return [{ lane: 0, lanes: access.lanes, condition: conditionOf(0) }];
  }
  return laneList(access.lanes).map((lane) => ({ lane, lanes: 1, condition: conditionOf(lane) }));
}

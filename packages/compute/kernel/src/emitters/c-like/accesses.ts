// Loads, gathers and stores in a C-like language, which has neither masks nor gathers of its own.
import { type KernelBuffer, laneList, maskOf, patternHasLane, type Value } from '../../ir/kernel-function.js';
import type { Dialect, Place } from './dialect.js';
import { printConstant, printLane } from './expressions.js';

/** A part of an access that is one access of the language. `condition` is a boolean where it is known already. */
interface Piece extends Place {
  readonly condition: string | boolean;
}

/** Takes a `load` or a `gather`, and the text of each of its operands. */
export function printLoad(dialect: Dialect, access: Value, operands: readonly string[]): string {
  const parts = split(access, operands).map((piece) => {
    const { condition, lanes } = piece;
    if (condition === true) return dialect.load(piece);
    const zero = printConstant(dialect, { type: access.type, lanes }, 0);
    return condition === false ? zero : dialect.load(piece, { condition, zero });
  });
  return parts.length === 1 ? parts[0] : dialect.vector(access, parts);
}

/** Gives whole statements. */
export function printStore(dialect: Dialect, access: Value, operands: readonly string[]): string[] {
  return split(access, operands).flatMap((piece, lane) => {
    const { condition, lanes } = piece;
    if (condition === false) return [];
    const value = lanes === access.lanes ? operands[1] : printLane(operands[1], lane);
    const store = `${dialect.store(piece, value)};`;
    return condition === true ? store : `if (${condition}) { ${store} }`;
  });
}

/** One piece for a whole access, or one for each lane if lanes differ in their address or their mask. */
function split(access: Value, operands: readonly string[]): Piece[] {
  const mask = maskOf(access);
  const maskText = operands[operands.length - 1];
  const condition = (lane: number): string | boolean => {
    if (!mask) return true;
    if (mask.operation === 'lanePattern') return patternHasLane(mask, lane);
    return mask.lanes === 1 ? maskText : printLane(maskText, lane);
  };
  const buffer = access.buffer as KernelBuffer;
  const fixed = access.operands[0].constant;
  const index = fixed === undefined ? operands[0] : undefined;
  const offset = access.immediate + (fixed ?? 0);

  const isGather = access.operation === 'gather';
  if (!isGather && (mask?.lanes ?? 1) === 1) {
    return [{ buffer, lanes: access.lanes, index, offset, condition: condition(0) }];
  }
  return laneList(access.lanes).map((lane) => ({
    buffer,
    lanes: 1,
    index,
    ...(isGather ? { offset, laneOffset: printLane(operands[1], lane) } : { offset: offset + lane }),
    condition: condition(lane),
  }));
}

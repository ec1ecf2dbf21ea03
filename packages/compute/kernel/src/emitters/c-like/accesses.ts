// Loads, gathers and stores in a C-like language, which has neither masks nor gathers of its own.
import { type KernelBuffer, laneList, maskOf, patternHasLane, type Value } from '../../ir/kernel-function.js';
import type { Dialect } from './dialect.js';
import { printConstant, printLane } from './expressions.js';

/** A part of an access that is one access of the language. `condition` is a boolean where it is known already. */
interface Piece {
  readonly position: string;
  readonly lanes: number;
  readonly condition: string | boolean;
}

/** Takes a `load` or a `gather`, and the text of each of its operands. */
export function printLoad(dialect: Dialect, access: Value, operands: readonly string[]): string {
  const parts = split(dialect, access, operands).map(({ position, lanes, condition }) => {
    const zero = printConstant(dialect, { type: access.type, lanes }, 0);
    if (condition === false) return zero;
    const load = dialect.load(access.buffer as KernelBuffer, position, lanes);
    return condition === true ? load : dialect.guard(condition, load, zero);
  });
  return parts.length === 1 ? parts[0] : dialect.vector(access, parts);
}

/** Gives whole statements. */
export function printStore(dialect: Dialect, access: Value, operands: readonly string[]): string[] {
  return split(dialect, access, operands).flatMap(({ position, lanes, condition }, lane) => {
    if (condition === false) return [];
    const value = lanes === access.lanes ? operands[1] : printLane(operands[1], lane);
    const store = `${dialect.store(access.buffer as KernelBuffer, position, lanes, value)};`;
    return condition === true ? store : `if (${condition}) { ${store} }`;
  });
}

/** One piece for a whole access, or one for each lane if lanes differ in their address or their mask. */
function split(dialect: Dialect, access: Value, operands: readonly string[]): Piece[] {
  const mask = maskOf(access);
  const maskText = operands[operands.length - 1];
  const condition = (lane: number): string | boolean => {
    if (!mask) return true;
    if (mask.operation === 'lanePattern') return patternHasLane(mask, lane);
    return mask.lanes === 1 ? maskText : printLane(maskText, lane);
  };
  const position = (lane: number): string => {
    const offset = access.immediate + lane;
    const fixed = access.operands[0].constant;
    if (fixed !== undefined) return dialect.literal('index', fixed + offset);
    return offset === 0 ? operands[0] : `(${operands[0]} + ${dialect.literal('index', offset)})`;
  };
  // Range analysis does not see a gather's offsets, so their sum with the index may need 64 bits.
  const gathered = (lane: number): string =>
    `(${dialect.convert({ type: 's64', lanes: 1 }, 'index', position(0))} + ${printLane(operands[1], lane)})`;

  const isGather = access.operation === 'gather';
  if (!isGather && (mask?.lanes ?? 1) === 1) {
    return [{ position: position(0), lanes: access.lanes, condition: condition(0) }];
  }
  return laneList(access.lanes).map((lane) => ({
    position: isGather ? gathered(lane) : position(lane),
    lanes: 1,
    condition: condition(lane),
  }));
}

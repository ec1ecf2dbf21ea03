// Loads, gathers and stores in a C-like language, which has neither masks nor gathers of its own.
import type { KernelBuffer, Value } from '../../ir/kernel-function.js';
import { piecesOf } from '../gpu/pieces.js';
import type { Dialect, Place } from './dialect.js';
import { printConstant, printLane } from './expressions.js';

/** `condition` is a boolean where it is known already. */
interface PrintedPiece extends Place {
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

function split(access: Value, operands: readonly string[]): PrintedPiece[] {
  const mask = operands[operands.length - 1];
  const fixed = access.operands[0].constant;
  const offset = access.immediate + (fixed ?? 0);
  return piecesOf(access).map(({ lane, lanes, condition }) => ({
    buffer: access.buffer as KernelBuffer,
    lanes,
    index: fixed === undefined ? operands[0] : undefined,
    ...(access.operation === 'gather'
      ? { offset, laneOffset: printLane(operands[1], lane) }
      : { offset: offset + lane }),
    condition: typeof condition === 'boolean' ? condition : condition.lanes === 1 ? mask : printLane(mask, lane),
  }));
}

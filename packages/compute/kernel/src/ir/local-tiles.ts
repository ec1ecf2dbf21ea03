// Matrices in local memory, and the swizzle that spreads their lines over its banks.
import { constantTermOf, varyingPartOf } from '../passes/fold-constants.js';
import { BLOCK_LINES, MATRIX_ELEMENT_BYTES, type MatrixElement } from './fragments.js';
import type { LocalBuffer, Value } from './kernel-function.js';
import { ELEMENT_BYTES } from './operations.js';
import type { Input, ValueBuilder } from './value-builder.js';

export interface TileLayout {
  readonly element: MatrixElement;
  /** Whether a line in memory runs along the terms. If not, it is one term, and runs along the rows or columns. */
  readonly runsAlongSum: boolean;
  /** From one line in memory to the next. With a swizzle it is 16, 32, 64 or 128. */
  readonly lineBytes: number;
  /** If given, what does not fit a line goes on in a next panel of lines, this much further. */
  readonly panelBytes?: number;
  /** Asynchronous units and boxes always swizzle, and `opaque` units never do. */
  readonly isSwizzled: boolean;
}

export interface LocalTile extends TileLayout {
  /** Of any element type, which may differ from the tile's. */
  readonly buffer: LocalBuffer;
  /** In the buffer's elements. With a swizzle it lies at a multiple of eight lines in local memory, as do panels. */
  readonly start: Input;
}

/** The swizzle moves pieces of this size, which is also a line of a block. */
export const PIECE_BYTES = 16;

/** One pass through all banks, and the longest swizzled line. */
export const BANK_ROW_BYTES = 128;

/** A buffer so aligned suits every swizzle. */
export const SWIZZLE_ALIGNMENT: number = BLOCK_LINES * BANK_ROW_BYTES;

/** Where the byte at `offset` lies among swizzled lines. */
export function swizzleOffset(offset: number, lineBytes: number): number {
  return offset ^ ((Math.floor(offset / BANK_ROW_BYTES) % (lineBytes / PIECE_BYTES)) * PIECE_BYTES);
}

export function layoutOf({ element, runsAlongSum, lineBytes, panelBytes, isSwizzled }: TileLayout): TileLayout {
  return { element, runsAlongSum, lineBytes, panelBytes, isSwizzled };
}

/**
 * The index in the tile's buffer of element `position` of a line in memory. The tile's start and whole periods of the
 * swizzle are added last, so that the rest is shared and leaves loops. A constant term of `line` or `position` must not
 * be negative.
 */
export function tileIndex(builder: ValueBuilder, tile: LocalTile, line: Input, position: Input): Value {
  const unitBytes = ELEMENT_BYTES[tile.buffer.element];
  const elementBytes = MATRIX_ELEMENT_BYTES[tile.element];
  const inUnits = (elements: Value): Value =>
    elementBytes >= unitBytes
      ? builder.mul(elements, elementBytes / unitBytes)
      : builder.div(elements, unitBytes / elementBytes);
  const [lineRest, periods] = splitMultiples(builder, line, BLOCK_LINES);
  let outer = builder.add(tile.start, (periods * BLOCK_LINES * tile.lineBytes) / unitBytes);
  let within = builder.coerce(position, 'index');
  if (tile.panelBytes !== undefined) {
    const perLine = tile.lineBytes / elementBytes;
    const [rest, panels] = splitMultiples(builder, position, perLine);
    outer = builder.add(
      outer,
      builder.mul(builder.add(builder.div(rest, perLine), panels), tile.panelBytes / unitBytes),
    );
    within = builder.rem(rest, perLine);
  }
  let along = inUnits(within);
  if (tile.isSwizzled && tile.lineBytes > PIECE_BYTES) {
    const bankRow = builder.div(builder.rem(lineRest, BLOCK_LINES), BANK_ROW_BYTES / tile.lineBytes);
    along = bankRow.constant === 0 ? along : builder.xor(along, builder.mul(bankRow, PIECE_BYTES / unitBytes));
  }
  return builder.add(builder.add(builder.mul(lineRest, tile.lineBytes / unitBytes), along), outer);
}

/** Takes the multiples of `period` out of an index's constant term. */
function splitMultiples(builder: ValueBuilder, index: Input, period: number): [rest: Value, multiples: number] {
  const whole = builder.coerce(index, 'index');
  const fixed = constantTermOf(whole);
  return [builder.add(varyingPartOf(whole) ?? 0, fixed % period), Math.floor(fixed / period)];
}

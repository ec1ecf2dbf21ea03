// What matrix units may take as their factors, and how those lie in memory.
import { bitsOf, type DataType, type FactorType } from '@tsdnn/core';
import { BANK_ROW_BYTES, MATRIX_ELEMENT_BYTES, PIECE_BYTES, WORD_BYTES } from '@tsdnn/kernel/lean';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import type { FpmathMode } from '../../problem/problem.js';

const LINES_WORTH_PADDING = 4;

/** A `tf32` has the range and the digits of both 16-bit types, so it serves wherever one of those is allowed. */
const ROUNDED: Readonly<Record<FpmathMode, readonly FactorType[]>> = {
  strict: [],
  tf32: ['tf32'],
  f16: ['f16', 'tf32'],
  bf16: ['bf16', 'tf32'],
  any: ['bf16', 'f16', 'tf32'],
};

/** Whether a unit may multiply elements of `dtype` as floats of `type`: it holds them exactly, or may round them. */
export function takesAs(type: FactorType, dtype: DataType, fpmath: FpmathMode): boolean {
  if (type === 's8' || type === 'u8' || dtype === 'e8m0') return false;
  const bits = bitsOf(dtype);
  return dtype === type || bits <= 8 || (bits === 16 ? type === 'tf32' : bits === 32 && ROUNDED[fpmath].includes(type));
}

/** From one line of `length` elements to the next. It is whole pieces, and whole cache lines where that adds little. */
export function pitchOf(length: Extent, dtype: DataType): Extent {
  const bytes = bitsOf(dtype) / 8;
  const unit =
    (extent.typical(length) * bytes >= LINES_WORTH_PADDING * BANK_ROW_BYTES ? BANK_ROW_BYTES : PIECE_BYTES) / bytes;
  return extent.multiply(extent.ceilDivide(length, unit), unit);
}

export function storageOf(type: FactorType): DataType {
  return type === 'tf32' ? 'f32' : type;
}

/** The elements in the widest copy. */
export function perPieceOf(type: FactorType): number {
  return PIECE_BYTES / MATRIX_ELEMENT_BYTES[type];
}

/** Units turn only 16-bit elements as they read a tile that runs across the sum. */
export function canTurn(type: FactorType): boolean {
  return MATRIX_ELEMENT_BYTES[type] === WORD_BYTES / 2;
}

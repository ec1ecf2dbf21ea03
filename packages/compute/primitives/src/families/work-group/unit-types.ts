// How the factors of matrix units lie in memory.
import type { DataType, FactorType } from '@tsdnn/core';
import { MATRIX_ELEMENT_BYTES, PIECE_BYTES, WORD_BYTES } from '@tsdnn/kernel/lean';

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

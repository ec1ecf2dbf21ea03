// How a factor gets from global memory into a local tile that a matrix unit can read, and how that tile lies.
import { bitsOf, type FactorType, type MatrixUnit, type WorkGroupCapabilities } from '@tsdnn/core';
import {
  BANK_ROW_BYTES,
  COOPERATIVE_FEATURES,
  MATRIX_ELEMENT_BYTES,
  OPTIONAL_FEATURES,
  PIECE_BYTES,
  SWIZZLE_ALIGNMENT,
  type TileLayout,
  WORD_BYTES,
} from '@tsdnn/kernel/lean';
import type { Access } from '../../../../problem/access.js';
import { axesWith, type ContractProblem, sourcesOf } from '../../../../problem/problem.js';
import { footprintOf } from '../../../analysis.js';
import { startsVectors } from '../../../lanes.js';
import { SCALAR, type Vectorization } from '../../../tile.js';
import { reachOf, vectorAlong } from '../../contiguity.js';
import { canTurn, perPieceOf } from '../../unit-types.js';
import { isStoredAs } from '../factor-types.js';
import { type Factor, withoutEpilogue } from '../factors.js';

export interface Transfer {
  /** With the vectors in which it is read. */
  readonly factor: Factor;
  readonly type: FactorType;
  /**
   * - `copy`: its bytes go straight to local memory, while the thread goes on.
   * - `words`: they pass through registers, from a buffer that the kernel sees as words.
   * - `decoded`: a piece's worth of narrow elements is converted as it is loaded, and waits as words.
   * - `elements`: each one is loaded, converted if need be, and packed into a word.
   */
  readonly method: 'copy' | 'words' | 'decoded' | 'elements';
  /** Whether it runs along its side in global memory, but must run along the sum in local memory. */
  readonly isTurned: boolean;
  /** For a copy: whether its lines are soon read again, by a window's next taps or by the unit's other groups. */
  readonly isRepeated?: boolean;
}

export function planTransfer(
  problem: ContractProblem,
  factor: Factor,
  type: FactorType,
  unit: MatrixUnit,
  { features }: WorkGroupCapabilities,
): Transfer {
  const isTurned = !factor.runsAlongSum && !readsAlongSide(unit, type);
  const run = isStoredAs(factor, type) ? undefined : decodedRun(problem, factor, type, features);
  if (run) return { factor: { ...factor, vector: run }, type, isTurned, method: 'decoded' };
  const isUnchanged = isStoredAs(factor, type) && !isTurned;
  const vector = isUnchanged ? wholeVector(problem, factor, type) : SCALAR;
  const fillsWords = isUnchanged && vector.lanes * MATRIX_ELEMENT_BYTES[type] >= WORD_BYTES;
  const whole = { factor: { ...factor, vector }, type, isTurned };
  if (fillsWords && features.includes(COOPERATIVE_FEATURES.asyncCopies))
    return { ...whole, method: 'copy', isRepeated: slidesWindow(problem) };
  // A kernel sees each buffer as one type.
  const users = [...sourcesOf(problem), ...problem.stores.map(({ target }) => target)];
  const isAlone = users.filter(({ buffer }) => buffer === factor.access.buffer).length === 1;
  return fillsWords && isAlone ? { ...whole, method: 'words' } : { factor, type, isTurned, method: 'elements' };
}

/** The problem from which a kernel with these transfers declares its buffers. Nothing is loaded through its factors. */
export function withTransferredTypes(problem: ContractProblem, transfers: readonly Transfer[]): ContractProblem {
  const declared = (access: Access): Access => {
    const own = transfers.filter(({ factor }) => factor.access.buffer === access.buffer);
    if (own.some(({ method }) => method === 'words')) return { ...access, dtype: 's32' };
    return own.some(({ factor, type }) => isStoredAs(factor, type)) ? { ...access, isRaw: true } : access;
  };
  return { ...problem, left: declared(problem.left), right: declared(problem.right) };
}

/** A tile of `length` points along the side and `depth` terms. */
export function tileLayoutOf(
  { factor, type: element, isTurned }: Transfer,
  unit: MatrixUnit,
  length: number,
  depth: number,
): TileLayout & { readonly byteLength: number } {
  const runsAlongSum = factor.runsAlongSum || isTurned;
  const elementBytes = MATRIX_ELEMENT_BYTES[element];
  const [lines, bytes] = runsAlongSum ? [length, depth * elementBytes] : [depth, length * elementBytes];
  // Words that run along the side are read one by one, eight of them from each of four lines.
  const isReadInWords = !runsAlongSum && elementBytes === WORD_BYTES;
  if (unit.layout !== 'quads' || isReadInWords) {
    const lineBytes = bytes + (isReadInWords ? 2 : 1) * PIECE_BYTES;
    return { element, runsAlongSum, lineBytes, isSwizzled: false, byteLength: lines * lineBytes };
  }
  const lineBytes = Math.min(bytes, BANK_ROW_BYTES);
  const byteLength = Math.ceil((lines * bytes) / SWIZZLE_ALIGNMENT) * SWIZZLE_ALIGNMENT;
  const panelBytes = bytes > lineBytes ? lines * lineBytes : undefined;
  return { element, runsAlongSum, lineBytes, panelBytes, isSwizzled: true, byteLength };
}

/** Bytes or 4-bit elements along the sum that fill a piece. They share their address, scale and zero point. */
function decodedRun(
  problem: ContractProblem,
  { access, runsAlongSum, vector }: Factor,
  type: FactorType,
  features: readonly string[],
): Vectorization | undefined {
  if (
    !runsAlongSum ||
    vector.lanes === 1 ||
    bitsOf(access.dtype) > 8 ||
    !features.includes(OPTIONAL_FEATURES.wideVectors)
  )
    return undefined;
  const run = vectorAlong(withoutEpilogue(problem), vector.axis, access, perPieceOf(type));
  return run.lanes === perPieceOf(type) ? run : undefined;
}

/** Groups of channels do not count: each takes a small part of many lines, which would not stay in the cache. */
function slidesWindow(problem: ContractProblem): boolean {
  const { left } = problem;
  const overlaps = (reachOf(problem, left) * bitsOf(left.dtype)) / 8 > footprintOf(problem, left);
  return overlaps && axesWith(problem, 'kept').length === 0;
}

function readsAlongSide({ layout }: MatrixUnit, type: FactorType): boolean {
  return layout === 'opaque' || (layout === 'quads' && canTurn(type)) || MATRIX_ELEMENT_BYTES[type] === WORD_BYTES;
}

/** The widest vectors of at most one piece that are aligned, and lie either inside or outside of every bound. */
function wholeVector(problem: ContractProblem, { access, panels, vector }: Factor, type: FactorType): Vectorization {
  if (vector.lanes === 1) return SCALAR;
  const { axis } = vector;
  const widest = perPieceOf(type);
  const isWhole = (lanes: number): boolean =>
    access.bounds.every(({ position, limit }) => {
      const step = position.coefficients[axis];
      return step === 0 || (step === 1 && startsVectors(position, { axis, lanes }, limit));
    });
  let { lanes } = panels ? vector : vectorAlong(withoutEpilogue(problem), axis, access, widest);
  while (lanes > 1 && !isWhole(lanes)) lanes /= 2;
  return lanes === 1 ? SCALAR : { axis, lanes };
}

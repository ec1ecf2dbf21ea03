// Matrices in the registers of a unit's threads, and which elements each register holds.
import type { FactorType, MatrixUnit } from '@tsdnn/core';
import type { Value } from './kernel-function.js';

export type MatrixElement = FactorType | 'f32' | 's32';

/**
 * An element has a `line` and a `position` in it. Sums have the unit's rows as lines, and columns as positions. Both
 * factors have terms as positions: the left one's lines are rows, and the right one's are columns.
 */
export interface Fragment {
  readonly unit: MatrixUnit;
  readonly role: 'left' | 'right' | 'sums';
  readonly element: MatrixElement;
  readonly lines: number;
  readonly positions: number;
}

export const MATRIX_ELEMENT_BYTES: Readonly<Record<MatrixElement, 1 | 2 | 4>> = {
  f16: 2,
  bf16: 2,
  tf32: 4,
  s8: 1,
  u8: 1,
  f32: 4,
  s32: 4,
};

/** The `quads` layout is made of blocks of this many lines, each shared by a quad of threads. */
export const BLOCK_LINES = 8;
export const QUAD = 4;
export const BLOCK_THREADS: number = BLOCK_LINES * QUAD;

const REGISTER_BYTES = 4;

/** Enough arithmetic to find an element: on numbers for the interpreter, and on values for a kernel. */
export interface IndexArithmetic<Index> {
  add(a: Index, b: Index | number): Index;
  mul(a: Index, b: number): Index;
  div(a: Index, b: number): Index;
  rem(a: Index, b: number): Index;
}

export function fragmentOf(value: Value): Fragment {
  return value.detail as Fragment;
}

export function sumTypeFor(factor: FactorType): 'f32' | 's32' {
  return MATRIX_ELEMENT_BYTES[factor] === 1 ? 's32' : 'f32';
}

/** The elements in one register, at adjacent positions from the low bits up. Intel's left factors may not fill it. */
export function perRegisterOf({ unit, role, element }: Fragment): number {
  if (role === 'left' && unit.layout === 'columns') return unit.terms / unit.threads;
  return REGISTER_BYTES / MATRIX_ELEMENT_BYTES[element];
}

/** Of each thread. */
export function registersOf(fragment: Fragment): number {
  return (fragment.lines * fragment.positions) / fragment.unit.threads / perRegisterOf(fragment);
}

/** Where the block of a register of the `quads` layout starts, among the 16 rows of 32 threads. */
export function blockOf(fragment: Fragment, register: number): [line: number, position: number] {
  const [low, high] = [register % 2, Math.floor(register / 2)];
  const width = QUAD * perRegisterOf(fragment);
  if (fragment.role === 'left') return [low * BLOCK_LINES, high * width];
  if (fragment.role === 'right') return [high * BLOCK_LINES, low * width];
  // A thread has its sums in pairs, so a block takes two registers.
  return [(high % 2) * BLOCK_LINES, Math.floor(high / 2) * 2 * QUAD + low];
}

/** The first element in a register of `thread`, which is counted within its unit. */
export function placeOf<Index>(
  math: IndexArithmetic<Index>,
  fragment: Fragment,
  thread: Index,
  register: number,
): [line: Index, position: Index] {
  const { unit, role } = fragment;
  const perRegister = perRegisterOf(fragment);
  if (unit.layout !== 'quads') {
    const fixed = (value: number): Index => math.add(math.mul(thread, 0), value);
    return role === 'right'
      ? [thread, fixed(register * perRegister)]
      : [fixed(register), math.mul(thread, perRegister)];
  }
  const [line, position] = blockOf(fragment, register);
  const firstRow = math.mul(math.div(thread, BLOCK_THREADS), 2 * BLOCK_LINES);
  return [
    math.add(math.add(firstRow, math.div(math.rem(thread, BLOCK_THREADS), QUAD)), line),
    math.add(math.mul(math.rem(thread, QUAD), role === 'sums' ? 2 : perRegister), position),
  ];
}

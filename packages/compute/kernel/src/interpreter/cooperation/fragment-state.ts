// The registers of one fragment in all of a group's threads, and the matrices that they make up.
import {
  type Fragment,
  fragmentOf,
  type IndexArithmetic,
  MATRIX_ELEMENT_BYTES,
  type MatrixElement,
  perRegisterOf,
  placeOf,
  registersOf,
} from '../../ir/fragments.js';
import type { Value } from '../../ir/kernel-function.js';
import { floatOfBits, widenHalf } from '../floats.js';

const NUMBERS: IndexArithmetic<number> = {
  add: (a, b) => a + b,
  mul: (a, b) => a * b,
  div: (a, b) => Math.floor(a / b),
  rem: (a, b) => a % b,
};

const TF32_BITS = ~0x1fff;

/** Each takes an element in the low bits of a word. */
export const DECODERS: Readonly<Record<MatrixElement, (bits: number) => number>> = {
  f16: (bits) => floatOfBits(widenHalf(bits & 0xffff)),
  bf16: (bits) => floatOfBits(bits << 16),
  tf32: (bits) => floatOfBits(bits & TF32_BITS),
  s8: (bits) => (bits << 24) >> 24,
  u8: (bits) => bits & 0xff,
  f32: floatOfBits,
  s32: (bits) => bits,
};

export class FragmentState {
  readonly fragment: Fragment;
  readonly registers: number;
  /** Register `r` of thread `t` is at `t * registers + r`. */
  readonly words: Int32Array;
  /** For each thread: the stamp of the last asynchronous product that uses it, and the `beginProducts` before its last access. */
  readonly busyUntil: Int32Array;
  readonly touchedAt: Int32Array;
  /** For each word of one unit, the place of its first element: `line * positions + position`. */
  readonly places: Int32Array;
  private readonly perRegister: number;

  constructor(declaration: Value, groupSize: number) {
    const described = fragmentOf(declaration);
    const { unit } = described;
    // No kernel can tell how an opaque fragment lies, so its words simply follow the matrix.
    const isOpaque = unit.layout === 'opaque';
    this.fragment = described;
    this.perRegister = isOpaque ? 1 : perRegisterOf(described);
    this.registers = isOpaque
      ? Math.ceil((described.lines * described.positions) / unit.threads)
      : registersOf(described);
    this.words = new Int32Array(groupSize * this.registers);
    this.busyUntil = new Int32Array(groupSize);
    this.touchedAt = new Int32Array(groupSize);
    this.places = Int32Array.from({ length: (described.lines * described.positions) / this.perRegister }, (_, word) => {
      if (isOpaque) return word;
      const [line, position] = placeOf(NUMBERS, described, Math.floor(word / this.registers), word % this.registers);
      return line * described.positions + position;
    });
  }

  /** The words of the unit whose first thread is `first`. */
  wordsOf(first: number): Int32Array {
    return this.words.subarray(first * this.registers, first * this.registers + this.places.length);
  }

  /** Line by line. */
  matrixOf(first: number): Float64Array {
    const { perRegister, fragment } = this;
    const matrix = new Float64Array(fragment.lines * fragment.positions);
    const [decode, bits] = [DECODERS[fragment.element], 8 * MATRIX_ELEMENT_BYTES[fragment.element]];
    this.wordsOf(first).forEach((word, at) => {
      for (let part = 0; part < perRegister; part++) matrix[this.places[at] + part] = decode(word >> (part * bits));
    });
    return matrix;
  }
}

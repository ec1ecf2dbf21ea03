// The WebAssembly instructions that kernels use. A number above 0xff is a prefix byte and then twelve bits of opcode.
import type { ElementType, Operation } from '../../ir/operations.js';

export const VALUE_TYPES = { i32: 0x7f, i64: 0x7e, f32: 0x7d, f64: 0x7c, v128: 0x7b } as const;
export type ValueType = keyof typeof VALUE_TYPES;

/** A `v128` holds this many of the IR's 32-bit lanes. */
export const LANES = 4;
export const LANE_BYTES = 4;

/** The type of a block that leaves nothing on the stack. */
export const NO_RESULT = 0x40;

export const CONTROL = { block: 0x02, loop: 0x03, if: 0x04, else: 0x05, end: 0x0b, branchIf: 0x0d, select: 0x1b };
export const LOCAL = { get: 0x20, set: 0x21, tee: 0x22 };
export const CONSTANT = { i32: 0x41, i64: 0x42, f32: 0x43, f64: 0x44, v128: 0xfd00c };

/** How a value is laid out, which chooses among the forms of an instruction. */
export type Shape = 'i32' | 'i64' | 'f32' | 'f64' | 'i32x4' | 'f32x4';

/** The operations that are one instruction on their operands, in order. Integers are signed. */
export const DIRECT: Readonly<Record<Shape, Partial<Record<Operation, number>>>> = {
  i32: {
    ...{ eq: 0x46, ne: 0x47, lt: 0x48, le: 0x4c, not: 0x45 },
    // Only an index is divided. It is never negative, and unsigned division is the quicker.
    ...{ add: 0x6a, sub: 0x6b, mul: 0x6c, div: 0x6e, rem: 0x70 },
    ...{ and: 0x71, or: 0x72, xor: 0x73, shiftLeft: 0x74, shiftRight: 0x75 },
  },
  i64: {
    ...{ eq: 0x51, ne: 0x52, lt: 0x53, le: 0x57 },
    ...{ add: 0x7c, sub: 0x7d, mul: 0x7e, div: 0x7f, rem: 0x81, and: 0x83, or: 0x84, xor: 0x85 },
  },
  f32: {
    ...{ eq: 0x5b, ne: 0x5c, lt: 0x5d, le: 0x5f },
    ...{ abs: 0x8b, floor: 0x8e, round: 0x90, sqrt: 0x91, add: 0x92, sub: 0x93, mul: 0x94, div: 0x95 },
  },
  f64: {
    ...{ eq: 0x61, ne: 0x62, lt: 0x63, le: 0x65 },
    ...{ abs: 0x99, floor: 0x9c, round: 0x9e, sqrt: 0x9f, add: 0xa0, sub: 0xa1, mul: 0xa2, div: 0xa3 },
  },
  i32x4: {
    ...{ eq: 0xfd037, ne: 0xfd038, lt: 0xfd039, le: 0xfd03d },
    ...{ not: 0xfd04d, and: 0xfd04e, or: 0xfd050, xor: 0xfd051, shiftLeft: 0xfd0ab, shiftRight: 0xfd0ac },
    ...{ add: 0xfd0ae, sub: 0xfd0b1, mul: 0xfd0b5, min: 0xfd0b6, max: 0xfd0b8, dotHalves: 0xfd0ba },
  },
  f32x4: {
    ...{ eq: 0xfd041, ne: 0xfd042, lt: 0xfd043, le: 0xfd045, floor: 0xfd068, round: 0xfd06a },
    ...{ abs: 0xfd0e0, sqrt: 0xfd0e3, add: 0xfd0e4, sub: 0xfd0e5, mul: 0xfd0e6, div: 0xfd0e7 },
  },
};

/** From one shape to another. Those from floats saturate, and so never trap. */
export const CONVERSIONS: Readonly<Record<Shape, Partial<Record<Shape, number>>>> = {
  i32: { i64: 0xac, f32: 0xb2, f64: 0xb7 },
  i64: { i32: 0xa7, f32: 0xb4, f64: 0xb9 },
  f32: { i32: 0xfc000, i64: 0xfc004, f64: 0xbb },
  f64: { i32: 0xfc002, i64: 0xfc006, f32: 0xb6 },
  i32x4: { f32x4: 0xfd0fa },
  f32x4: { i32x4: 0xfd0f8 },
};

export const REINTERPRET_AS = { i32: 0xbc, f32: 0xbe };

export const VECTOR = {
  shuffle: 0xfd00d,
  splatInteger: 0xfd011,
  splatFloat: 0xfd013,
  extractInteger: 0xfd01b,
  extractFloat: 0xfd01f,
  bitSelect: 0xfd052,
  signBits: 0xfd0a4,
  /** `b < a ? b : a` and `a < b ? b : a`. */
  pseudoMinimum: 0xfd0ea,
  pseudoMaximum: 0xfd0eb,
};

export const RELAXED = { truncate: 0xfd101, multiplyAdd: 0xfd105, laneSelect: 0xfd10b };

export const VECTOR_MEMORY = { loadSplat: 0xfd009, store: 0xfd00b };

/** By the bytes of what they move: into or from one lane, and into the start of a vector. */
export const LANE_LOADS: Readonly<Record<number, number>> = { 1: 0xfd054, 2: 0xfd055, 4: 0xfd056 };
export const LANE_STORES: Readonly<Record<number, number>> = { 1: 0xfd058, 2: 0xfd059, 4: 0xfd05a, 8: 0xfd05b };
export const VECTOR_LOADS: Readonly<Record<number, number>> = { 4: 0xfd05c, 8: 0xfd05d, 16: 0xfd000 };

interface ElementOpcodes {
  readonly load: number;
  readonly store: number;
  /** These widen the first four elements of a vector to its four lanes. */
  readonly widen?: readonly number[];
}

export const ELEMENTS: Readonly<Record<Exclude<ElementType, 'f16'>, ElementOpcodes>> = {
  s32: { load: 0x28, store: 0x36 },
  s64: { load: 0x29, store: 0x37 },
  f32: { load: 0x2a, store: 0x38 },
  f64: { load: 0x2b, store: 0x39 },
  s8: { load: 0x2c, store: 0x3a, widen: [0xfd087, 0xfd0a7] },
  u8: { load: 0x2d, store: 0x3a, widen: [0xfd089, 0xfd0a9] },
  u16: { load: 0x2f, store: 0x3b, widen: [0xfd0a9] },
};

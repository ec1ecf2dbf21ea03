// What each lane-wise operation gives for one lane. The register that takes the result rounds an `f32` and wraps an
// integer. A double is wide enough that rounding twice cannot change an `f32` sum, product, quotient or root.
import type { Value } from '../ir/kernel-function.js';
import { isFloat, LIMIT_32, LIMIT_64, type Operation, type ScalarType } from '../ir/operations.js';
import {
  bitsOfFloat,
  floatOfBits,
  narrowToBfloat,
  narrowToHalf,
  roundToEven,
  widenHalf,
  withoutSubnormals,
} from './floats.js';

type Evaluator<Cell> = (a: Cell, b: Cell, c: Cell) => number | bigint;
type Evaluators<Cell> = Partial<Record<Operation, Evaluator<Cell>>>;

const ORDERING: Evaluators<number | bigint> = {
  min: (a, b) => (a < b ? a : b),
  max: (a, b) => (a > b ? a : b),
  lt: (a, b) => Number(a < b),
  le: (a, b) => Number(a <= b),
  eq: (a, b) => Number(a === b),
  ne: (a, b) => Number(a !== b),
};

const SUMS: Evaluators<number> = { add: (a, b) => a + b, sub: (a, b) => a - b };
const BITWISE: Evaluators<number> = { and: (a, b) => a & b, or: (a, b) => a | b, xor: (a, b) => a ^ b };
const FLOATS: Evaluators<number> = {
  ...ORDERING,
  ...SUMS,
  mul: (a, b) => a * b,
  div: (a, b) => a / b,
  abs: Math.abs,
  sqrt: Math.sqrt,
  floor: Math.floor,
  round: roundToEven,
};

const SPECIAL_FLOATS: Evaluators<number> = {
  exp2: (a) => withoutSubnormals(2 ** a),
  reciprocal: (a) => withoutSubnormals(1 / withoutSubnormals(a)),
  greatest: (a, b) => Math.max(a, b),
  least: (a, b) => Math.min(a, b),
  narrowHalf: (a) => narrowToHalf(bitsOfFloat(a)),
  narrowBfloat: (a) => narrowToBfloat(bitsOfFloat(a)),
  packHalves: (a, b) => (narrowToHalf(bitsOfFloat(a)) << 16) | narrowToHalf(bitsOfFloat(b)),
  packBfloats: (a, b) => (narrowToBfloat(bitsOfFloat(a)) << 16) | narrowToBfloat(bitsOfFloat(b)),
};

/** By the type of the operands. What is missing here is no operation of the IR. */
const EVALUATORS: { readonly [Type in ScalarType]: Evaluators<Type extends 's64' ? bigint : number> } = {
  bool: { ...BITWISE, not: (a) => a ^ 1 },
  s32: {
    ...ORDERING,
    ...SUMS,
    ...BITWISE,
    mul: Math.imul,
    addShorts: inHalves((a, b) => a + b),
    subShorts: inHalves((a, b) => a - b),
    mulShorts: inHalves(Math.imul),
    widenBytes: (a) => (a & 0xff) | ((a & 0xff00) << 8),
    dotBytes,
    dotHalves,
    dotShorts: (a, b, c) => c + dotHalves(a, b),
    dotBfloats,
    widenHalf: (a) => floatOfBits(widenHalf(a & 0xffff)),
  },
  f32: {
    ...FLOATS,
    ...SPECIAL_FLOATS,
    fma: fusedMultiplyAdd,
    roundBfloat: (a) => narrowToBfloat(bitsOfFloat(withoutSubnormals(a))),
  },
  f64: { ...FLOATS, fma: (a, b, c) => a * b + c },
  index: {
    ...ORDERING,
    ...SUMS,
    // Adding 0 turns -0 into the integer 0.
    mul: (a, b) => a * b + 0,
    div: (a, b) => Math.floor(a / b),
    rem: (a, b) => a % b,
    and: (a, b) => Number(BigInt(a) & BigInt(b)),
    or: (a, b) => Number(BigInt(a) | BigInt(b)),
    xor: (a, b) => Number(BigInt(a) ^ BigInt(b)),
  },
  s64: {
    ...ORDERING,
    add: (a, b) => a + b,
    sub: (a, b) => a - b,
    mul: (a, b) => a * b,
    div: (a, b) => a / b,
    rem: (a, b) => a % b,
  },
};

/** Gives nothing if the instruction is not lane-wise arithmetic, or does not take its operands' type. */
export function evaluatorOf({ operation, type, operands, immediate }: Value): Evaluator<number | bigint> | undefined {
  const from = operands[0]?.type;
  let evaluator: Evaluator<never> | undefined = from && EVALUATORS[from][operation];
  if (operation === 'convert') evaluator = converter(from, type);
  if (operation === 'shiftLeft' && from === 's32') evaluator = (a: number) => a << immediate;
  if (operation === 'shiftRight' && from === 's32') evaluator = (a: number) => a >> immediate;
  return evaluator as Evaluator<number | bigint> | undefined;
}

export function fusedMultiplyAdd(a: number, b: number, c: number): number {
  const product = a * b;
  const sum = product + c;
  const rounded = Math.fround(sum);
  const mirrored = 2 * sum - rounded;
  if (rounded === sum || Math.fround(mirrored) !== mirrored) return sum;
  // The sum lies halfway between two floats, so what it lost as a double decides. Knuth's two-sum recovers that.
  const addend = sum - product;
  const lost = product - (sum - addend) + (c - addend);
  return sum + Math.sign(lost) * Math.abs(sum) * Number.EPSILON;
}

function inHalves(combine: (a: number, b: number) => number): Evaluator<number> {
  return (a, b) => (combine(a >> 16, b >> 16) << 16) | (combine(a, b) & 0xffff);
}

function dotHalves(a: number, b: number): number {
  return (a >> 16) * (b >> 16) + ((a << 16) >> 16) * ((b << 16) >> 16);
}

function dotBytes(a: number, b: number, c: number): number {
  let sum = c;
  for (let shift = 0; shift < 32; shift += 8) sum += ((a << shift) >>> 24) * ((b << shift) >> 24);
  return sum;
}

function dotBfloats(a: number, b: number, c: number): number {
  const upper = Math.fround(fusedMultiplyAdd(floatOfBits(a & ~0xffff), floatOfBits(b & ~0xffff), c));
  return fusedMultiplyAdd(floatOfBits(a << 16), floatOfBits(b << 16), upper);
}

function converter(from: ScalarType, to: ScalarType): Evaluator<never> | undefined {
  if (from === 'bool' || to === 'bool') return undefined;
  if (to === 'f64' || (to === 'f32' && from === 'f64')) return Number;
  if (to === 'f32') return (a: number | bigint) => integerToFloat(a);
  if (isFloat(from)) {
    const limit = to === 's32' ? LIMIT_32 : LIMIT_64;
    // Out of range, any integer is right. The least one is the likeliest to show up a missing clamp.
    const truncate = (a: number): number => (Math.abs(a) < limit ? Math.trunc(a) + 0 : -limit);
    return to === 's64' ? (a: number) => BigInt(truncate(a)) : truncate;
  }
  if (to === 's64') return (a: number) => BigInt(a);
  return from === 's64' && to === 's32' ? (a: bigint) => Number(BigInt.asIntN(32, a)) : (a: number) => Number(a);
}

/** The low bits of a 64-bit integer that a double may have no room for. */
const EXCESS_BITS = 0x7ffn;

function integerToFloat(a: number | bigint): number {
  if (typeof a === 'number' || Number.isSafeInteger(Number(a))) return Number(a);
  // Folding them into the next bit keeps the double exact, and on the same side of every tie between floats.
  return Number(a & EXCESS_BITS ? (a & ~EXCESS_BITS) | (EXCESS_BITS + 1n) : a);
}

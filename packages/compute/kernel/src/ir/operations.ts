// The operations of the IR, with their meaning. Every emitter and the interpreter follow this file.
import { COOPERATIVE_EFFECTS, COOPERATIVE_STATE, type CooperativeOperation } from './cooperative-operations.js';

/**
 * - `index` is an integer for addresses and loop counters, as wide as the kernel's `indexBits`. It never overflows.
 * - `s32` and `s64` are data, and wrap around.
 * - `f64` needs the feature of that name. It has the arithmetic of `f32`, but no `bitcast` or `swapThreads`.
 * - Only `bool`, `s32` and `f32` form vectors.
 */
export type ScalarType = 'bool' | 'index' | 's32' | 's64' | 'f32' | 'f64';

/**
 * What a buffer holds. `s8`, `u8` and `u16` load as `s32`, and a store keeps the low bits. `f16` needs the feature of
 * that name: it loads as `f32`, and a store rounds to nearest even.
 */
export type ElementType = 'f64' | 'f32' | 's32' | 's64' | 's8' | 'u8' | 'u16' | 'f16';

/** The parts of the IR that a kernel may use only if the engine's capabilities list them among their features. */
export const OPTIONAL_FEATURES = {
  f16: 'f16',
  f64: 'f64',
  dotBytes: 'dot-bytes',
  dotBfloats: 'dot-bfloats',
  /** `lookUp`. With it, a `gather` whose lanes lie at most `SHORT_STRIDE` elements apart costs as many loads. */
  permutes: 'permutes',
  /** Vectors of 8 and 16 lanes under the work-group schedule. */
  wideVectors: 'wide-vectors',
  /** The operations in `SPECIAL_FLOAT_OPERATIONS`. */
  specialFloats: 'special-floats',
} as const;

export const TABLE_LENGTH = 16;
export const SHORT_STRIDE = 4;

/** What a GPU does in one instruction, and other devices in many. */
const SPECIAL_FLOAT_OPERATIONS = [
  /** On `f32`, within two units in the last place. Subnormal operands and results count as zero. */
  'exp2',
  'reciprocal',
  /** The greater and the lesser of two `f32`, or NaN if either is. */
  'greatest',
  'least',
  /** The `f32` value of the `f16` in the low half of an `s32`. */
  'widenHalf',
  /** An `s32` with the bits of the `f16` or `bf16` nearest to an `f32`, with ties to even. */
  'narrowHalf',
  'narrowBfloat',
  /** `(high, low)`: the same for two, in the halves of one `s32`. */
  'packHalves',
  'packBfloats',
] as const;

export type SpecialFloatOperation = (typeof SPECIAL_FLOAT_OPERATIONS)[number];

export function isSpecialFloat(operation: Operation): operation is SpecialFloatOperation {
  return (SPECIAL_FLOAT_OPERATIONS as readonly Operation[]).includes(operation);
}

export type Operation =
  /** `immediate` in every lane; a `bool` is 0 or 1. Constants stand in no block, and are usable anywhere. */
  | 'constant'
  /** The kernel's scalar argument number `immediate`, an `index`. */
  | 'scalar'
  /** The position of the group in the launch, and of the thread in the group, along axis `immediate`. */
  | 'group'
  | 'thread'
  /** Two operands of the result's type. */
  | 'add'
  | 'sub'
  | 'mul'
  /**
   * `div` takes `f32`, `index` or `s64`, and `rem` the last two. An `index` dividend is never negative, and its
   * divisor is positive. `s64` rounds toward zero, and its divisor is neither 0 nor -1.
   */
  | 'div'
  | 'rem'
  /** `a < b ? a : b` and `a > b ? a : b`, exactly: if either is NaN, the result is the second. */
  | 'min'
  | 'max'
  /** `a * b + c` on `f32`, rounded once where the device can. */
  | 'fma'
  /** Optional. `(a, b, c)` on `s32`: `c` plus the products of the four unsigned bytes of `a` and signed bytes of `b`. */
  | 'dotBytes'
  /** Optional, with `dotBytes`. `(a, b, c)` on `s32`: `c` plus the products of the two signed halves of `a` and of `b`. */
  | 'dotShorts'
  /** For vectors under the vector schedule. The same sum of products for `(a, b)` alone. */
  | 'dotHalves'
  /** Optional, with `dotBytes`. On each half of two `s32` by itself, wrapping around. */
  | 'addShorts'
  | 'subShorts'
  | 'mulShorts'
  /** Optional, with `dotBytes`. The two low bytes of an `s32`, unsigned, each in one half. */
  | 'widenBytes'
  /**
   * Optional. `(a, b, c)`: the `f32` `c` plus the products of the two `bf16` in each of the `s32` `a` and `b`, the upper
   * ones first. Each sum is rounded. Subnormal inputs and results may count as zero.
   */
  | 'dotBfloats'
  /** Optional, with `dotBfloats`. The bits of the `bf16` nearest to an `f32`, as an `s32`. A subnormal counts as zero. */
  | 'roundBfloat'
  /** Optional. */
  | SpecialFloatOperation
  /** On `f32`. `round` takes ties to even. */
  | 'abs'
  | 'sqrt'
  | 'floor'
  | 'round'
  /** On `bool`, and bitwise on `s32` and `index`. `not` takes `bool` only. */
  | 'and'
  | 'or'
  | 'xor'
  | 'not'
  /** An `s32` shifted by `immediate` bits, from 0 to 31. `shiftRight` keeps the sign. */
  | 'shiftLeft'
  | 'shiftRight'
  /** Comparisons of numbers. With a NaN, only `ne` holds. */
  | 'lt'
  | 'le'
  | 'eq'
  | 'ne'
  /** `(condition, a, b)`, all with the same lanes. `a` and `b` are numbers. */
  | 'select'
  /**
   * Between any two number types. Integers narrow by wrapping. `f32` goes to an integer toward zero; out of range,
   * the result is some integer, and nothing traps.
   */
  | 'convert'
  /** Between `f32` and `s32`. */
  | 'bitcast'
  /** A scalar in every lane. */
  | 'splat'
  /** Lane `immediate` of a vector of numbers. Under the vector schedule that is always lane 0. */
  | 'extract'
  /** A vector from one scalar for each lane. Under the work-group schedule only. */
  | 'pack'
  /** Lane `i` gets lane `i ^ immediate` of a vector of numbers. `immediate` is a power of two. */
  | 'swapLanes'
  /**
   * In a group that is one line of threads, thread `i` gets the `f32` or `s32` of thread `i ^ immediate`. All of them
   * must reach it, or with matrix units all of a subgroup. `immediate` is a power of two, below the group's size and the capability `swappingThreads`.
   */
  | 'swapThreads'
  /** Optional. For an `s32`, the `f32` that its low four bits choose from `detail`. `immediate` names that table. */
  | 'lookUp'
  /** The `s32` vector 0, 1, 2… */
  | 'laneNumbers'
  /** A `bool` vector that is true where the lane's number is below the `index` operand, which may have any value. */
  | 'firstLanes'
  /** A `bool` vector whose lane `i` is bit `i` of `immediate`. */
  | 'lanePattern'
  /**
   * `(index, mask?)`: consecutive elements of `buffer`, from `index + immediate`. The mask is a `bool` scalar, or has
   * the result's lanes. What it turns off reads as zero and touches no memory, so its address may be anything. Under
   * the work-group schedule a vector's position is a multiple of its lanes, from a buffer start that is as aligned.
   */
  | 'load'
  /** Optional, with either dot product. Like a scalar `load` of narrow elements, but of all the 32 bits that start there. */
  | 'loadWord'
  /** `(index, offsets, mask?)`: like `load`, with lane `i` from `index + immediate + offsets[i]`, an `s32` vector. */
  | 'gather'
  /** `(index, value, mask?)`: the reverse of `load`. */
  | 'store'
  /** `(index, level)`: asks for the line at `index + immediate` in the cache of level 1 or 2. Any address is harmless. */
  | 'prefetch'
  /** `(initial)`: a mutable value, alive to the end of its block. It is only ever the first operand of the next two. */
  | 'variable'
  /** `(variable)`: its value now. A later `write` does not change the result. */
  | 'read'
  /** `(variable, value)`. */
  | 'write'
  /** `(start, end)`: runs `body` while the counter, the loop's own value, is below `end`. It steps by `immediate`. */
  | 'loop'
  /** `(condition)`: runs `body` or `otherwise`. The condition is a scalar. */
  | 'if'
  /** Waits for all threads of the group, and orders their accesses to local memory. All of them must reach it. */
  | 'barrier'
  | CooperativeOperation;

const EFFECTS: ReadonlySet<Operation> = new Set([
  'store',
  'prefetch',
  'write',
  'loop',
  'if',
  'barrier',
  ...COOPERATIVE_EFFECTS,
]);
const STATEFUL: ReadonlySet<Operation> = new Set([
  'load',
  'loadWord',
  'gather',
  'variable',
  'read',
  'swapThreads',
  ...COOPERATIVE_STATE,
]);
const IMPURE: ReadonlySet<Operation> = new Set([...EFFECTS, ...STATEFUL]);

/** Whether the operation matters even when nothing uses its result. */
export function hasEffect(operation: Operation): boolean {
  return EFFECTS.has(operation);
}

/** Whether the result depends on the operands alone. */
export function isPure(operation: Operation): boolean {
  return !IMPURE.has(operation);
}

/** A signed integer of that many bits lies from minus the limit to just below it. */
export const LIMIT_32 = 2 ** 31;
export const LIMIT_64 = 2 ** 63;

export const ELEMENT_BYTES: Readonly<Record<ElementType, number>> = {
  f64: 8,
  f32: 4,
  s32: 4,
  s64: 8,
  s8: 1,
  u8: 1,
  u16: 2,
  f16: 2,
};

/** Narrow elements are packed into words of this size, which is also that of a register's lane. */
export const WORD_BYTES = 4;

export function isFloat(type: ScalarType | ElementType): boolean {
  return type === 'f32' || type === 'f64';
}

/** The type of what `load` gives and `store` takes. */
export function loadedType(element: ElementType): ScalarType {
  if (element === 'f16') return 'f32';
  return element === 's8' || element === 'u8' || element === 'u16' ? 's32' : element;
}

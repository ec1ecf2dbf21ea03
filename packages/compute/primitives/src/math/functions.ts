// Every element-wise function, written once. Primitives, post-ops and graph ops all name entries of this table.
import type { DataType } from '@tsdnn/core';
import { isFloat, type ScalarType, type Value, type ValueBuilder } from '@tsdnn/kernel/lean';
import { encode, unpack, unpackCentered } from './formats.js';
import { roundStochastically, uniform } from './random.js';
import {
  erf,
  exp,
  expm1OfNegative,
  gelu,
  inverseLogistic,
  log,
  logistic,
  negate,
  pow,
  softPlus,
  tanh,
  withSign,
} from './transcendental.js';
import * as trigonometric from './trigonometric.js';

type Build = (
  builder: ValueBuilder,
  operands: readonly Value[],
  alpha: number,
  beta: number,
  format?: DataType,
) => Value;

export interface ElementFunction {
  readonly types: readonly ScalarType[];
  readonly givesBool?: boolean;
  /** Roughly, in vector instructions. */
  readonly cost: number;
  readonly build: Build;
}

const NUMBERS: readonly ScalarType[] = ['f32', 's32', 's64', 'index'];

export const LARGEST_FLOAT = 2 ** 128 - 2 ** 104;

/** `gelu_tanh` is x · logistic(GELU_SCALE · (x + GELU_CUBIC · x³)), which does not cancel as 1 + tanh would. */
export const GELU_SCALE = 2 * Math.sqrt(2 / Math.PI);
export const GELU_CUBIC = 0.044715;
/** Past this, ln(1 + e^x) is x to the last bit of an f64. Twice it is still no overflow for an f32 exp. */
const SOFT_RELU_SATURATION = 40;

const float = (cost: number, build: Build): ElementFunction => ({ types: ['f32'], cost, build });
const numeric = (cost: number, build: Build): ElementFunction => ({ types: NUMBERS, cost, build });
const comparison = (build: Build): ElementFunction => ({ types: NUMBERS, givesBool: true, cost: 1, build });
const onWords = (cost: number, build: Build): ElementFunction => ({ types: ['s32'], cost, build });
const logical = (build: Build): ElementFunction => ({ types: ['bool'], cost: 1, build });

/** The bound comes first, so that a NaN in `x` comes through. */
function clamp(builder: ValueBuilder, x: Value, low: number, high: number): Value {
  const raised = low === -Infinity ? x : builder.max(low, x);
  return high === Infinity ? raised : builder.min(high, raised);
}

function hardSigmoid(builder: ValueBuilder, x: Value, alpha: number, beta: number): Value {
  return clamp(builder, builder.fma(x, alpha, beta), 0, 1);
}

/** `x * gate`, for a gate that closes toward the infinity of `side`'s sign. The limit there is 0, and not NaN. */
function gated(builder: ValueBuilder, x: Value, gate: Value, side = -1): Value {
  return builder.mul(finiteOn(builder, side, x), gate);
}

/** The same for the gate `logistic(argument)`. A CPU divides as quickly as it takes a reciprocal. */
function gatedByLogistic(builder: ValueBuilder, x: Value, argument: Value, side = -1): Value {
  if (builder.hasSpecialFloats(x.type)) return gated(builder, x, logistic(builder, argument), side);
  return builder.div(finiteOn(builder, side, x), inverseLogistic(builder, argument));
}

function finiteOn(builder: ValueBuilder, side: number, x: Value): Value {
  return side < 0 ? builder.max(-LARGEST_FLOAT, x) : builder.min(LARGEST_FLOAT, x);
}

/** The maximum or minimum, which is NaN if either operand is. */
function extremum(builder: ValueBuilder, operation: 'max' | 'min', a: Value, b: Value): Value {
  if (b.constant !== undefined && !Number.isNaN(b.constant)) return builder[operation](b, a);
  if (builder.hasSpecialFloats(a.type)) return builder.special(operation === 'max' ? 'greatest' : 'least', a, b);
  const plain = builder[operation](a, b);
  return isFloat(a.type) ? builder.select(builder.ne(a, a), a, plain) : plain;
}

/** Integers round toward zero. Dividing one by zero gives zero, where hardware would trap. */
function divide(builder: ValueBuilder, a: Value, b: Value): Value {
  if (isFloat(a.type)) return builder.div(a, b);
  const [dividend, divisor] = [builder.convert(a, 's64'), builder.convert(b, 's64')];
  const isSpecial = builder.or(builder.eq(divisor, 0), builder.eq(divisor, -1));
  const quotient = builder.div(dividend, builder.select(isSpecial, 1, divisor));
  return builder.convert(builder.select(isSpecial, builder.mul(dividend, divisor), quotient), a.type);
}

/** Each round of `remainder` takes 23 bits off the quotient, which has at most 128. */
const REMAINDER_ROUNDS = 6;

/** Keeps the upper 12 of an f32's 24 significant bits. */
const UPPER_HALF = -(2 ** 12);

/** Two floats that add up to `x`. Products of such halves are exact, even where `fma` rounds twice. */
function halvesOf(builder: ValueBuilder, x: Value): Value[] {
  if (x.type !== 'f32') return [x];
  const upper = builder.bitcast(builder.and(builder.bitcast(x, 's32'), UPPER_HALF), 'f32');
  return [upper, builder.sub(x, upper)];
}

/** With the dividend's sign. That of f32 is exact, unless the quotient overflows. */
function remainder(builder: ValueBuilder, a: Value, b: Value): Value {
  if (!isFloat(a.type)) return builder.sub(a, builder.mul(divide(builder, a, b), b));
  const [dividend, divisor] = [builder.abs(a), builder.abs(b)];
  const steps = halvesOf(builder, negate(builder, divisor));
  let rest = dividend;
  for (let round = 0; round < REMAINDER_ROUNDS; round++) {
    for (const count of halvesOf(builder, builder.round(builder.div(rest, divisor)))) {
      for (const step of steps) rest = builder.fma(count, step, rest);
    }
  }
  const positive = builder.select(builder.lt(rest, 0), builder.add(rest, divisor), builder.abs(rest));
  return builder.select(builder.lt(dividend, divisor), a, withSign(builder, positive, a));
}

/** oneDNN's eltwise algorithms, with its meaning of alpha and beta. */
const ELTWISE = {
  abs: numeric(1, (builder, [x]) => (isFloat(x.type) ? builder.abs(x) : builder.max(x, negate(builder, x)))),
  clip: numeric(2, (builder, [x], alpha, beta) => clamp(builder, x, alpha, beta)),
  clip_v2: numeric(2, (builder, [x], alpha, beta) => clamp(builder, x, alpha, beta)),
  elu: float(20, (builder, [x], alpha) =>
    builder.select(builder.lt(0, x), x, builder.mul(expm1OfNegative(builder, x), alpha)),
  ),
  exp: float(15, (builder, [x]) => exp(builder, x)),
  gelu_erf: float(24, (builder, [x]) => gelu(builder, x)),
  gelu_tanh: float(26, (builder, [x]) => {
    const doubled = builder.mul(x, builder.fma(builder.mul(x, x), GELU_SCALE * GELU_CUBIC, GELU_SCALE));
    return gatedByLogistic(builder, x, doubled);
  }),
  hardsigmoid: float(3, (builder, [x], alpha, beta) => hardSigmoid(builder, x, alpha, beta)),
  hardswish: float(4, (builder, [x], alpha, beta) => gated(builder, x, hardSigmoid(builder, x, alpha, beta), -alpha)),
  linear: float(1, (builder, [x], alpha, beta) => builder.fma(x, alpha, beta)),
  log: float(30, (builder, [x]) => log(builder, x)),
  logistic: float(22, (builder, [x]) => logistic(builder, x)),
  mish: float(26, (builder, [x]) => {
    // tanh(ln(1 + e)) is n / (n + 2), with n = e * (e + 2).
    const grown = exp(builder, builder.min(SOFT_RELU_SATURATION, x));
    const numerator = builder.mul(grown, builder.add(grown, 2));
    return gated(builder, x, builder.div(numerator, builder.add(numerator, 2)));
  }),
  pow: float(60, (builder, [x], alpha, beta) => builder.mul(pow(builder, x, builder.constant(x.type, beta)), alpha)),
  relu: numeric(1, (builder, [x], alpha) =>
    alpha === 0 ? builder.max(0, x) : builder.select(builder.lt(0, x), x, builder.mul(x, alpha)),
  ),
  round: float(1, (builder, [x]) => builder.round(x)),
  soft_relu: float(38, (builder, [x], alpha) => {
    const scaled = builder.mul(x, alpha);
    const soft = builder.div(softPlus(builder, scaled), alpha);
    return builder.select(builder.lt(SOFT_RELU_SATURATION, scaled), x, soft);
  }),
  sqrt: float(6, (builder, [x]) => builder.sqrt(x)),
  square: numeric(1, (builder, [x]) => builder.mul(x, x)),
  swish: float(24, (builder, [x], alpha) => gatedByLogistic(builder, x, builder.mul(x, alpha), -alpha)),
  tanh: float(36, (builder, [x]) => tanh(builder, x)),
} satisfies Record<string, ElementFunction>;

/** oneDNN's binary algorithms. */
const BINARY = {
  add: numeric(1, (builder, [a, b]) => builder.add(a, b)),
  sub: numeric(1, (builder, [a, b]) => builder.sub(a, b)),
  mul: numeric(1, (builder, [a, b]) => builder.mul(a, b)),
  div: numeric(5, (builder, [a, b]) => divide(builder, a, b)),
  max: numeric(3, (builder, [a, b]) => extremum(builder, 'max', a, b)),
  min: numeric(3, (builder, [a, b]) => extremum(builder, 'min', a, b)),
  ge: comparison((builder, [a, b]) => builder.le(b, a)),
  gt: comparison((builder, [a, b]) => builder.lt(b, a)),
  le: comparison((builder, [a, b]) => builder.le(a, b)),
  lt: comparison((builder, [a, b]) => builder.lt(a, b)),
  eq: comparison((builder, [a, b]) => builder.eq(a, b)),
  ne: comparison((builder, [a, b]) => builder.ne(a, b)),
} satisfies Record<string, ElementFunction>;

const OTHERS = {
  sin: float(110, (builder, [x]) => trigonometric.sin(builder, x)),
  cos: float(110, (builder, [x]) => trigonometric.cos(builder, x)),
  tan: float(115, (builder, [x]) => trigonometric.tan(builder, x)),
  asin: float(45, (builder, [x]) => trigonometric.asin(builder, x)),
  acos: float(45, (builder, [x]) => trigonometric.acos(builder, x)),
  atan: float(30, (builder, [x]) => trigonometric.atan(builder, x)),
  sinh: float(55, (builder, [x]) => trigonometric.sinh(builder, x)),
  cosh: float(25, (builder, [x]) => trigonometric.cosh(builder, x)),
  asinh: float(60, (builder, [x]) => trigonometric.asinh(builder, x)),
  acosh: float(60, (builder, [x]) => trigonometric.acosh(builder, x)),
  atanh: float(50, (builder, [x]) => trigonometric.atanh(builder, x)),
  remainder: numeric(80, (builder, [a, b]) => remainder(builder, a, b)),
  bitAnd: onWords(1, (builder, [a, b]) => builder.and(a, b)),
  bitOr: onWords(1, (builder, [a, b]) => builder.or(a, b)),
  bitXor: onWords(1, (builder, [a, b]) => builder.xor(a, b)),
  and: logical((builder, [a, b]) => builder.and(a, b)),
  or: logical((builder, [a, b]) => builder.or(a, b)),
  xor: logical((builder, [a, b]) => builder.xor(a, b)),
  not: logical((builder, [a]) => builder.not(a)),
  ceil: float(3, (builder, [x]) => negate(builder, builder.floor(negate(builder, x)))),
  erf: float(42, (builder, [x]) => erf(builder, x)),
  floor: float(1, (builder, [x]) => builder.floor(x)),
  /** `pow` with the exponent as a second operand. */
  power: float(60, (builder, [base, exponent]) => pow(builder, base, exponent)),
  prelu: float(3, (builder, [x, slope]) => builder.select(builder.lt(0, x), x, builder.mul(x, slope))),
  select: {
    types: [...NUMBERS, 'bool'],
    cost: 1,
    build: (builder, [condition, a, b]) =>
      a.type === 'bool'
        ? builder.or(builder.and(condition, a), builder.and(builder.not(condition), b))
        : builder.select(condition, a, b),
  },
} satisfies Record<string, ElementFunction>;

/** Functions on the bits of elements. Their nodes have a `format`, and come from helpers in problem/expression.ts. */
const ON_BITS = {
  encode: float(8, (builder, [x], _alpha, _beta, format) => encode(builder, format as DataType, x)),
  unpack: onWords(2, (builder, [word, field], _alpha, _beta, format) =>
    unpack(builder, format as DataType, word, field),
  ),
  unpackCentered: onWords(2, (builder, [word, field, zeroPoint], _alpha, _beta, format) =>
    unpackCentered(builder, format as DataType, word, field, zeroPoint),
  ),
  /** The value of the lane `alpha` away, a power of two. A CPU then keeps the lanes along the last kept axis. */
  swapLanes: float(1, (builder, [x], alpha) => builder.swapLanes(x, alpha)),
  /** The low `beta` bits, moved up by `alpha`. */
  place: onWords(2, (builder, [x], alpha, beta) => builder.shiftLeft(builder.and(x, 2 ** beta - 1), alpha)),
  /** On devices with the dot product of bytes. */
  addShorts: onWords(1, (builder, operands) => builder.apply('addShorts', operands)),
  subShorts: onWords(1, (builder, operands) => builder.apply('subShorts', operands)),
  mulShorts: onWords(1, (builder, operands) => builder.apply('mulShorts', operands)),
  widenBytes: onWords(1, (builder, operands) => builder.apply('widenBytes', operands)),
  /** `x * 2 ** alpha`, rounded down. */
  shift: onWords(1, (builder, [x], alpha) => (alpha < 0 ? builder.shiftRight(x, -alpha) : builder.shiftLeft(x, alpha))),
  /** Flips the bits that are set in `alpha`. */
  flip: onWords(1, (builder, [x], alpha) => builder.xor(x, alpha)),
  /** An f32 in [0, 1), from an index and the two words of a seed. */
  uniform: onWords(450, (builder, [index, ...key]) => uniform(builder, index, key)),
  roundStochastically: float(16, (builder, [x, chance], _alpha, _beta, format) =>
    roundStochastically(builder, format as DataType, x, chance),
  ),
  /** The sum of the products of four unsigned and four signed bytes, on devices with that feature. */
  dotBytes: onWords(1, (builder, [a, b]) =>
    builder.dot('dotBytes', a, b, builder.constant('s32', 0, Math.max(a.lanes, b.lanes))),
  ),
} satisfies Record<string, ElementFunction>;

export type EltwiseAlgorithm = keyof typeof ELTWISE;
export type BinaryAlgorithm = keyof typeof BINARY;
export type FunctionName = EltwiseAlgorithm | BinaryAlgorithm | keyof typeof OTHERS | keyof typeof ON_BITS;

export const eltwiseAlgorithms = Object.keys(ELTWISE) as readonly EltwiseAlgorithm[];
export const binaryAlgorithms = Object.keys(BINARY) as readonly BinaryAlgorithm[];

/** The functions that work on the bits of elements, for the library's own use. */
export type BitFunction = keyof typeof ON_BITS;
export const bitFunctions = Object.keys(ON_BITS) as readonly FunctionName[];

export const FUNCTIONS: Readonly<Record<FunctionName, ElementFunction>> = {
  ...ELTWISE,
  ...BINARY,
  ...OTHERS,
  ...ON_BITS,
};

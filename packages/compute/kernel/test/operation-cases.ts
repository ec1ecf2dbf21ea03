// Each lane-wise operation on each of its types, with its result worked out in plain JavaScript, and data for it.
import fc from 'fast-check';
import type { KernelBuilder, ScalarType, Value } from '../src/index.js';

/** Integers are `bigint` here, so that expectations are exact; a `bool` is 0n or 1n. */
export type Datum = number | bigint;

export interface OperationCase {
  readonly name: string;
  readonly inputs: readonly ScalarType[];
  build(builder: KernelBuilder, ...operands: Value[]): Value;
  /** Gives nothing where the IR allows any result. */
  expected(...operands: Datum[]): Datum | boolean | undefined;
  accepts?(...operands: Datum[]): boolean;
  /** The greatest magnitude of an `index` input, and the width of indices that this leads to. */
  readonly bound?: number;
  readonly indexBits?: 32 | 64;
}

const { fround } = Math;
const F32_MAX = (2 - 2 ** -23) * 2 ** 127;
const F32_MIN = 2 ** -149;

/** The nearest `f32` to `integer * 2 ** exponent`, ties to even. */
function nearestFloat(integer: bigint, exponent = 0): number {
  if (integer < 0n) return -nearestFloat(-integer, exponent);
  const dropped = Math.max(integer.toString(2).length - 24, -149 - exponent, 0);
  const unit = 1n << BigInt(dropped);
  const [kept, twiceRest] = [integer / unit, 2n * (integer % unit)];
  const up = twiceRest > unit || (twiceRest === unit && kept % 2n === 1n);
  return fround(Number(up ? kept + 1n : kept) * 2 ** (dropped + exponent));
}

export function exactFma(a: number, b: number, c: number): number {
  if (!Number.isFinite(a * b + c) || a * b + c === 0) return a * b + c;
  const [x, y, z] = [a, b, c].map((value) => BigInt(value / F32_MIN));
  return nearestFloat(x * y + (z << 149n), -298);
}

function roundHalfEven(a: number): number {
  if (!(Math.abs(a) < 2 ** 23) || a === 0) return a;
  return Math.sign(a) * (fround(Math.abs(a) + 2 ** 23) - 2 ** 23);
}

const ORDERING = {
  min: (a, b) => (a < b ? a : b),
  max: (a, b) => (a > b ? a : b),
  lt: (a, b) => a < b,
  le: (a, b) => a <= b,
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
};
const RING = { add: (a, b) => a + b, sub: (a, b) => a - b, mul: (a, b) => a * b };
const BITWISE = { and: (a, b) => a & b, or: (a, b) => a | b, xor: (a, b) => a ^ b };
const DIVISION = { div: (a, b) => a / b, rem: (a, b) => a % b };
const FLOAT_ONLY = {
  div: DIVISION.div,
  fma: exactFma,
  abs: Math.abs,
  sqrt: Math.sqrt,
  floor: Math.floor,
  round: roundHalfEven,
};

/** The results are not yet narrowed to their type: `narrow` does that. */
function family(type: ScalarType, expectations: object, rest: Partial<OperationCase> = {}): OperationCase[] {
  return Object.entries(expectations).map(([operation, expected]) => ({
    name: `${operation} ${type}${rest.indexBits ?? ''}`,
    inputs: Array(expected.length).fill(type),
    build: (builder, ...operands) => builder[operation](...operands),
    expected,
    ...rest,
  }));
}

function indexCases(indexBits: 32 | 64, bound: number, factorBound: number): OperationCase[] {
  return [
    ...family('index', { ...ORDERING, add: RING.add, sub: RING.sub }, { indexBits, bound }),
    ...family('index', { mul: RING.mul }, { indexBits, bound: factorBound }),
    ...family('index', DIVISION, { indexBits, bound, accepts: (a, b) => a >= 0n && b > 0n }),
    // Emitters turn these into shifts and multiplications.
    ...[7, 64, 1_000_003].flatMap((divisor) =>
      (['div', 'rem'] as const).map(
        (operation): OperationCase => ({
          name: `${operation} index${indexBits} by ${divisor}`,
          inputs: ['index'],
          build: (k, a) => k[operation](a, divisor),
          expected: (a) => DIVISION[operation](a, BigInt(divisor)),
          accepts: (a) => a >= 0n,
          indexBits,
          bound,
        }),
      ),
    ),
  ];
}

function converted(value: Datum, to: ScalarType): Datum | boolean | undefined {
  if (to === 'bool') return Number(value) !== 0;
  if (typeof value === 'bigint') return to === 'f32' ? nearestFloat(value) : value;
  return Math.abs(value) < 2 ** (to === 's32' ? 31 : 63) ? BigInt(Math.trunc(value)) : undefined;
}

const TYPES = ['bool', 'index', 's32', 's64', 'f32'] as const;

export const operationCases: readonly OperationCase[] = [
  ...family('f32', { ...ORDERING, ...RING, ...FLOAT_ONLY }),
  ...family('s32', { ...ORDERING, ...RING, ...BITWISE }),
  ...family('s64', { ...ORDERING, ...RING }),
  ...family('s64', DIVISION, { accepts: (_, b) => b !== 0n && b !== -1n }),
  ...family('bool', { ...BITWISE, not: (a) => a === 0n }),
  ...family('index', BITWISE),
  ...indexCases(32, 2 ** 30 - 1, 46_340),
  ...indexCases(64, 2 ** 50, 2 ** 26),
  ...[0, 1, 23, 31].flatMap((bits): OperationCase[] => [
    {
      name: `shiftLeft ${bits}`,
      inputs: ['s32'],
      build: (k, a) => k.shiftLeft(a, bits),
      expected: (a) => a << BigInt(bits),
    },
    {
      name: `shiftRight ${bits}`,
      inputs: ['s32'],
      build: (k, a) => k.shiftRight(a, bits),
      expected: (a) => a >> BigInt(bits),
    },
  ]),
  ...TYPES.slice(1).map(
    (type): OperationCase => ({
      name: `select ${type}`,
      inputs: ['bool', type, type],
      build: (k, condition, a, b) => k.select(condition, a, b),
      expected: (condition, a, b) => (condition ? a : b),
    }),
  ),
  ...TYPES.flatMap((from) =>
    TYPES.filter((to) => to !== from).map(
      (to): OperationCase => ({
        name: `convert ${from} to ${to}`,
        inputs: [from],
        build: (k, a) => k.convert(a, to),
        expected: (a) => converted(a, to),
        // The interpreter holds an index in a double.
        accepts: (a) => to !== 'index' || from !== 's64' || Number.isSafeInteger(Number(a)),
      }),
    ),
  ),
  {
    name: 'bitcast to s32',
    inputs: ['f32'],
    build: (k, a) => k.bitcast(a, 's32'),
    expected: (a) => (Number.isNaN(a) ? undefined : BigInt(new Int32Array(Float32Array.of(a).buffer)[0])),
  },
  {
    name: 'bitcast there and back, which keeps the bits of a NaN',
    inputs: ['s32'],
    build: (k, a) => k.bitcast(k.bitcast(a, 'f32'), 's32'),
    expected: (a) => a,
  },
  {
    name: 'mul then add, which round twice',
    inputs: ['f32', 'f32', 'f32'],
    build: (k, a, b, c) => k.add(k.mul(a, b), c),
    expected: (a, b, c) => fround(a * b) + c,
  },
  {
    name: 'a comparison after an overflow, which compilers may not assume away',
    inputs: ['s32'],
    build: (k, a) => k.lt(k.add(a, 1), a),
    expected: (a) => a === 2n ** 31n - 1n,
  },
];

/** An exact result as a value of `type`. */
export function narrow(value: Datum | boolean, type: ScalarType): Datum {
  return type === 'f32' ? fround(Number(value)) : BigInt.asIntN(type === 's32' ? 32 : 64, BigInt(value));
}

const FLOAT_EDGES = [0, F32_MIN, 2 ** -126, 0.49999997, 0.5, 1, 1.5, 2.5, 2 ** 23 - 0.5, 2 ** 31, F32_MAX, Infinity];

/** Triples whose exact `a * b + c` is so near a tie that a double loses the difference. */
const FMA_TRAPS = [1, -1].flatMap((sign) => [
  [1 + 2 ** -12, 1 + 2 ** -12, sign * 2 ** -100],
  [1 + 2 ** -23, sign * (1 - 2 ** -23), 2 ** 24 + 2],
]);

export function edgeValues(type: ScalarType, bound = 2 ** 50): Datum[] {
  if (type === 'bool') return [0n, 1n];
  if (type === 'f32') return [NaN, ...FLOAT_EDGES.flatMap((edge) => [fround(edge), -fround(edge)])];
  const greatest = { s32: 2n ** 31n - 1n, s64: 2n ** 63n - 1n, index: BigInt(bound) }[type];
  // 0x7f800001 is a signalling NaN, and the last is just above a tie between two floats.
  const edges = [1n, 2n, 7n, 2n ** 24n + 1n, 0x7f800001n, 2n ** 31n, 2n ** 32n + 1n, 2n ** 60n + 2n ** 36n + 1n];
  const fitting = [...edges.filter((edge) => edge < greatest), greatest];
  return [0n, ...fitting.flatMap((edge) => [edge, -edge]), ...(type === 'index' ? [] : [-greatest - 1n])];
}

function anyValue(type: ScalarType, bound?: number): fc.Arbitrary<Datum> {
  const edges = edgeValues(type, bound);
  const ordinary = fc.integer().map((integer) => fround(integer / 2 ** 24));
  if (type === 'f32') return fc.oneof(fc.float(), ordinary, ordinary, fc.constantFrom(...edges));
  const [min, max] = [ORDERING.min, ORDERING.max].map((pick) => edges.reduce(pick) as bigint);
  return fc.oneof(fc.bigInt({ min, max }), fc.constantFrom(...edges));
}

/** All pairs of edge values, and seeded values from the whole of each type. */
export function operandRows({ inputs, bound, accepts }: OperationCase): Datum[][] {
  const edges = inputs.map((type) => edgeValues(type, bound));
  const pairs = edges[0].flatMap((a, first) =>
    (edges[1] ?? [a]).map((b, second) =>
      [a, b, edges[2]?.[(first + second) % edges[2].length]].slice(0, inputs.length),
    ),
  );
  const random = fc.sample(fc.tuple(...inputs.map((type) => anyValue(type, bound))), { seed: 1, numRuns: 300 });
  const traps = inputs.join() === 'f32,f32,f32' ? FMA_TRAPS : [];
  return [...pairs, ...random, ...traps].filter((row) => accepts?.(...row) ?? true);
}

// Range analysis, and the index folding that relies on it.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { KernelBuilder, type Value } from '../src/index.js';
import { openInterpreterEngine } from '../src/interpreter/index.js';
import { poisoned, runKernel } from './run-kernel.js';

const bounds = ({ minimum, maximum }: Value) => [minimum + 0, maximum + 0];

it('bounds each operation', () => {
  const k = new KernelBuilder('ranges');
  const [a, b] = [k.scalar(-3, 10), k.scalar(2, 5)];
  expect(bounds(k.sub(a, b))).toEqual([-8, 8]);
  expect(bounds(k.mul(a, b))).toEqual([-15, 50]);
  expect(bounds(k.div(a, b))).toEqual([0, 5]);
  expect(bounds(k.rem(a, b))).toEqual([0, 4]);
  expect(bounds(k.and(a, b))).toEqual([0, 5]);
  expect(bounds(k.and(a, a))).toEqual([-Infinity, Infinity]);
  expect(bounds(k.select(k.lt(a, b), b, 20))).toEqual([2, 20]);
  const counters: Value[] = [];
  k.loop(1, 16, 4, (counter) => counters.push(counter));
  k.loop(b, 16, 4, (counter) => counters.push(counter));
  expect(counters.map(bounds)).toEqual([
    [1, 13],
    [2, 15],
  ]);
});

it('bounds loaded data by its clamp, and nothing that may wrap', () => {
  const k = new KernelBuilder('ranges');
  const positive = k.max(k.load(k.buffer('s64', 'read'), 0), 0);
  expect(bounds(k.convert(k.min(positive, 99), 'index'))).toEqual([0, 99]);
  expect(bounds(k.add(positive, 1))).toEqual([-Infinity, Infinity]);
});

it.each<[string, 32 | 64, (k: KernelBuilder) => Value, number?]>([
  ['a bounded product', 32, (k) => k.mul(k.scalar(0, 46_340), k.scalar(0, 46_340))],
  ['a product past 2^31', 64, (k) => k.mul(k.scalar(0, 46_341), k.scalar(0, 46_341))],
  ['an offset that leads past 2^31', 64, (k) => k.scalar(0, 2 ** 31 - 10), 10],
  ['a negative index past 32 bits', 64, (k) => k.scalar(-(2 ** 31) - 1, 0)],
  ['an unbounded argument', 64, (k) => k.scalar()],
  ['a large value on the way', 64, (k) => k.div(k.scalar(0, 2 ** 32), 1024)],
  ['clamped s32 data', 32, (k) => k.min(k.max(k.convert(k.load(k.buffer('s32', 'read'), 0), 'index'), 0), 9)],
])('gives %s %d-bit indices', (_, bits, index, offset) => {
  const k = new KernelBuilder('bits');
  k.store(k.buffer('f32', 'write'), index(k), 1, { offset });
  expect(k.finish().indexBits).toBe(bits);
});

it('leaves room for the last step of a loop', () => {
  const k = new KernelBuilder('bits');
  k.loop(0, k.scalar(0, 2 ** 31 - 10), 16, () => k.barrier());
  expect(k.finish().indexBits).toBe(64);
});

type Expression = number | { argument: number } | [operation: string, Expression, Expression];

/** In the IR, and in plain JavaScript. Divisions are kept valid by clamps. */
const OPERATIONS: Record<string, [(k: KernelBuilder, a: Value, b: Value) => Value, (a: number, b: number) => number]> =
  {
    add: [(k, a, b) => k.add(a, b), (a, b) => a + b],
    sub: [(k, a, b) => k.sub(a, b), (a, b) => a - b],
    mul: [(k, a, b) => k.mul(a, b), (a, b) => a * b],
    min: [(k, a, b) => k.min(a, b), Math.min],
    max: [(k, a, b) => k.max(a, b), Math.max],
    and: [(k, a, b) => k.and(a, b), (a, b) => Number(BigInt(a) & BigInt(b))],
    xor: [(k, a, b) => k.xor(a, b), (a, b) => Number(BigInt(a) ^ BigInt(b))],
    div: [(k, a, b) => k.div(k.max(a, 0), k.max(b, 1)), (a, b) => Math.floor(Math.max(a, 0) / Math.max(b, 1))],
    rem: [(k, a, b) => k.rem(k.max(a, 0), k.max(b, 1)), (a, b) => Math.max(a, 0) % Math.max(b, 1)],
    lt: [(k, a, b) => k.select(k.lt(a, b), a, 3), (a, b) => (a < b ? a : 3)],
    le: [(k, a, b) => k.select(k.le(a, b), 3, b), (a, b) => (a <= b ? 3 : b)],
    ne: [(k, a, b) => k.convert(k.ne(a, b), 'index'), (a, b) => Number(a !== b)],
  };

it('folds and bounds random index expressions without changing them', async () => {
  await using engine = await openInterpreterEngine();
  const small = fc.integer({ min: -9, max: 9 });
  const leaf = fc.oneof(small, fc.record({ argument: fc.nat(1) }));
  const node = (child) =>
    fc.oneof(leaf, { weight: 4, arbitrary: fc.tuple(fc.constantFrom(...Object.keys(OPERATIONS)), child, child) });
  const argument = fc.record({ value: small, below: fc.nat(6), above: fc.nat(6) });
  const property = fc.asyncProperty(node(node(node(leaf))), fc.tuple(argument, argument), async (expression, given) => {
    const k = new KernelBuilder('expression');
    const scalars = given.map(({ value, below, above }) => k.scalar(value - below, value + above));
    const visit = (part: Expression): [Value, number] => {
      if (typeof part === 'number') return [k.constant('index', part), part];
      if (!Array.isArray(part)) return [scalars[part.argument], given[part.argument].value];
      const [[build, compute], a, b] = [OPERATIONS[part[0]], visit(part[1]), visit(part[2])];
      return [build(k, a[0], b[0]), compute(a[1], b[1])];
    };
    const [value, expected] = visit(expression);
    k.store(k.buffer('s64', 'write'), 0, k.convert(value, 's64'));
    const output = poisoned(new BigInt64Array(1));
    // The interpreter checks every value on the way against its range.
    await runKernel(engine, k.finish([]), [output], { scalars: given.map(({ value }) => value) });
    expect(output[0]).toBe(BigInt(expected));
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});

// Arithmetic on sizes that come at run time, against the same on numbers.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as extent from '../src/problem/extent.js';

const symbols = [0, 1].map((id) => extent.symbolic({ id, minimum: 2, maximum: 40, typical: 8 }));
const [batch, length] = symbols;
const sizes = fc.array(fc.integer({ min: 2, max: 40 }), { minLength: 2, maxLength: 2 });

/** An extent, and the same arithmetic on plain numbers. */
type Twin = [extent.Extent, (values: number[]) => number];

const { twin } = fc.letrec<{ twin: Twin }>((tie) => ({
  twin: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(0, 1).map((id): Twin => [symbols[id], (values) => values[id]]),
    fc.integer({ min: -9, max: 9 }).map((value): Twin => [value, () => value]),
    fc.tuple(tie('twin'), tie('twin')).map(([[a, f], [b, g]]): Twin => [extent.subtract(a, b), (at) => f(at) - g(at)]),
    fc.tuple(tie('twin'), tie('twin')).map(([[a, f], [b, g]]): Twin => [extent.multiply(a, b), (at) => f(at) * g(at)]),
    fc
      .tuple(tie('twin'), fc.integer({ min: 1, max: 50 }))
      .map(([[a, f], by]): Twin => [extent.floorDivide(a, by), (at) => Math.floor(f(at) / by)]),
  ),
}));

test('an extent has the value of its arithmetic, within its range', () => {
  const property = fc.property(twin, sizes, ([size, compute], values) => {
    const [least, most] = extent.range(size);
    const value = compute(values);
    return extent.evaluate(size, values) === value && least <= value && value <= most;
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('exact division undoes a product, and refuses a remainder', () => {
  const property = fc.property(
    twin,
    twin,
    ([a], [b]) => b === 0 || extent.same(extent.divideExactly(extent.multiply(a, b), b), a),
  );
  fc.assert(property, { seed: 2, numRuns: 1000 });
  expect(extent.divideExactly(extent.add(extent.multiply(batch, length), 1), length)).toBeUndefined();
});

test('a comparison that depends on the run names its symbols', () => {
  expect(extent.isAtMost(length, 40)).toBe(true);
  expect(extent.isEqual(length, 1)).toBe(false);
  expect(() => extent.isAtMost(length, 30)).toThrow(
    expect.objectContaining({ symbols: [expect.objectContaining({ id: 1 })] }),
  );
});

test('a capped count is the lesser of the two', () => {
  const property = fc.property(sizes, fc.integer({ min: 1, max: 300 }), (values, most) => {
    const count = extent.multiply(extent.ceilDivide(batch, 3), length);
    return extent.evaluate(extent.capped(count, most), values) === Math.min(extent.evaluate(count, values), most);
  });
  fc.assert(property, { seed: 1 });
  expect([0, 5, 9].map((count) => extent.capped(count, 5))).toEqual([0, 5, 5]);
});

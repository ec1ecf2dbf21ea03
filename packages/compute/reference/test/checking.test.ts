// Tolerances must pass every honest f32 result and catch real faults; samples and measures must be what they say.
import { describe, expect, test } from 'vitest';
import {
  compare,
  eltwise,
  exactly,
  layerNorm,
  matmul,
  randomTensor,
  relativeL2,
  sampleIndices,
  softmax,
  storedAs,
  withPostOps,
} from '../src/index.js';

const { fround } = Math;
const vector = (...data) => ({ shape: [data.length], data });
const sumInF32 = (terms) => terms.reduce((sum, term) => fround(sum + fround(term)), 0);
const toTf32 = (x) => Math.round(x * 2 ** 11) / 2 ** 11;

describe.each([1, 7, 64, 4608, 100_000])('a product of depth %d', (depth) => {
  const rows = Math.min(2000, Math.ceil(1e6 / depth));

  function errorsOf(sumRow, min = -1) {
    const src = randomTensor([rows, depth], { seed: 1, min });
    const weights = randomTensor([depth, 1], { seed: 2, min });
    const data = Array.from({ length: rows }, (_, row) =>
      sumRow([...src.data.subarray(row * depth, (row + 1) * depth)], weights.data),
    );
    return compare({ shape: [rows, 1], data }, matmul({ src, weights })).errors;
  }
  const products = (row, column) => row.map((x, step) => x * column[step]);

  test.each([-1, 0])('passes f32 sums in either order, on data from %d', (min) => {
    expect(errorsOf((row, column) => sumInF32(products(row, column)), min)).toBe(0);
    expect(errorsOf((row, column) => sumInF32(products(row, column).reverse()), min)).toBe(0);
  });

  test('catches a dropped term', () => {
    expect(errorsOf((row, column) => sumInF32(products(row, column).slice(1)))).toBeGreaterThan(rows / 2);
  });

  if (depth < 10_000) {
    test('catches inputs narrowed to 11 bits', () => {
      expect(errorsOf((row, column) => sumInF32(products(row.map(toTf32), column)))).toBeGreaterThan(0);
    });
  }
});

test('softmax and layer normalisation pass in f32 and fail when off by a thousandth', () => {
  const src = randomTensor([1000], { seed: 3, min: 5, max: 25 });
  const row = [...src.data];
  const exponentials = row.map((x) => fround(Math.exp(fround(x - Math.max(...row)))));
  const mean = fround(sumInF32(row) / row.length);
  const deviation = fround(Math.sqrt(sumInF32(row.map((x) => fround(x - mean) ** 2)) / row.length));
  for (const [reference, data] of [
    [softmax({ src, axis: 0 }), exponentials.map((x) => fround(x / sumInF32(exponentials)))],
    [layerNorm({ src, epsilon: 0 }), row.map((x) => fround(fround(x - mean) / deviation))],
  ]) {
    expect(compare(vector(...data), reference).mismatches).toEqual([]);
    expect(compare(vector(...data.map((x) => x * 1.001)), reference).errors).toBeGreaterThan(900);
  }
});

test('a comparison post-op may go either way only where rounding decides it', () => {
  const uncertain = { shape: [2], at: (index) => ({ value: [1e-9, 1][index], tolerance: 1e-6 }) };
  const reference = withPostOps(uncertain, [{ kind: 'binary', algorithm: 'eq', src1: vector(0) }]);
  expect(compare(vector(1, 1), reference).mismatches).toMatchObject([{ coordinates: [1], actual: 1, value: 0 }]);
});

test('NaN and infinity agree only with themselves', () => {
  const reference = exactly(vector(NaN, Infinity, 1));
  expect(compare(vector(NaN, Infinity, 1), reference).errors).toBe(0);
  expect(compare(vector(1, -Infinity, NaN), reference)).toMatchObject({ errors: 3, total: 3 });
  expect(compare(vector(1, -Infinity, NaN), reference, [2])).toMatchObject({ errors: 1, total: 1 });
  expect(compare(vector(Infinity), eltwise({ algorithm: 'exp', src: vector(100) })).errors).toBe(0);
});

test('a result of another shape is refused', () => {
  expect(() => compare(vector(1), exactly(vector(1, 2)))).toThrow('result.shape: expected 2, got 1');
});

test('relativeL2', () => {
  expect(relativeL2([3, 5, NaN, Infinity], [3, 4, NaN, Infinity])).toBeCloseTo(0.2, 12);
  expect(relativeL2([0], [0])).toBe(0);
  expect(relativeL2([NaN, 1], [1, 1])).toBe(Infinity);
  expect(relativeL2([1, 1], [NaN, 1])).toBe(Infinity);
});

test('random tensors follow their seed and fill their range', () => {
  const { data } = randomTensor([10_000], { seed: 5, min: 2, max: 4 });
  expect(data).toEqual(randomTensor([10_000], { seed: 5, min: 2, max: 4 }).data);
  expect(data).not.toEqual(randomTensor([10_000], { seed: 6, min: 2, max: 4 }).data);
  expect([Math.min(...data), sumInF32([...data]) / data.length, Math.max(...data)]).toEqual(
    [2, 3, 4].map((value) => expect.closeTo(value, 1)),
  );
});

test('a sample holds the corners, the borders and the interior', () => {
  const indices = sampleIndices([1000, 1000], 500, 1);
  const columns = indices.map((index) => index % 1000);
  expect(new Set(indices).size).toBe(500);
  expect(indices).toEqual(expect.arrayContaining([0, 999, 999_000, 999_999]));
  expect(columns).toEqual(expect.arrayContaining([1, 2, 997, 998]));
  expect(columns.filter((column) => column > 2 && column < 997).length).toBeGreaterThan(300);
  expect(sampleIndices([2, 2], 500, 1)).toEqual([0, 1, 2, 3]);
});

test.each([
  ['f32', 0],
  ['f64', 1],
  ['s32', 1],
] as const)('a copy into %s that went through f32 has %d errors', (dtype, errors) => {
  const expected = storedAs(exactly({ shape: [1], data: [2 ** 24 + 1] }), dtype);
  expect(compare({ shape: [1], data: [2 ** 24] }, expected).errors).toBe(errors);
});

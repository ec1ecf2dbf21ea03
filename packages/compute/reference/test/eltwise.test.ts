// The elementwise functions at ordinary and special values. The long decimals are from C's libm.
import { expect, test } from 'vitest';
import { eltwise, eltwiseAlgorithms, erfc, evaluate } from '../src/index.js';

const apply = (algorithm, data, alpha = 2, beta = 3) => [
  ...evaluate(eltwise({ algorithm, alpha, beta, src: { shape: [data.length], data } })).data,
];

/** At -1, 2, -inf and +inf, with alpha 2 and beta 3. */
const EXPECTED = {
  abs: [1, 2, Infinity, Infinity],
  clip: [2, 2, 2, 3],
  clip_v2: [2, 2, 2, 3],
  elu: [2 / Math.E - 2, 2, -2, Infinity],
  exp: [1 / Math.E, Math.E ** 2, 0, Infinity],
  gelu_erf: [-0.15865525393145707, 1.9544997361036416, 0, Infinity],
  gelu_tanh: [-0.15880800939172324, 1.954597694087775, 0, Infinity],
  hardsigmoid: [1, 1, 0, 1],
  hardswish: [-1, 2, 0, Infinity],
  linear: [1, 7, -Infinity, Infinity],
  log: [NaN, Math.LN2, NaN, Infinity],
  logistic: [0.2689414213699951, 0.8807970779778823, 0, 1],
  mish: [-0.30340146137410895, 1.9439589595339946, 0, Infinity],
  pow: [-2, 16, -Infinity, Infinity],
  relu: [-2, 2, -Infinity, Infinity],
  round: [-1, 2, -Infinity, Infinity],
  soft_relu: [0.0634640055214863, 2.0090749639589047, 0, Infinity],
  sqrt: [NaN, Math.SQRT2, NaN, Infinity],
  square: [1, 4, Infinity, Infinity],
  swish: [-0.11920292202211755, 1.964027580075817, 0, Infinity],
  tanh: [-0.7615941559557649, 0.9640275800758169, -1, 1],
};

test.each(eltwiseAlgorithms)('%s', (algorithm) => {
  const expected = EXPECTED[algorithm].map((value) => (Number.isFinite(value) ? expect.closeTo(value, 12) : value));
  expect(apply(algorithm, [-1, 2, -Infinity, Infinity, NaN])).toEqual([...expected, NaN]);
});

test('the piecewise functions have their sloping part', () => {
  expect(apply('clip', [2.5])).toEqual([2.5]);
  expect(apply('hardsigmoid', [1], 0.25, 0.5)).toEqual([0.75]);
  expect(apply('hardswish', [-1], 0.25, 0.5)).toEqual([-0.25]);
});

test('a plain relu silences -inf but not NaN', () => {
  expect(apply('relu', [-Infinity, -1, NaN], 0)).toEqual([0, 0, NaN]);
});

test('round takes halves to even', () => {
  expect(apply('round', [0.5, 1.5, 2.5, -1.5, -2.5, 2.6])).toEqual([0, 2, 2, -2, -2, 3]);
});

test.each([
  [-1, 1.842700792949715],
  [0.5, 0.4795001221869535],
  [1.999, 0.004698443348629488],
  [2, 0.004677734981047265],
  [5, 1.5374597944280351e-12],
])('erfc(%d)', (x, expected) => {
  expect(erfc(x) / expected).toBeCloseTo(1, 12);
});

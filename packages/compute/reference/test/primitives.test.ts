// Each reference against values worked out from its definition.
import { describe, expect, test } from 'vitest';
import {
  binary,
  binaryAlgorithms,
  concat,
  convolution,
  evaluate,
  exactly,
  layerNorm,
  matmul,
  pooling,
  reduction,
  softmax,
  withPostOps,
} from '../src/index.js';

const tensor = (shape, ...data) => ({ shape, data });
const counting = (...shape) => ({
  shape,
  data: Array.from({ length: shape.reduce((a, b) => a * b) }, (_, i) => i + 1),
});
const values = (reference) => [...evaluate(reference).data];
const near = (...numbers) => numbers.map((number) => expect.closeTo(number, 12));

describe('matmul', () => {
  test('multiplies and adds a broadcast bias', () => {
    const result = matmul({ src: counting(2, 3), weights: counting(3, 2), bias: tensor([1, 2], 100, 200) });
    expect([result.shape, values(result)]).toEqual([
      [2, 2],
      [122, 228, 149, 264],
    ]);
  });

  test('broadcasts batch axes both ways', () => {
    const result = matmul({ src: counting(2, 1, 1, 2), weights: counting(1, 3, 2, 1) });
    expect([result.shape, values(result)]).toEqual([
      [2, 3, 1, 1],
      [5, 11, 17, 11, 25, 39],
    ]);
  });

  test('gives the bias when K is 0', () => {
    expect(values(matmul({ src: tensor([2, 0]), weights: tensor([0, 1]), bias: tensor([1, 1], 7) }))).toEqual([7, 7]);
  });

  test('refuses tensors that do not fit', () => {
    expect(() => matmul({ src: counting(2, 3), weights: counting(2, 2) })).toThrow('weights: expected 3 rows');
    expect(() => matmul({ src: counting(2, 1, 1), weights: counting(3, 1, 1) })).toThrow('does not broadcast');
    expect(() => matmul({ src: tensor([1, 2], 1), weights: counting(2, 2) })).toThrow('src.data: expected 2');
  });
});

describe('convolution', () => {
  const line = { src: counting(1, 1, 5), weights: tensor([1, 1, 2], 1, 10) };

  test.each([
    [{}, [21, 32, 43, 54]],
    [{ padding: [1] }, [10, 21, 32, 43, 54, 5]],
    [{ strides: [2], padding: [1], paddingEnd: [0] }, [10, 32, 54]],
    [{ dilations: [3] }, [41, 52]],
    [{ paddingEnd: [-2] }, [21, 32]],
  ])('1-d with %j', (options, expected) => {
    expect(values(convolution({ ...line, ...options }))).toEqual(expected);
  });

  test('2-d keeps height and width apart', () => {
    const result = convolution({ src: counting(1, 1, 2, 3), weights: counting(1, 1, 2, 2), padding: [0, 1] });
    expect([result.shape, values(result)]).toEqual([
      [1, 1, 1, 4],
      [18, 37, 47, 21],
    ]);
  });

  test('3-d sums over channels, for each image', () => {
    const weights = tensor([1, 2, 2, 1, 1], 1, 10, 100, 1000);
    expect(values(convolution({ src: counting(2, 2, 2, 1, 1), weights }))).toEqual([4321, 8765]);
  });

  test('a group sees only its own channels', () => {
    const result = convolution({ src: counting(1, 4, 1), weights: counting(2, 2, 2, 1), bias: counting(4) });
    expect(values(result)).toEqual([6, 13, 42, 57]);
  });
});

describe('pooling', () => {
  const window = { src: counting(1, 2, 3), kernel: [2], strides: [2], padding: [1], paddingEnd: [0] };

  test.each([
    ['max', [1, 3, 4, 6]],
    ['avg_include_padding', [0.5, 2.5, 2, 5.5]],
    ['avg_exclude_padding', [1, 2.5, 4, 5.5]],
  ])('%s', (algorithm, expected) => {
    expect(values(pooling({ algorithm, ...window }))).toEqual(expected);
  });

  test('padding never wins a maximum, and NaN always does', () => {
    const src = tensor([1, 1, 2, 2], -1, -1, -1, -1);
    const padded = pooling({ algorithm: 'max', src, kernel: [2, 2], strides: [2, 2], padding: [1, 1] });
    expect(values(padded)).toEqual([-1, -1, -1, -1]);
    const withNaN = pooling({ algorithm: 'max', src: tensor([1, 1, 4], 1, NaN, 2, 3), kernel: [2] });
    expect(values(withNaN)).toEqual([NaN, NaN, 3]);
  });
});

describe('binary', () => {
  const expected = {
    add: [3, 4, 5, NaN],
    sub: [-1, 0, 1, NaN],
    mul: [2, 4, 6, NaN],
    div: [0.5, 1, 1.5, NaN],
    max: [2, 2, 3, NaN],
    min: [1, 2, 2, NaN],
    ge: [0, 1, 1, 0],
    gt: [0, 0, 1, 0],
    le: [1, 1, 0, 0],
    lt: [1, 0, 0, 0],
    eq: [0, 1, 0, 0],
    ne: [1, 0, 1, 1],
  };

  test.each(binaryAlgorithms)('%s', (algorithm) => {
    const result = binary({ algorithm, src0: tensor([4], 1, 2, 3, NaN), src1: tensor([1], 2) });
    expect(values(result)).toEqual(expected[algorithm]);
  });

  test('broadcasts both sources', () => {
    expect(values(binary({ algorithm: 'mul', src0: counting(2, 1), src1: counting(3) }))).toEqual([1, 2, 3, 2, 4, 6]);
  });
});

describe('reduction', () => {
  test.each([
    ['max', 0, 3],
    ['min', 0, -4],
    ['sum', 0, -1],
    ['mul', 0, -12],
    ['mean', 0, -0.5],
    ['norm_lp_max', 11, 5],
    ['norm_lp_max', 49, 7],
    ['norm_lp_sum', 11, 6],
    ['norm_lp_power_p_max', 11, 25],
    ['norm_lp_power_p_sum', 11, 36],
  ])('%s with epsilon %d', (algorithm, epsilon, expected) => {
    const result = reduction({ algorithm, p: 2, epsilon, src: tensor([2], 3, -4), dst: { shape: [1] } });
    expect(values(result)).toEqual(near(expected));
  });

  test('reduces axes that are not neighbours', () => {
    const result = reduction({ algorithm: 'sum', src: counting(2, 2, 2), dst: { shape: [1, 2, 1] } });
    expect(values(result)).toEqual([14, 22]);
  });
});

test('softmax works along its axis, without overflow', () => {
  const src = tensor([2, 2], 1000, -Infinity, 1000 + Math.log(3), 5);
  expect(values(softmax({ src, axis: 0 }))).toEqual(near(0.25, 0, 0.75, 1));
  const logarithms = near(Math.log(0.25), -Infinity, Math.log(0.75), 0);
  expect(values(softmax({ src, axis: -2, algorithm: 'log' }))).toEqual(logarithms);
});

test('layer normalisation uses the biased variance of the last axis', () => {
  const src = tensor([2, 2], 1, 7, 5, 5);
  expect(values(layerNorm({ src, epsilon: 16 }))).toEqual(near(-0.6, 0.6, 0, 0));
  const affine = layerNorm({ src, epsilon: 16, scale: tensor([2], 10, 20), shift: counting(2) });
  expect(values(affine)).toEqual(near(-5, 14, 1, 2));
});

test('concat interleaves along an inner axis, and passes over empty sources', () => {
  const result = concat({ axis: -1, sources: [tensor([2, 1], 8, 9), tensor([2, 0]), counting(2, 2)] });
  expect([result.shape, values(result)]).toEqual([
    [2, 3],
    [8, 1, 2, 9, 3, 4],
  ]);
});

test('post-ops apply in order', () => {
  const result = withPostOps(exactly(counting(2, 2)), [
    { kind: 'sum', scale: -2, dst: tensor([2, 2], 1, 2, 1, 1) },
    { kind: 'prelu', weights: tensor([1, 2], 3, 5) },
    { kind: 'binary', algorithm: 'sub', src1: tensor([2, 1], 1, 10) },
    { kind: 'eltwise', algorithm: 'linear', alpha: 2, beta: 1 },
  ]);
  expect(values(result)).toEqual([-7, -21, -17, -15]);
});

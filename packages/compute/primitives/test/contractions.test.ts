// Matmul and the forward convolution, on random shapes and layouts.
import * as reference from '@tsdnn/reference';
import { test } from 'vitest';
import { describeConvolution, describeMatmul } from '../src/index.js';
import { cases } from './arbitraries.js';
import { checkAgainst, onEveryEngine } from './check.js';
import { checkTyped } from './check-typed.js';

const matmuls = cases((draw) => {
  const batch = draw.pick([[], [], [3], [2, 3]]);
  const [rows, columns] = [draw.size(50), draw.size(140)];
  const depth = draw.size(Math.min(2500, 300_000 / (rows * columns * (batch.length * 3 || 1))));
  const [left, right] = [draw.squeezed(batch, 0.2), draw.squeezed(batch, 0.3)];
  const shape = [...left.map((size, axis) => Math.max(size, right[axis])), rows, columns];
  return {
    src: draw.layout([...left, rows, depth]),
    weights: draw.layout([...right, depth, columns], ['any', 'any', 'x', ['ba', 'acb', 'abdc'][batch.length]]),
    bias: draw.chance(0.5) ? draw.layout(draw.squeezed(shape, 0.6)) : undefined,
    dst: draw.layout(shape),
    postOps: draw.postOps(shape),
  };
});

const convolutions = cases((draw) => {
  const rank = draw.pick([1, 2, 2, 2, 3]);
  const { geometry, kernel, input, output } = draw.window(rank, [60, 16, 5][rank - 1]);
  const kind = draw.pick(['plain', 'plain', 'grouped', 'depthwise']);
  const groups = kind === 'plain' ? 1 : draw.size(kind === 'grouped' ? 3 : 40);
  const batch = draw.integer(1, 2);
  const outputs = kind === 'depthwise' ? 1 : draw.size(70 / groups);
  const terms = [batch, groups, outputs, ...output, ...kernel].reduce((a, b) => a * b);
  const inputs = kind === 'depthwise' ? 1 : draw.size(Math.min(300, 600_000 / terms));
  const shape = [batch, groups * outputs, ...output];
  return {
    ...geometry,
    src: draw.layout([batch, groups * inputs, ...input], ['any', 'any', 'x']),
    weights: draw.layout([...(kind === 'plain' ? [] : [groups]), outputs, inputs, ...kernel], ['any', 'any', 'x']),
    bias: draw.chance(0.5) ? draw.layout([shape[1]]) : undefined,
    dst: draw.layout(shape, ['any', 'any', 'x']),
    postOps: draw.postOps(shape),
  };
});

const slidingWindows = cases((draw) => {
  const [channels, kernel] = [draw.size(40) + 3, [draw.integer(2, 4), draw.integer(2, 4)]];
  const [padding, paddingEnd] = [0, 1].map(() => kernel.map((taps) => draw.integer(0, taps - 1)));
  const [dtype, weightsType] = draw.pick([
    ['f32', 'f32'],
    ['bf16', 'bf16'],
    ['u8', 's8'],
    ['s8', 's8'],
  ]);
  return {
    src: { shape: [draw.integer(1, 2), channels, draw.size(16) + 3, draw.size(9) + 3], dtype, tag: 'any' },
    weights: { shape: [channels, 1, 1, ...kernel], dtype: weightsType, tag: 'any' },
    bias: { shape: [channels] },
    dst: { dtype: 'f32' },
    padding,
    paddingEnd,
    strides: draw.chance(0.3) ? [2, 2] : [1, 1],
    ...(weightsType === 's8' && draw.chance(0.3) && { zeroPoints: { src: { mask: 0 } } }),
  };
});

const pictures = cases((draw) => {
  const [channels, kernel] = [draw.pick([1, 2, 3, 3, 5]), [draw.integer(1, 3), draw.integer(2, 7)]];
  const [padding, paddingEnd] = [0, 1].map(() => kernel.map((taps) => draw.integer(0, taps - 1)));
  const [dtype, weightsType] = draw.pick([
    ['bf16', 'bf16'],
    ['u8', 's8'],
    ['s8', 's8'],
    ['s8', 'u8'],
  ]);
  const src = {
    shape: [draw.integer(1, 2), channels, draw.integer(5, 12), Math.ceil(64 / channels) + draw.integer(0, 5)],
    dtype,
    tag: 'any',
  };
  const outputs = draw.size(20) + 1;
  return {
    src,
    weights: { shape: [outputs, channels, ...kernel], dtype: weightsType, tag: 'any' },
    bias: { shape: [outputs] },
    dst: { dtype: 'f32' },
    strides: [draw.integer(1, 2), draw.integer(1, 3)],
    dilations: [draw.integer(1, 2), 1],
    padding,
    paddingEnd,
    algorithm: 'auto',
    postOps: [{ kind: 'sum' }, { kind: 'binary', algorithm: 'add', src1: { shape: [src.shape[0], outputs, 1, 1] } }],
    ...(dtype !== 'bf16' && { scales: { src: { mask: 0 }, weights: { mask: 1 } } }),
  };
});

const oddChannels = cases((draw) => {
  const [groups, inputs, outputs] = [draw.pick([1, 1, 3]), draw.pick([3, 5, 6, 7, 9, 34, 1301]), draw.size(20) + 1];
  const taps = inputs > 100 ? 1 : draw.integer(1, 3);
  const [dtype, weightsType] = draw.pick([
    ['bf16', 'bf16'],
    ['u8', 's8'],
    ['s8', 'u8'],
  ]);
  const shape = [2, groups * inputs, draw.integer(3, 9)];
  const pixel = draw.pick([shape[1], 4 * Math.ceil(shape[1] / 4)]);
  return {
    src: { shape, dtype, strides: [pixel * shape[2], 1, pixel] },
    weights: {
      shape: [groups, outputs, inputs, taps],
      dtype: weightsType,
      tag: draw.pick(['any', 'any', 'aBCd16b4c']),
    },
    dst: { dtype: 'f32' },
    padding: [draw.integer(0, taps - 1)],
    ...(dtype !== 'bf16' && draw.chance(0.3) && { zeroPoints: { src: { mask: 0 } } }),
  };
});

onEveryEngine(({ engine, forAll }) => {
  test('convolution of channels that fill no whole words agrees with the reference', () =>
    forAll(30, oddChannels, async (options) => {
      await checkTyped(engine(), describeConvolution, reference.convolution, options);
    }));

  test('convolution of a few narrow channels agrees with the reference', () =>
    forAll(12, pictures, async (options) => {
      await checkTyped(engine(), describeConvolution, reference.convolution, options);
    }));

  test('depthwise convolution of each type agrees with the reference', () =>
    forAll(24, slidingWindows, async (options) => {
      await checkTyped(engine(), describeConvolution, reference.convolution, options);
    }));

  test('matmul agrees with the reference', () =>
    forAll(80, matmuls, (options) => checkAgainst(engine(), describeMatmul, reference.matmul, options)));

  test('convolution agrees with the reference', () =>
    forAll(80, convolutions, (options) => checkAgainst(engine(), describeConvolution, reference.convolution, options)));

  test.each([
    { batch: [], rows: 131, columns: 45 },
    { batch: [3], rows: 67, columns: 70 },
  ])('a short sum whose $rows rows are stored late', ({ batch, rows, columns }) => {
    const options = {
      src: { shape: [...batch, rows, 19], strides: [...batch.map(() => 20 * rows + 7), 20, 1] },
      weights: { shape: [19, columns], tag: 'any' },
      bias: { shape: [columns] },
      postOps: [{ kind: 'sum' }, { kind: 'eltwise', algorithm: 'tanh' }] as const,
    };
    return checkAgainst(engine(), describeMatmul, reference.matmul, options);
  });

  test.each([
    { src: [13, 2100], weights: [2100, 70], tag: 'any' },
    { src: [30, 1333], weights: [1333, 130], tag: 'ab' },
    { src: [9, 1500], weights: [1500, 65], tag: 'ba' },
  ])('a sum deeper than the cache, with weights as $tag', ({ src, weights, tag }) =>
    checkAgainst(engine(), describeMatmul, reference.matmul, { src: { shape: src }, weights: { shape: weights, tag } }),
  );
});

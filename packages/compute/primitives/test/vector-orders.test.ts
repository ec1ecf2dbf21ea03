// The orders and copies that a CPU picks for long rows, crowded lines, small groups and gradients of weights.
import type { DataType, Engine } from '@tsdnn/core';
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import * as reference from '@tsdnn/reference';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { type TestEngine, testEngines } from '../../../../tools/test/engines.js';
import { openGuarded } from '../../../../tools/test/suites.js';
import * as primitives from '../src/index.js';
import { checkAgainst } from './check.js';
import { checkTyped } from './check-typed.js';

const interpreter: TestEngine = {
  name: 'interpreter',
  open: () =>
    openInterpreterEngine({
      schedule: 'vector',
      hasFeatures: true,
      level1Bytes: 1024,
      level2Bytes: 2 ** 16,
      computeUnits: 3,
    }),
};

function inBfloats(shape: number[]) {
  const { data } = reference.randomTensor(shape, { seed: shape[1], min: -2, max: 2 });
  return { shape, data: data.map((value) => reference.roundTo('bf16', value)) };
}

describe.each([...testEngines.filter(({ name }) => /^(cpu|wasm)/.test(name)), interpreter])(
  '$name',
  ({ name, open }) => {
    let engine: Engine;
    beforeAll(async () => {
      engine = await openGuarded({ name, open });
    });
    afterAll(() => engine.dispose());

    test.each<[DataType, number[], string, string]>([
      ['f32', [1, 37, 256], 'abc', 'acb'],
      ['f32', [1, 48, 256], 'acb', 'abc'],
      ['f32', [1, 19, 1024], 'acb', 'abc'],
      ['bf16', [1, 50, 512], 'abc', 'acb'],
      ['s8', [2, 88, 5], 'acb', 'aBc16b'],
      ['f32', [2, 21, 5], 'acb', 'aBc4b'],
    ])('reorders %s %j from %s to %s', (dtype, shape, from, to) => {
      const options = { src: { shape, dtype, tag: from }, dst: { dtype, tag: to } };
      return checkTyped(
        engine,
        primitives.describeReorder,
        ({ src }: { src: reference.Tensor }) => reference.exactly(src),
        options,
      );
    });

    test.each([1, 2])('stacks the windows of long rows, with a stride of %i', async (stride) => {
      // Pixels that lie a page apart get the largest stacks.
      const channels = name === 'interpreter' ? 21 : stride === 1 ? 613 : 1024;
      const src = { shape: [1, channels, 9, 8], tag: 'axb' };
      const window = { strides: [stride, stride], padding: [1, 1] };
      const data = reference.randomTensor(src.shape, { seed: 1, min: -2, max: 2 });
      data.data[30] = Number.NaN;
      for (const algorithm of ['max', 'avg_exclude_padding'] as const) {
        const options = { src, algorithm, kernel: [3, 3], ...window };
        await checkAgainst(engine, primitives.describePooling, reference.pooling, options, { src: data });
      }
      const options = { src, weights: { shape: [channels, 1, 1, 3, 3], tag: 'any' }, ...window };
      await checkAgainst(engine, primitives.describeConvolution, reference.convolution, options);
    });

    test.each([
      { sizes: [11, 9], kernel: [3, 3], strides: [1, 1], padding: [1, 1] },
      { sizes: [12, 21], kernel: [5, 5], strides: [2, 2], padding: [2, 3] },
      { sizes: [9, 9], kernel: [3, 2], dilations: [2, 3], padding: [9, 0] },
      { sizes: [6, 5], kernel: [3, 3], padding: [1, 1], channels: 531 },
      { sizes: [45], kernel: [7], padding: [3] },
      { sizes: [4, 5, 6], kernel: [3, 3, 3], padding: [1, 1, 1] },
    ])('sums the gradient of depthwise weights $kernel in patches', ({ sizes, kernel, channels = 19, ...window }) =>
      checkAgainst(engine, primitives.describeConvolutionBackwardWeights, reference.convolutionBackwardWeights, {
        src: { shape: [2, channels, ...sizes], tag: 'axb' },
        diffWeights: { shape: [channels, 1, 1, ...kernel] },
        diffBias: {},
        ...window,
      }),
    );

    test.each([
      { shape: [19, 2, 2, 3, 3], strides: [1, 1], tag: 'any' },
      { shape: [5, 4, 4, 3, 3], strides: [2, 2], tag: 'x' },
      { shape: [3, 8, 8, 3, 2], strides: [1, 2], tag: 'any' },
    ])('convolves the small groups $shape in all directions', async ({ shape, strides, tag }) => {
      const src = { shape: [2, shape[0] * shape[1], 6, 7], tag: 'axb' };
      const [weights, window] = [
        { shape, tag },
        { strides, padding: [1, 1] },
      ];
      // An infinity must stay within its group.
      const data = reference.randomTensor(src.shape, { seed: 1, min: -2, max: 2 });
      data.data[59] = Infinity;
      await checkAgainst(
        engine,
        primitives.describeConvolution,
        reference.convolution,
        { src, weights, bias: { shape: [src.shape[1]] }, ...window },
        { src: data },
      );
      await checkAgainst(engine, primitives.describeConvolutionBackwardData, reference.convolutionBackwardData, {
        diffSrc: src,
        weights,
        ...window,
      });
      await checkAgainst(engine, primitives.describeConvolutionBackwardWeights, reference.convolutionBackwardWeights, {
        src,
        diffWeights: weights,
        diffBias: {},
        ...window,
      });
    });

    test.each([
      { dtype: 'f32', shape: [3, 9, 3, 2], padding: [1, 2], dilations: [2, 1] },
      { dtype: 'f32', shape: [20, 9, 1, 1], padding: [1, 0], strides: [2, 3] },
      { dtype: 'f32', shape: [20, 3, 3, 3], padding: [1, 2], strides: [2, 2] },
      { dtype: 'bf16', shape: [20, 9, 3, 3], padding: [1, 1] },
    ] as const)('sums the gradient of the $dtype weights $shape from copies', ({ dtype, shape, ...window }) =>
      checkAgainst(
        engine,
        primitives.describeConvolutionBackwardWeights,
        reference.convolutionBackwardWeights,
        {
          src: { shape: [3, shape[1], 5, 7], dtype, tag: 'axb' },
          diffDst: { dtype },
          diffWeights: { shape },
          ...window,
        },
        dtype === 'bf16' ? { src: inBfloats([3, shape[1], 5, 7]), diffDst: inBfloats([3, shape[0], 5, 7]) } : {},
      ),
    );

    test.each([
      { src: [2, 3, 5, 23], weights: [18, 3, 3, 3], strides: [2, 2], padding: [1, 1] },
      { src: [1, 24, 5, 6], weights: [3, 5, 8, 3, 2], dilations: [2, 1], padding: [2, 1] },
    ])('convolves signed bytes by the weights $weights from an unsigned copy', ({ src, weights, ...window }) =>
      checkTyped(engine, primitives.describeConvolution, reference.convolution, {
        src: { shape: src, dtype: 's8', tag: 'axb' },
        weights: { shape: weights, dtype: 's8', tag: 'any' },
        dst: { dtype: 's32' },
        ...window,
      }),
    );

    test('takes the zero point of a picture without padding', () =>
      checkTyped(engine, primitives.describeConvolution, reference.convolution, {
        src: { shape: [1, 3, 5, 23], dtype: 'u8', tag: 'axb' },
        weights: { shape: [18, 3, 2, 3], dtype: 's8', tag: 'any' },
        dst: { dtype: 's32' },
        zeroPoints: { src: {} },
      }));

    test.each(['axb', 'abx'])('sums the gradient of a first layer in bands, from %s', (tag) =>
      checkAgainst(engine, primitives.describeConvolutionBackwardWeights, reference.convolutionBackwardWeights, {
        src: { shape: [2, 2, 48, name === 'interpreter' ? 50 : 400], tag },
        diffDst: { tag: 'axb' },
        diffWeights: { shape: [6, 2, 3, 2] },
        diffBias: {},
        strides: [2, 1],
        padding: [1, 1],
        paddingEnd: [0, 1],
      }),
    );

    test.each<DataType>(['f32', 'bf16'])('multiplies one row by transposed %s weights', (dtype) =>
      checkTyped(engine, primitives.describeMatmul, reference.matmul, {
        src: { shape: [2, 1, 134], dtype },
        weights: { shape: [2, 134, 21], dtype, tag: 'acb' },
        dst: { dtype: 'f32' },
      }),
    );
  },
);

// f64, to its own precision where the device has it, and refused by name where it does not.
import { UnimplementedError } from '@tsdnn/core';
import * as reference from '@tsdnn/reference';
import { expect, test } from 'vitest';
import {
  describeConvolution,
  describeEltwise,
  describeLayerNorm,
  describeMatmul,
  describePooling,
  describeReorder,
  describeSoftmax,
} from '../src/index.js';
import { onEveryEngine } from './check.js';
import { checkTyped, runTyped, tensorOf, thinned } from './check-typed.js';

const dst = { dtype: 'f64' } as const;
const doubles = (shape: number[], tag = 'x') => ({ shape, tag, ...dst });
const window = { padding: [1, 1], strides: [2, 1] };

const CASES = [
  [
    'matmul',
    describeMatmul,
    reference.matmul,
    { src: doubles([5, 300]), weights: doubles([300, 37], 'any'), bias: doubles([37]), dst },
  ],
  [
    'convolution',
    describeConvolution,
    reference.convolution,
    { src: doubles([1, 5, 7, 6]), weights: doubles([6, 5, 3, 3], 'any'), ...window, dst },
  ],
  [
    'pooling',
    describePooling,
    reference.pooling,
    { algorithm: 'avg_exclude_padding', src: doubles([1, 5, 7, 6]), kernel: [3, 3], ...window, dst },
  ],
  ['softmax', describeSoftmax, reference.softmax, { src: doubles([3, 700]), axis: 1, dst }],
  [
    'layerNorm',
    describeLayerNorm,
    reference.layerNorm,
    { src: doubles([3, 70]), epsilon: 0.125, dst: { ...dst, tag: 'ba' } },
  ],
] as const;

const MAGNITUDES = [0, 1e-300, 1e-9, 0.3, 0.49, 0.7, 1, 1.49, 2.1, 2.2, 5, 19, 33, 700, 1e300, Infinity, NaN];
const SPREAD = MAGNITUDES.flatMap((magnitude) => [magnitude, -magnitude]);

onEveryEngine(({ engine, isBroad }) => {
  const withDoubles = (check: () => Promise<unknown>) =>
    engine().capabilities.features.includes('f64')
      ? check()
      : expect(check()).rejects.toThrow(
          new UnimplementedError(`${engine().device.engine} (${engine().device.name}) has no f64 arithmetic`),
        );

  test.each(CASES)('%s', (_, describePrimitive, compute, options) =>
    withDoubles(() => checkTyped(engine(), describePrimitive, compute, options)),
  );

  test.each(thinned(isBroad, ['exp', 'log', 'tanh', 'gelu_erf', 'pow', 'soft_relu'] as const))(
    '%s over the whole range',
    (algorithm) => {
      const src = tensorOf([SPREAD.length], SPREAD);
      const options = { algorithm, alpha: 1, beta: 0.75, src: doubles([SPREAD.length]), dst };
      return withDoubles(() => checkTyped(engine(), describeEltwise, reference.eltwise, options, { src }));
    },
  );

  test.each(thinned(isBroad, ['s32', 'u8', 'f32', 'bf16'] as const))('converts to %s and back', (dtype) =>
    withDoubles(async () => {
      const src = tensorOf([7], [2 ** 31 - 1.25, 2 ** 24 + 1, 2.5, 2.5 + 1e-12, -1e200, 254.5, NaN]);
      const there = await runTyped(describeReorder(engine(), { src: doubles([7]), dst: { dtype } }), { src });
      const back = await runTyped(describeReorder(engine(), { src: { shape: [7], dtype }, dst }), { src: there.dst });
      expect([...back.dst.data]).toEqual(Array.from(src.data, (value) => reference.roundTo(dtype, value)));
    }),
  );
});

// Products of bytes with rows and terms enough for a CPU without dot-bytes to copy both factors as 16-bit integers.
import * as reference from '@tsdnn/reference';
import { test } from 'vitest';
import { describeConvolution, describeDeconvolution, describeMatmul } from '../src/index.js';
import { onEveryEngine } from './check.js';
import { checkTyped } from './check-typed.js';

onEveryEngine(({ engine }) => {
  test.each([
    ['u8', 's8', 'any', 24],
    ['s8', 'u8', 'any', 21],
    ['u8', 'u8', 'abc', 9],
    ['s8', 's8', 'acb', 35],
  ] as const)('multiplies %s by %s in the layout %s, over %i terms and with zero points', (src, weights, tag, depth) =>
    checkTyped(engine(), describeMatmul, reference.matmul, {
      src: { shape: [2, 17, depth], dtype: src },
      weights: { shape: [depth % 3 === 0 ? 2 : 1, depth, 19], dtype: weights, tag },
      dst: { dtype: 's32' },
      zeroPoints: { src: { mask: 0, dtype: src }, weights: { mask: 4, dtype: weights } },
    }),
  );

  test.each([
    ['a convolution', describeConvolution, reference.convolution, {}],
    ['a convolution with zero points', describeConvolution, reference.convolution, { src: { mask: 2, dtype: 'u8' } }],
    ['a deconvolution', describeDeconvolution, reference.deconvolution, {}],
  ] as const)('sums %s of groups with an odd number of channels', (_, describe, expected, zeroPoints) =>
    checkTyped(engine(), describe, expected, {
      src: { shape: [1, 18, 9, 7], dtype: 'u8', tag: 'any' },
      weights: { shape: [2, 18, 9, 3, 2], dtype: 's8', tag: 'any' },
      dst: { dtype: 's32' },
      strides: [2, 1],
      padding: [1, 1],
      zeroPoints,
    }),
  );
});

// Bytes with zero points on a GPU with matrix units: exact sums, also where taps fall in the padding.
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import * as reference from '@tsdnn/reference';
import { afterAll, expect, test, vi } from 'vitest';
import { describeConvolution, describeMatmul } from '../src/index.js';
import { ProgramBuilder } from '../src/lowering.js';
import { checkTyped } from './check-typed.js';

const engine = await openInterpreterEngine({ schedule: 'work-group', matrixUnits: 'warp', computeUnits: 2 });
afterAll(() => engine.dispose());

test.each([
  ['u8', 's8', 'any', { src: {} }],
  ['s8', 's8', 'ab', { src: { mask: 1 }, weights: { mask: 2 } }],
  ['u8', 'u8', 'any', { weights: {} }],
] as const)('a matmul of %s by %s multiplies the bytes as they are', async (left, right, tag, zeroPoints) => {
  using add = vi.spyOn(ProgramBuilder.prototype, 'add');
  await checkTyped(engine, describeMatmul, reference.matmul, {
    src: { shape: [11, 48], dtype: left },
    weights: { shape: [48, 13], dtype: right, tag },
    dst: { dtype: 's32' },
    zeroPoints,
  });
  expect(add.mock.calls.map(([problem]) => problem)).toContainEqual(
    expect.objectContaining({ arithmetic: 'integers', left: expect.objectContaining({ dtype: left }) }),
  );
});

test.each([[[]], [[2]]])('a padded convolution with groups %j is exact', async (groups) => {
  await checkTyped(engine, describeConvolution, reference.convolution, {
    src: { shape: [2, 16, 4, 5], dtype: 's8', tag: 'any' },
    weights: { shape: [...groups, 9, 16 / (groups[0] ?? 1), 3, 3], dtype: 's8', tag: 'any' },
    dst: { dtype: 's32' },
    padding: [1, 2],
    strides: [2, 1],
    zeroPoints: { src: {}, weights: {} },
  });
});

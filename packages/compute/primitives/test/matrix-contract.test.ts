// Takes contractions through the matrix units of subgroups: each layout, type, way of staging and tiling.

import type { Engine, WorkGroupCapabilities } from '@tsdnn/core';
import { KernelCache } from '@tsdnn/kernel';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { testEngines } from '../../../../tools/test/engines.js';
import { matmulWeightsLayout, packingOf } from '../src/lowering.js';
import {
  type Case,
  type CheckOptions,
  check,
  convolution,
  imitateUnits,
  matmul,
  quantizedProduct,
  symbol,
  withPlan,
} from './work-group-cases.js';

const warp = imitateUnits('warp');
const real = testEngines.filter(({ name }) => /^(ocl|cuda|ze|webgpu)/.test(name));

const HALVES: CheckOptions = { types: ['f16', 'f16'] };
const BYTES: CheckOptions = { types: ['s8', 's8'] };

const CASES: Record<string, [Case, CheckOptions]> = {
  'f16 by packed weights': [matmul(37, 24, 72, { packs: true, activation: 'gelu_erf' }), HALVES],
  'f16 with both factors along their sides': [matmul(24, 40, 21, { transposed: ['src', 'dst'] }), HALVES],
  'f16 in pairs': [matmul(18, 22, 34), HALVES],
  'f16 of odd sizes': [matmul(21, 19, 35, { batch: 2 }), HALVES],
  'f16 into f16': [matmul(70, 72, 16), { types: ['f16', 'f16', 'f32', 'f16'] }],
  bf16: [matmul(20, 24, 40), { types: ['bf16', 'bf16'] }],
  'f16 by weights of s8': [matmul(20, 24, 40), { types: ['f16', 's8'] }],
  'f16 by weights of f8': [matmul(20, 24, 40, { transposed: ['weights'] }), { types: ['f16', 'f8_e4m3'] }],
  'f16 by scaled u4 in runs': [
    quantizedProduct(10, 24, 96, [1, 0]),
    { types: ['f16', 'u4', 'e8m0', 'u4'], fpmath: 'f16' },
  ],
  'f32 rounded to f16': [matmul(20, 44, 36, { packs: true }), { fpmath: 'f16' }],
  tf32: [matmul(20, 44, 36, { packs: true }), { fpmath: 'tf32' }],
  'tf32 by weights of s8': [matmul(20, 24, 12), { types: ['f32', 's8'], fpmath: 'tf32' }],
  'f16 by bf16': [matmul(20, 24, 12), { types: ['f16', 'bf16'] }],
  'tf32 of odd sizes': [matmul(19, 21, 23, { transposed: ['src', 'weights'] }), { fpmath: 'tf32' }],
  's8 by packed weights': [matmul(20, 24, 80, { packs: true }), BYTES],
  's8 by weights along their side': [matmul(20, 24, 70), BYTES],
  'u8 by s8 into a transposed result': [matmul(20, 24, 64, { transposed: ['dst'] }), { types: ['u8', 's8'] }],
  'u8 of odd sizes': [matmul(17, 19, 67), { types: ['u8', 'u8'] }],
  'a convolution': [convolution([1, 5, 6], [1, 12, 8, 3]), HALVES],
  'a first layer': [convolution([1, 9, 9], [1, 16, 3, 3], { stride: 2 }), HALVES],
  'a grouped convolution of s8': [convolution([1, 4, 5], [2, 12, 16, 3]), BYTES],
  'a convolution with channels first': [convolution([1, 4, 8], [1, 10, 5, 3], { channelsFirst: true }), HALVES],
  'an empty sum': [matmul(8, 8, 0), HALVES],
  'symbolic sizes': [
    matmul(symbol(0, 16), 24, symbol(1, 32)),
    {
      ...HALVES,
      runs: [
        [1, 1],
        [35, 67],
      ],
    },
  ],
};

describe.each([warp, imitateUnits('opaque'), imitateUnits('columns'), imitateUnits('eight-columns'), ...real])(
  'matrix units on $name',
  ({ open }) => {
    let engine: Engine;
    beforeAll(async () => {
      engine = await open();
    });
    afterAll(() => engine.dispose());

    it.each(Object.keys(CASES))('multiply %s', async (name) => {
      await check(engine, ...CASES[name]);
    });

    it('multiply under any tiling', { timeout: 60_000 }, async () => {
      const property = fc.asyncProperty(fc.constantFrom(...Object.keys(CASES)), fc.nat(), async (name, choice) => {
        const [contraction, options] = CASES[name];
        KernelCache.of(engine).reset();
        await check(engine, contraction, { ...options, schedule: withPlan(engine, choice) });
      });
      await fc.assert(property, { seed: 1, numRuns: 5, endOnFailure: true });
    });
  },
);

describe.each(testEngines.filter(({ name }) => name === 'webgpu'))('subgroup matrices on $name', ({ open }) => {
  it.each([[[]], [['src', 'weights']]] as const)(
    'multiply even in software, with %j transposed',
    async (transposed) => {
      await using engine = await open();
      const schedule = withPlan(engine, 0, { compactKernels: false, maxGroupSize: 128 });
      const [kernel] = await check(engine, matmul(40, 56, 16, { transposed }), { ...HALVES, schedule });
      const { matrixUnits = [] } = engine.capabilities as WorkGroupCapabilities;
      expect(kernel.startsWith('contract_matrix')).toBe(matrixUnits.length > 0);
    },
  );
});

it('rounds factors to the nearest tf32', async () => {
  await using engine = await warp.open();
  await check(engine, matmul(20, 24, 40), { fpmath: 'tf32', disturb: (value) => value * (1 - 2 ** -13) });
});

it('starts each long column of packed weights on a cache line', async () => {
  await using engine = await warp.open();
  const packing = packingOf(engine, 'f16', 'f16');
  expect([300, 21].map((terms) => matmulWeightsLayout(engine, [terms, 9], packing).strides[1])).toEqual([320, 24]);
  await check(engine, matmul(12, 9, 300, { packs: true }), HALVES);
});

describe('the choice of units', () => {
  it.each<[string, Case, CheckOptions, RegExp]>([
    ['takes f16', matmul(16, 16, 16), HALVES, /^contract_matrix_\w+$/],
    ['takes bytes', matmul(16, 16, 32), BYTES, /^contract_matrix_\w+$/],
    ['takes f32 when asked', matmul(16, 16, 16), { fpmath: 'tf32' }, /^contract_matrix_\w+$/],
    ['leaves strict f32', matmul(16, 16, 16), {}, /^contract_\d\w+$/],
    ['leaves f16 by strict f32', matmul(16, 16, 16), { types: ['f16'] }, /^contract_\d\w+$/],
  ])('%s', async (_, problem, options, kernels) => {
    await using engine = await warp.open();
    expect((await check(engine, problem, options)).join(' ')).toMatch(kernels);
  });
});

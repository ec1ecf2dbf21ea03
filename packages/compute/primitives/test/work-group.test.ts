// Takes the work-group schedule down each of its paths, under the interpreter's bounds, alignment and race checks.
import type { DataType, Engine } from '@tsdnn/core';
import { KernelCache } from '@tsdnn/kernel';
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { testEngines } from '../../../../tools/test/engines.js';
import {
  type Case,
  check,
  convolution,
  difference,
  layerNorm,
  maskedSoftmax,
  matmul,
  pooling,
  quantizedProduct,
  reduction,
  softmax,
  symbol,
  withPlan,
} from './work-group-cases.js';

const imitate = (name: string, options = {}) => ({
  name: `interpreter/${name}`,
  open: () => openInterpreterEngine({ schedule: 'work-group', ...options }),
});

const large = imitate('large');

/** WebGPU's least limits, on a device that small problems already fill. */
const small = imitate('small', {
  computeUnits: 1,
  subgroupSize: 4,
  swappingThreads: 4,
  maxGroupSize: 256,
  localMemoryBytes: 16_384,
});

/** So few threads fill it that small problems get its widest vectors. */
const wide = imitate('wide', {
  computeUnits: 1,
  subgroupSize: 2,
  swappingThreads: 2,
  maxGroupSize: 32,
  hasFeatures: true,
});

const engines = [large, small, ...testEngines.filter(({ name }) => /^(ocl|cuda|ze)/.test(name))];

const FIXED: Record<string, Case> = {
  'a map of vectors with a broadcast': difference([9, 33, 8], undefined, [33, 1]),
  'a map of odd length': difference([2051]),
  'a transpose with partial tiles': difference([2, 37, 45], [0, 2, 1]),
  'a narrow transpose': difference([9, 150], [1, 0]),
  'softmax along held rows': softmax([5, 72], 1),
  'softmax along rows too long to hold': softmax([1, 17_001], 1),
  'softmax down columns': softmax([2, 70, 12], 1),
  'layer norm of short rows': layerNorm([70, 6]),
  'a sum over two runs of axes': reduction('sum', [5, 3, 20], [0, 2]),
  'a mean down columns': reduction('mean', [2, 49, 24], [1]),
  'a maximum of long columns': reduction('max', [9000, 8], [0]),
  'an empty sum': reduction('sum', [3, 0], [1]),
  'max pooling': pooling('max', [1, 8, 15, 15], 3, { stride: 2 }),
  'average pooling with channels first': pooling('avg_exclude_padding', [2, 3, 9, 12], 3, { channelsFirst: true }),
  'average pooling of a large window': pooling('avg_exclude_padding', [1, 4, 6, 6], 7),
  'depthwise convolution': convolution([1, 12, 12], [16, 1, 1, 3]),
  'a first layer': convolution([1, 13, 13], [1, 16, 3, 5], { stride: 2 }),
  'grouped convolution': convolution([2, 5, 5], [2, 12, 8, 3]),
  'small groups': convolution([1, 5, 8], [3, 4, 4, 3]),
  'small groups of one input': convolution([1, 6, 5], [8, 2, 1, 3], { stride: 2 }),
  'a batch of tiny matrices': matmul(4, 5, 6, { batch: 37 }),
  'convolution with channels first': convolution([2, 4, 6], [1, 10, 5, 3], { channelsFirst: true }),
  'a vector by packed weights': matmul(1, 76, 90, { packs: true }),
  'three vectors by transposed weights': matmul(3, 50, 64, { transposed: ['weights'] }),
  'a matrix by a vector': matmul(40, 1, 33, { packs: true }),
  'an empty product': matmul(8, 8, 0),
};

const [first, second] = [symbol(0, 16), symbol(1, 32)];
const SYMBOLIC: Record<string, Case> = {
  transpose: difference([first, second], [1, 0]),
  softmax: softmax([first, second], 1),
  'sum down columns': reduction('sum', [second, first, 4], [0]),
  matmul: matmul(first, second, first, { batch: 2 }),
  'matmul of few rows': matmul(symbol(0, 1), 40, 8, { packs: true }),
  convolution: convolution([1, 2, second], [1, 8, 4, 3], { stride: 2 }),
  'depthwise convolution': convolution([1, 4, second], [8, 1, 1, 3]),
};
const RUNS = [
  [1, 1],
  [16, 32],
  [35, 67],
];

const CONTRACTIONS = [
  matmul(37, 44, 72, { packs: true, activation: 'gelu_erf' }),
  matmul(21, 19, 35, { batch: 2 }),
  matmul(36, 22, 40, { transposed: ['src', 'weights', 'dst'] }),
  convolution([1, 5, 6], [1, 12, 8, 3]),
];

describe.each(engines)('the work-group schedule on $name', ({ open }) => {
  let engine: Engine;
  beforeAll(async () => {
    engine = await open();
  });
  afterAll(() => engine.dispose());

  it.each(Object.keys(FIXED))('runs %s', async (name) => {
    await check(engine, FIXED[name]);
  });

  it.each(Object.keys(SYMBOLIC))('serves all sizes of a symbolic %s with one program', async (name) => {
    await check(engine, SYMBOLIC[name], { runs: RUNS });
  });

  it('contracts under any tiling', { timeout: 60_000 }, async () => {
    const property = fc.asyncProperty(fc.constantFrom(...CONTRACTIONS), fc.nat(), async (contraction, choice) => {
      KernelCache.of(engine).reset();
      await check(engine, contraction, { schedule: withPlan(engine, choice) });
    });
    await fc.assert(property, { seed: 1, numRuns: 12, endOnFailure: true });
  });
});

const all = (dtype: DataType) => Array<DataType>(4).fill(dtype);

const NARROW: Record<string, [Case, readonly DataType[]]> = {
  'a map of f16': [difference([9, 33, 16], undefined, [33, 1]), all('f16')],
  'a map of bytes': [difference([70, 32]), ['s4', 'u4', 's8']],
  'a transpose of bf16': [difference([72, 80], [1, 0]), all('bf16')],
  'an odd transpose of f16': [difference([67, 45], [1, 0]), all('f16')],
  'softmax of many short rows': [softmax([531, 5], 1), all('f16')],
  'a transpose of three channels': [difference([3, 1201], [1, 0]), all('f16')],
  'softmax of f16': [softmax([5, 264], 1), all('f16')],
  'layer norm of rows that are read again': [layerNorm([2, 4104], 1000), ['bf16']],
  'softmax of long rows that start masked': [maskedSoftmax([2, 4104], 900), []],
  'softmax of rows that are read again': [softmax([2, 4107], 1), all('f16')],
  'max pooling of f16': [pooling('max', [1, 16, 15, 15], 3, { stride: 2 }), all('f16')],
  'a wide depthwise window': [convolution([1, 12, 12], [16, 1, 1, 7]), all('f16')],
  'a wide depthwise window over rows of seven': [convolution([1, 4, 14], [8, 1, 1, 5]), all('f16')],
  'small groups of f16': [convolution([1, 4, 8], [4, 8, 8, 3]), all('f16')],
  'a vector by f16 weights': [matmul(1, 24, 272, { packs: true }), ['f16', 'f16']],
  'a vector by an odd number of columns': [matmul(1, 67, 64, { transposed: ['weights'] }), ['f16', 'f16']],
  'seven vectors by f16 weights': [matmul(7, 12, 144, { transposed: ['weights'] }), ['f16', 'f16']],
  'three vectors by weights along their side': [matmul(3, 32, 300), ['bf16', 'bf16']],
  'a vector by scaled s4': [quantizedProduct(1, 12, 256, [1, 0]), ['f16', 's4', 'f16', 's8']],
  'two vectors by scaled u4 along their side': [quantizedProduct(2, 48, 128, [0, 1]), ['f32', 'u4', 'f32', 'u8']],
};

describe.each([wide, ...engines.slice(2)])('narrow types on $name', ({ open }) => {
  it.each(Object.keys(NARROW))('runs %s', async (name) => {
    await using engine = await open();
    await check(engine, NARROW[name][0], { types: NARROW[name][1] });
  });
});

describe('the choice of kernels', () => {
  it.each<[string, Case, RegExp]>([
    ['turns an aligned transpose in registers', difference([40, 40], [1, 0]), /^map_blocks$/],
    ['turns any other in local memory', difference([41, 40], [1, 0]), /^map_transpose$/],
    ['splits a long sum with one output', reduction('sum', [70_001], [0]), /^reduce_rows reduce_rows$/],
    [
      'takes both sums of a very long softmax in one pass',
      maskedSoftmax([1, 70_000], 9000),
      /^reduce_rows reduce_\w+ map$/,
    ],
    ['does so down columns too', softmax([33_792, 2], 0), /^reduce_columns reduce_\w+ map$/],
    ['splits a deep contraction with few outputs', matmul(8, 8, 9000), /^contract_\w+ reduce_columns$/],
    ['multiplies a vector straight from memory', matmul(1, 64, 64), /^reduce_columns$/],
  ])('%s', async (_, problem, kernels) => {
    await using engine = await large.open();
    expect((await check(engine, problem)).join(' ')).toMatch(kernels);
  });
});

// Takes contractions through warpgroups, each under a tiling that its shape picks at random, on a device of two units.
import type { DataType, Engine } from '@tsdnn/core';
import * as reference from '@tsdnn/reference';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { testEngines } from '../../../../tools/test/engines.js';
import { SCALE, SEED } from '../../../../tools/test/suites.js';
import * as primitives from '../src/index.js';
import { extent } from '../src/lowering.js';
import { cases, type Draw } from './arbitraries.js';
import { checkTyped, expectStored, quantization, runTyped, tensorOf } from './check-typed.js';
import { type Case, type CheckOptions, check, convolution, imitateUnits, matmul, symbol } from './work-group-cases.js';

// Warpgroups are taken wherever they can be, even after a copy, and now and then a sum is cut.
vi.mock('../src/families/work-group/contract/matrix/cost.js', () => ({ matrixCostOf: () => () => 1e7 }));
vi.mock('../src/families/work-group/contract/warpgroup/cost.js', () => ({
  estimateWarpgroupCycles: ({ height, width, terms }, { tiling }) =>
    1e5 +
    ([height, width, terms, ...Object.values<number>(tiling)].reduce(
      (hash, part) => Math.imul(hash ^ part, 0x9e3779b1) >>> 3,
    ) %
      100_000),
}));

const HALVES: CheckOptions = { types: ['f16', 'f16'] };
const RUNS = [
  [1, 1],
  [150, 9],
];

/** With the kernels before the contraction. */
const CASES: Record<string, [Case, CheckOptions, copies: number]> = {
  'many tiles in each group': [matmul(300, 72, 136, { transposed: ['weights'], activation: 'gelu_erf' }), HALVES, 0],
  'factors that run along their sides': [matmul(72, 40, 70, { transposed: ['src', 'dst'], batch: 2 }), HALVES, 0],
  'a result of odd width': [matmul(20, 37, 64, { transposed: ['weights'] }), { types: ['bf16', 'bf16'] }, 0],
  'halves of odd width': [matmul(20, 37, 64, { transposed: ['weights'] }), { types: ['f16', 'f16', 'f32', 'f16'] }, 0],
  'bytes whose rows are no boxes': [
    matmul(20, 20, 64, { transposed: ['weights'] }),
    { types: ['f16', 'f16', 'f32', 's8'] },
    0,
  ],
  tf32: [matmul(20, 44, 36, { transposed: ['weights'] }), { fpmath: 'tf32' }, 0],
  'bytes of both signs': [matmul(20, 24, 144, { transposed: ['weights'] }), { types: ['u8', 's8'] }, 0],
  'bytes that are turned first': [matmul(20, 24, 144), { types: ['s8', 's8'] }, 1],
  'odd rows that are copied first': [matmul(21, 19, 35), HALVES, 2],
  'weights that are decoded first': [matmul(20, 24, 40), { types: ['f16', 'f8_e4m3'] }, 1],
  'a padded window with a residual': [convolution([3, 5, 6], [1, 24, 16, 3], { stride: 2 }), HALVES, 1],
  'a sum that may be empty': [
    matmul(24, 16, extent.symbolic({ id: 0, minimum: 0, typical: 64, maximum: 99 }), { transposed: ['src'] }),
    { ...HALVES, runs: [[0], [70]] },
    0,
  ],
  'symbolic sizes': [
    matmul(symbol(0, 64), 24, symbol(1, 8), { transposed: ['weights'] }),
    { ...HALVES, runs: RUNS },
    2,
  ],
  'a window over a symbolic image': [convolution([2, symbol(1, 5), 4], [1, 8, 8, 3]), { ...HALVES, runs: RUNS }, 1],
};

function typesOf(draw: Draw): DataType[] {
  const half = draw.pick<DataType>(['f16', 'bf16']);
  const dst = draw.pick<DataType>([half, half, 'f32', 's8']);
  return draw.chance(0.2) ? [draw.pick(['u8', 's8']), 's8', draw.pick(['s32', 'u8', dst])] : [half, half, dst];
}

const channels = (draw: Draw) => draw.pick([8, 16, 24, 32, 64, 72, 80, 5]);

const matmuls = cases((draw) => {
  const batch = draw.chance(0.3) ? [2] : [];
  const [m, n, k] = [draw.pick([channels(draw), draw.size(150)]), channels(draw), 2 * channels(draw)];
  const dtypes = typesOf(draw);
  const [src, weights, dst] = [
    [m, k],
    [k, n],
    [m, n],
  ].map((sides, at) => {
    const shape = [...batch, ...sides];
    return { shape, ...draw.layout(shape), dtype: dtypes[at] };
  });
  const attributes = draw.chance(0.3) && quantization(draw, { weights: [weights, [0, 2 << batch.length]] });
  return { src, weights, dst, ...attributes, postOps: draw.postOps(dst.shape) };
});

const layers = cases((draw) => {
  const rank = draw.pick([1, 2, 2, 2, 3]);
  const { geometry, kernel, input, output } = draw.window(rank, [40, 9, 4][rank - 1]);
  const [batch, groups, inputs, outputs] = [
    draw.integer(1, 3),
    draw.pick([1, 1, 2]),
    draw.pick([8, 16, 32]),
    draw.pick([8, 16, 40]),
  ];
  const dtype = draw.pick<DataType>(['f16', 'bf16']);
  const [src, weights, dst] = [
    [batch, groups * inputs, ...input],
    [groups, outputs, inputs, ...kernel],
    [batch, groups * outputs, ...output],
  ].map((shape) => ({ shape, dtype, tag: draw.pick(['any', 'any', 'any', 'x']) }));
  return { geometry, src, weights, dst, postOps: draw.postOps(dst.shape) };
});

const engines = [imitateUnits('warpgroup'), ...testEngines.filter(({ name }) => name === 'cuda')];

describe.each(engines)('warpgroups on $name', ({ open }) => {
  let engine: Engine;
  beforeAll(async () => {
    engine = await open();
  });
  afterAll(() => engine.dispose());

  const forAll = <One>(runs: number, all: fc.Arbitrary<One>, test: (one: One) => Promise<unknown>) =>
    fc.assert(
      fc.asyncProperty(all, async (one) => void (await test(one))),
      { numRuns: runs * SCALE, seed: SEED, unbiased: true, endOnFailure: true },
    );

  it.each(Object.keys(CASES))('multiply %s', async (name) => {
    const [problem, options, copies] = CASES[name];
    const kernels = await check(engine, problem, options);
    const expected = engine.capabilities.features.includes('bulk-copies') ? copies : -1;
    expect(kernels.findIndex((kernel) => kernel.startsWith('contract_warpgroup'))).toBe(expected);
  });

  it('round f32 to the nearest tf32, and keep NaN and infinity', async () => {
    const column = [1 + 0.75 * 2 ** -10, -1 - 0.25 * 2 ** -10, Number.NaN, Infinity];
    const src = tensorOf(
      [16, 32],
      Array.from({ length: 512 }, (_, at) => (at % 32 ? 0 : column[(at / 32) % 4])),
    );
    const weights = tensorOf([32, 16], Array(512).fill(1));
    const options = {
      src: { shape: src.shape },
      weights: { shape: weights.shape, tag: 'ba' },
      fpmath: 'tf32',
    } as const;
    const { dst } = await runTyped(primitives.describeMatmul(engine, options), { src, weights });
    expect([0, 16, 32, 48].map((at) => dst.data[at])).toEqual([1 + 2 ** -10, -1, Number.NaN, Infinity]);
  });

  it('multiply matrices of any layout and type, with post-ops', { timeout: 60_000 * SCALE }, () =>
    forAll(10, matmuls, (options) => checkTyped(engine, primitives.describeMatmul, reference.matmul, options)),
  );

  it('convolve, and find both gradients', { timeout: 60_000 * SCALE }, () =>
    forAll(4, layers, async ({ geometry, src, weights, dst, postOps }) => {
      await checkTyped(engine, primitives.describeConvolution, reference.convolution, {
        ...geometry,
        src,
        weights,
        dst,
        postOps,
      });
      const data = await runTyped(
        primitives.describeConvolutionBackwardData(engine, { ...geometry, diffSrc: src, weights, diffDst: dst }),
      );
      expectStored(data.diffSrc, reference.convolutionBackwardData({ ...geometry, ...data } as never), src.dtype);
      const own = await runTyped(
        primitives.describeConvolutionBackwardWeights(engine, {
          ...geometry,
          src,
          diffWeights: weights,
          diffDst: dst,
        }),
      );
      expectStored(
        own.diffWeights,
        reference.convolutionBackwardWeights({ ...geometry, ...own } as never).diffWeights,
        src.dtype,
      );
    }),
  );
});

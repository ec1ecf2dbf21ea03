// Post-ops beyond the usual ones, dropout, rounding, computed scales, fpmath and the scratchpad.
import { InvalidArgumentError, UnimplementedError } from '@tsdnn/core';
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import * as reference from '@tsdnn/reference';
import { expect, test } from 'vitest';
import * as primitives from '../src/index.js';
import { onEveryEngine } from './check.js';
import { checkTyped, expectStored, quantizationOf, runTyped, tensorOf, thinned } from './check-typed.js';

const { describeConvolution, describeEltwise, describeMatmul, describeReorder } = primitives;
const PRODUCT = { src: { shape: [9, 32] }, weights: { shape: [32, 64], tag: 'any' } };

/** Word `index % 4` of Philox4x32-10, from its definition. */
function philox(index: number, key: bigint[]) {
  let counter = [0, 1, 2, 3].map((at) => BigInt((index & ~3) + at));
  for (let round = 0n; round < 10n; round++) {
    const [first, second] = [0xd2511f53n * counter[0], 0xcd9e8d57n * counter[2]];
    const keys = [key[0] + round * 0x9e3779b9n, key[1] + round * 0xbb67ae85n];
    counter = [(second >> 32n) ^ counter[1] ^ keys[0], second, (first >> 32n) ^ counter[3] ^ keys[1], first].map(
      (word) => BigInt.asUintN(32, word),
    );
  }
  return Number(counter[index & 3]);
}

onEveryEngine(({ engine, isBroad }) => {
  test('select, and a sum with a zero point', async () => {
    await checkTyped(engine(), describeMatmul, reference.matmul, {
      ...PRODUCT,
      dst: { dtype: 's8' },
      postOps: [
        { kind: 'sum', scale: 0.5, zeroPoint: -3 },
        {
          kind: 'binary',
          algorithm: 'select',
          src1: { shape: [64], dtype: 'f16' },
          src2: { shape: [9, 64], dtype: 'u4' },
        },
      ],
    });
  });

  test('a sum reads the old bits as its own type', async () => {
    const postOps = [{ kind: 'sum', dtype: 's8' }] as const;
    const described = describeReorder(engine(), { src: { shape: [3] }, dst: { dtype: 'u8' }, postOps });
    const { dst } = await runTyped(described, { src: tensorOf([3], [10, 10, 200]), dst: tensorOf([3], [255, 5, 128]) });
    expect([...dst.data]).toEqual([9, 15, 72]);
  });

  test.each(
    thinned(isBroad, [
      ['f32', 'f32', 1],
      ['u8', 's8', 2],
    ] as const),
  )('a depthwise post-op on %s', async (dtype, weightsDtype, stride) => {
    const options = {
      src: { shape: [2, 8, 7, 6], dtype, tag: 'any' },
      weights: { shape: [20, 8, 1, 1], dtype: weightsDtype, tag: 'any' },
      dst: { dtype },
      scales: { weights: { mask: 1 } },
      postOps: [
        { kind: 'eltwise', algorithm: 'linear', alpha: 0.01, beta: 3 },
        {
          kind: 'depthwise',
          kernel: 3,
          stride,
          padding: 1,
          weightsDtype,
          biasDtype: 'f32',
          weightsScales: { mask: 1 },
        },
        { kind: 'binary', algorithm: 'add', src1: { shape: [20, 1, 1] } },
      ],
    } as const;
    const tensors = await runTyped(describeConvolution(engine(), options));
    const [weights, taps] = [
      ['weights', 'weightsScales'],
      ['postOp1', 'postOp1Scales'],
    ].map(([name, scales]) => reference.dequantize(tensors[name], { scales: { mask: 1, data: tensors[scales].data } }));
    const expected = reference.withPostOps(reference.convolution({ src: tensors.src, weights }), [
      options.postOps[0],
      { kind: 'depthwise', weights: taps, bias: tensors.postOp1Bias, stride, padding: 1, srcType: dtype },
      { ...options.postOps[2], src1: tensors.postOp2 },
    ]);
    expectStored(tensors.dst, expected, 'f32');
  });

  test('dropout comes before the post-ops, and follows Philox', async () => {
    const dropout = { mask: { tag: 'ba' }, seedDtype: 's64', offset: true } as const;
    const given = { dropoutSeed: tensorOf([1], [5 * 2 ** 32 + 77]), dropoutOffset: tensorOf([1], [1001]) };
    const options = {
      ...PRODUCT,
      dropout,
      postOps: [{ kind: 'eltwise', algorithm: 'linear', alpha: 1, beta: 1 }],
    } as const;
    const { dropoutMask, dropoutProbability } = await checkTyped(
      engine(),
      describeMatmul,
      reference.matmul,
      options,
      given,
    );
    const stays = (_, at) => Number((philox(at + 1001, [77n, 5n]) >>> 8) / 2 ** 24 >= dropoutProbability.data[0]);
    expect([...dropoutMask.data]).toEqual(Array.from(dropoutMask.data, stays));
  });

  test.each(
    thinned(isBroad, [
      ['bf16', 1.002],
      ['f16', -3e-8],
      ['f8_e4m3', -17.5],
      ['s8', 2.25],
    ] as const),
  )('stochastic rounding to %s is right on average', async (dtype, value) => {
    const shape = [1024];
    const options = {
      algorithm: 'linear',
      alpha: 1,
      src: { shape },
      dst: { dtype },
      rounding: { dst: 'stochastic' },
    } as const;
    const src = tensorOf(shape, Array(shape[0]).fill(Math.fround(value)));
    const { dst } = await checkTyped(engine(), describeEltwise, reference.eltwise, options, { src });
    const mean = [...dst.data].reduce((sum, each) => sum + each) / shape[0];
    expect(Math.abs(mean - value) / reference.formatOf(dtype).spacing(value)).toBeLessThan(0.07);
  });

  test.each(
    thinned(isBroad, [
      ['dynamic_mx', 'e8m0', 'f8_e4m3'],
      ['dynamic_mx', 'e8m0', 'f4_e2m1'],
      ['dynamic_fp', 'f8_e4m3', 'f4_e2m1'],
    ] as const),
  )('%s scales in %s for %s', async (mode, dtype, dstType) => {
    const options = { ...PRODUCT, dst: { dtype: dstType }, scales: { dst: { mask: 3, groups: [1, 32], dtype, mode } } };
    const tensors = await runTyped(describeMatmul(engine(), options));
    const product = reference.matmul(tensors);
    const scales = reference.dynamicScales(product, { ...options.scales.dst, dstType });
    expect(reference.compare(tensors.dstScales, scales).mismatches).toEqual([]);
    expectStored(tensors.dst, reference.quantize(product, quantizationOf(options, tensors, 'dst')), dstType, {
      saturates: true,
    });
  });

  test.each([
    ['dynamic_mx', 'e8m0', 0],
    ['dynamic_fp', 'f8_e4m3', 1e-3],
  ] as const)('zeros stay zeros where a %s scale vanishes', async (mode, dtype, largest) => {
    const options = { src: { shape: [2] }, dst: { dtype: 'f8_e4m3' }, scales: { dst: { mode, dtype } } } as const;
    const { dst } = await runTyped(describeReorder(engine(), options), { src: tensorOf([2], [0, largest]) });
    expect(dst.data[0]).toBe(0);
  });

  test('an s32 keeps its sign under a zero point, and its bits under stochastic rounding', async () => {
    const words = { shape: [1], dtype: 's32' } as const;
    const src = tensorOf([1], [2 ** 31 - 3]);
    const shifting = describeReorder(engine(), { src: words, dst: {}, zeroPoints: { src: {} } });
    expect((await runTyped(shifting, { src, srcZeroPoints: tensorOf([1], [-5]) })).dst.data[0]).toBe(2 ** 31);
    const rounding = describeReorder(engine(), { src: words, dst: words, rounding: { dst: 'stochastic' } });
    expect((await runTyped(rounding, { src })).dst).toEqual(src);
  });

  test('a sum of more sources than one kernel takes applies the scales of the first', async () => {
    const options = { sources: Array(20).fill({ shape: [3] }), scales: { src0: {} } };
    const sumOf = (given) => reference.sum({ sources: options.sources.map((_, at) => given[`src${at}`]) });
    await checkTyped(engine(), primitives.describeSum, sumOf, options);
  });

  test('the scale of a normalised source multiplies the result', async () => {
    const options = { src: { shape: [3, 20] }, axis: 1, dst: { dtype: 'u8' }, scales: { src: {}, dst: {} } } as const;
    const given = { srcScales: tensorOf([1], [3]), dstScales: tensorOf([1], [1 / 64]) };
    const { src, dst } = await runTyped(primitives.describeSoftmax(engine(), options), given);
    expectStored(dst, reference.quantize(reference.softmax({ src, axis: 1 }), { scales: { data: [1 / 192] } }), 'u8');
  });

  test('fpmath bf16 changes nothing for values that bf16 holds', async () => {
    const [src, weights] = [
      [200, 7],
      [7, 18],
    ].map((shape, seed) => reference.randomValues(shape, 'bf16', { seed }));
    const options = {
      src: { shape: src.shape },
      weights: { shape: weights.shape },
      fpmath: 'bf16',
      accumulation: 'relaxed',
    } as const;
    await checkTyped(engine(), describeMatmul, reference.matmul, options, { src, weights });
  });

  test("a user's scratchpad holds the temporaries", async () => {
    const options = { ...PRODUCT, dst: { tag: 'Ab4a' }, scratchpad: 'user' } as const;
    await checkTyped(engine(), describeMatmul, reference.matmul, options);
    const described = describeMatmul(engine(), options);
    expect(described.descriptors.scratchpad.byteLength > 0).toBe(!engine().capabilities.separateBuffers);
    using primitive = await described.compile();
    const ones = (shape) => ({ shape, data: new Float32Array(shape[0] * shape[1]).fill(1) });
    expect((await primitive.run({ src: ones([9, 32]), weights: ones([32, 64]) })).data[0]).toBe(32);
  });
});

test.each([
  [{ scales: { weights: { mask: 4 } } }, 'scales.weights.mask'],
  [{ scales: { weights: { mask: 3, groups: [5, 1] } } }, 'scales.weights.groups[0]'],
  [{ scales: { weights: { mask: 2, groups: [8, 1] } } }, 'scales.weights.groups[0]'],
  [{ scales: { weights: { groups: [1, 1, 1] } } }, 'scales.weights.groups'],
  [{ scales: { weights: { dtype: 's8' } } }, 'scales.weights.dtype'],
  [{ scales: { src: { mode: 'dynamic_mx' } } }, 'scales.src.mode'],
  [{ scales: { dst: { mode: 'dynamic_mx', dtype: 'f32' } } }, 'scales.dst.dtype'],
  [{ scales: { bias: {} } }, 'scales'],
  [{ scales: null }, 'scales'],
  [{ zeroPoints: { src: { dtype: 'f32' } } }, 'zeroPoints.src.dtype'],
  [{ postOps: [{ kind: 'sum', dtype: 's8' }] }, 'postOps[0].dtype'],
  [{ postOps: [{ kind: 'depthwise', kernel: 3, stride: 1, padding: 1 }] }, 'postOps[0]'],
  [{ accumulation: 's32' }, 'accumulation'],
  [{ fpmath: 'f8' }, 'fpmath'],
  [{ dropout: { mask: { dtype: 'f32' } } }, 'dropout.mask.dtype'],
  [{ rounding: { src: 'stochastic' } }, 'rounding'],
  [{ dst: { dtype: 'e8m0' }, rounding: { dst: 'stochastic' } }, 'rounding.dst'],
  [{ dst: { dtype: 'f64' }, scales: { dst: { mode: 'dynamic_fp' } } }, 'scales.dst.mode'],
  [{ scratchpad: true }, 'scratchpad'],
])('refuses %j', async (options, argument) => {
  await using engine = await openInterpreterEngine({});
  const describe = () => describeMatmul(engine, { ...PRODUCT, ...options });
  expect(describe).toThrow(InvalidArgumentError);
  expect(describe).toThrow(argument);
});

test('refuses what a primitive would not apply, and s64', async () => {
  await using engine = await openInterpreterEngine({});
  const concat = { sources: [{ shape: [2] }], axis: 0, scales: { dst: {} } };
  expect(() => primitives.describeConcat(engine, concat)).toThrow('scales.dst: does not apply');
  expect(() => describeEltwise(engine, { algorithm: 'abs', src: { shape: [2], dtype: 's64' } })).toThrow(
    UnimplementedError,
  );
});

// Matmul, convolution and their kin on integers, narrow floats and compressed weights.
import { type DataType, Memory } from '@tsdnn/core';
import { openCpuEngine } from '@tsdnn/cpu';
import * as reference from '@tsdnn/reference';
import { expect, test } from 'vitest';
import { describeConvolution, describeDeconvolution, describeInnerProduct, describeMatmul } from '../src/index.js';
import { cases, type Draw } from './arbitraries.js';
import { onEveryEngine } from './check.js';
import { BYTES, checkTyped, FLOATS, NIBBLES, quantization, runTyped, tensorOf, thinned } from './check-typed.js';

function types(draw: Draw): [src: DataType, weights: DataType, dst: DataType] {
  const dst = draw.pick<DataType>(['f32', 'f32', 's32', 'bf16', 'f16', 's8', 'u8']);
  return draw.pick<[DataType, DataType, DataType]>([
    [draw.pick(BYTES), draw.pick(BYTES), dst],
    [draw.pick(BYTES), 's8', dst],
    [draw.pick(BYTES), draw.pick(['s8', 's4', 'u4']), dst],
    ['bf16', 'bf16', dst],
    [draw.pick(FLOATS), draw.pick(FLOATS), dst],
    [draw.pick(['f32', 'bf16', 'f4_e2m1']), draw.pick([...BYTES, ...NIBBLES, ...NIBBLES]), dst],
  ]);
}

const matmuls = cases((draw) => {
  const [srcType, weightsType, dtype] = types(draw);
  const batch = draw.pick([[], [], [], [2]]);
  const [rows, columns] = draw.chance(0.08) ? [200, draw.size(20)] : [draw.size(20), draw.size(90)];
  const depth = draw.chance(0.5) ? draw.pick([32, 64, 96]) : draw.size(100);
  const src = { ...draw.layout([...batch, rows, depth]), dtype: srcType };
  const tags = ['any', 'any', 'any', 'x', batch.length ? 'acb' : 'ba'];
  const weights = { ...draw.layout([...draw.squeezed(batch), depth, columns], tags), dtype: weightsType };
  const dst = { ...draw.layout([...batch, rows, columns]), dtype };
  const [first, last] = [1 << batch.length, 2 << batch.length];
  return {
    src,
    weights,
    dst,
    bias: draw.chance(0.3) ? { shape: [columns], dtype: draw.pick<DataType>(['f32', 'bf16', 's32']) } : undefined,
    ...quantization(draw, { src: [src, [0, 0, first]], weights: [weights, [0, last, first + last]], dst: [dst, [0]] }),
    postOps: draw.chance(0.3) ? draw.postOps(dst.shape) : [],
  };
});

const convolutions = (isTransposed: boolean) =>
  cases((draw) => {
    const [srcType, weightsType, dtype] = types(draw);
    const rank = draw.pick([1, 2, 2]);
    const { geometry, kernel, input, output } = draw.window(rank, [30, 9][rank - 1]);
    const kind = draw.pick(['plain', 'plain', 'grouped', 'depthwise']);
    const groups = kind === 'plain' ? [] : [kind === 'grouped' ? 2 : draw.size(20)];
    const [outputs, inputs] = kind === 'depthwise' ? [1, 1] : [draw.size(20), draw.size(12)];
    const shape = [draw.integer(1, 2), (groups[0] ?? 1) * inputs, ...(isTransposed ? output : input)];
    const src = { ...draw.layout(shape, ['any', 'any', 'x']), dtype: srcType };
    const weights = {
      ...draw.layout([...groups, outputs, inputs, ...kernel], ['any', 'any', 'x']),
      dtype: weightsType,
    };
    return {
      ...geometry,
      ...(isTransposed && {
        padding: geometry.padding.map((size) => Math.min(size, 1)),
        paddingEnd: kernel.map(() => 0),
      }),
      src,
      weights,
      dst: { dtype, tag: draw.pick(['any', 'axb', 'abx']) },
      ...quantization(draw, { src: [src, [0, 0, 2]], weights: [weights, [0, groups.length ? 3 : 1]] }),
    };
  });

const innerProducts = cases((draw) => {
  const [srcType, weightsType, dtype] = types(draw);
  const features = [draw.size(20), ...draw.pick([[], [1, 1], [2, 3]])];
  const src = { ...draw.layout([draw.size(10), ...features]), dtype: srcType };
  const weights = { ...draw.layout([draw.size(40), ...features], ['any', 'any', 'x']), dtype: weightsType };
  return { src, weights, dst: { dtype }, ...quantization(draw, { src: [src, [0]], weights: [weights, [0, 1]] }) };
});

onEveryEngine(({ engine, forAll, isBroad }) => {
  test.each([
    ['matmul', 60, matmuls, describeMatmul, reference.matmul],
    ['convolution', 36, convolutions(false), describeConvolution, reference.convolution],
    ['deconvolution', 6, convolutions(true), describeDeconvolution, reference.deconvolution],
    ['innerProduct', 12, innerProducts, describeInnerProduct, reference.innerProduct],
  ] as const)('%s agrees with the reference', (_, runs, all, describePrimitive, compute) =>
    forAll(isBroad ? runs : runs / 4, all, async (options) => {
      await checkTyped(engine(), describePrimitive, compute, options);
    }),
  );

  test.each(thinned(isBroad, ['u8', 's8'] as const))(
    'sums of %s products are exact, far beyond what an f32 holds',
    async (dtype) => {
      const [src, weights] = [
        [2, 1001],
        [1001, 18],
      ];
      const described = describeMatmul(engine(), {
        src: { shape: src, dtype },
        weights: { shape: weights, dtype: 's8', tag: 'any' },
        dst: { dtype: 's32' },
        zeroPoints: { src: {}, weights: {} },
      });
      const given = {
        src: reference.randomValues(src, dtype, { seed: 1, min: 100 }),
        weights: reference.randomValues(weights, 's8', { seed: 2, max: -100 }),
      };
      const { dst } = await runTyped(described, {
        ...given,
        srcZeroPoints: tensorOf([1], [-90]),
        weightsZeroPoints: tensorOf([1], [41]),
      });
      const exact = reference.matmul({
        src: tensorOf(
          src,
          given.src.data.map((value) => value + 90),
        ),
        weights: tensorOf(
          weights,
          given.weights.data.map((value) => value - 41),
        ),
      });
      expect([...dst.data]).toEqual(Array.from(dst.data, (_, at) => exact.at(at).value));
    },
  );

  test.each([1, 16])('two products of 255 and 127 do not saturate, with %i columns', async (columns) => {
    const weights = { shape: [2, columns], dtype: 's8', tag: 'any' } as const;
    using primitive = await describeMatmul(engine(), {
      src: { shape: [1, 2], dtype: 'u8' },
      weights,
      dst: { dtype: 's32' },
    }).compile();
    const { data } = await primitive.run({
      src: { shape: [1, 2], data: Uint8Array.of(255, 255) },
      weights: { shape: weights.shape, data: new Int8Array(2 * columns).fill(127) },
    });
    expect([...data]).toEqual(Array(columns).fill(64770));
  });

  test('an s8 convolution of ones counts its terms', async () => {
    const [src, weights] = [
      [1, 3, 5, 5],
      [4, 3, 5, 5],
    ].map((shape) => ({ shape, dtype: 's8', tag: 'any' }) as const);
    const ones = ({ shape }) => tensorOf(shape, Array(shape[0] * 75).fill(1));
    const described = describeConvolution(engine(), { src, weights, dst: { dtype: 's32' } });
    expect([...(await runTyped(described, { src: ones(src), weights: ones(weights) })).dst.data]).toEqual([
      75, 75, 75, 75,
    ]);
  });

  test.each(
    thinned(isBroad, [
      ['u8', 's8'],
      ['s8', 's8'],
      ['bf16', 'bf16'],
      ['f32', 'u4'],
    ] as const),
  )('an empty sum of %s and %s is the bias', async (srcType, dtype) => {
    await checkTyped(engine(), describeMatmul, reference.matmul, {
      src: { shape: [8, 0], dtype: srcType },
      weights: { shape: [0, 20], dtype, tag: 'any' },
      bias: { shape: [20] },
      scales: { weights: { mask: 2 } },
    });
  });
});

test('a convolution reaches the end of a source with 2³¹ elements', async () => {
  await using engine = await openCpuEngine();
  const [channels, side] = [32, 2 ** 13];
  using primitive = await describeConvolution(engine, {
    src: { shape: [1, channels, side, side], dtype: 'u8', tag: 'axb' },
    weights: { shape: [2, channels, 1, 1], dtype: 's8', tag: 'any' },
    strides: [side - 1, side - 1],
  }).compile();
  using src = Memory.create(engine, primitive.descriptors.src);
  engine.stream.write({ storage: src.storage }, new Uint8Array(channels).fill(1));
  engine.stream.write({ storage: src.storage, offset: 2 ** 31 - channels }, new Uint8Array(channels).fill(200));
  const weights = { shape: [2, channels, 1, 1], data: new Int8Array(2 * channels).fill(-3) };
  const { data } = await primitive.run({ src, weights });
  expect([data[0], data[3], data[4], data[7]]).toEqual([-96, -19200, -96, -19200]);
});

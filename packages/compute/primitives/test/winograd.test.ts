// Winograd's method under every plan: its error, its exactness on bytes, and values that are not finite.
import { type Engine, type Memory, MemoryDescriptor } from '@tsdnn/core';
import * as reference from '@tsdnn/reference';
import { expect, test } from 'vitest';
import { withCapabilities } from '../../../../tools/test/suites.js';
import { describeConvolution } from '../src/index.js';
import { MOST_BYTE_CHANNELS } from '../src/lower/winograd/bytes.js';
import * as lowering from '../src/lowering.js';
import { cases, type Draw } from './arbitraries.js';
import { download, everyEngine, onEveryEngine, upload } from './check.js';
import { checkTyped, runTyped, tensorOf } from './check-typed.js';

function drawConvolution(draw: Draw, taps: number, tile: number, inputs: number) {
  const [padding, paddingEnd] = [0, 1].map(() => [draw.pick([0, 1, 1, 2]), draw.pick([0, 1, 1, 2])]);
  const sizes = [draw.size(12), draw.size(12)].map((size) => size + taps - 1);
  const window = { kernel: [taps, taps], strides: [1, 1], dilations: [1, 1], padding, paddingEnd };
  const [batch, outputs] = [draw.integer(1, 3), draw.size(40) + 1];
  const block = [draw.integer(1, 2), draw.integer(1, 3), draw.integer(1, 4)] as const;
  return {
    window,
    plan: {
      tile,
      runLength: draw.pick([undefined, undefined, 16]),
      isPrivate: draw.chance(0.5),
      ...draw.pick([{}, { block }, { outputs: draw.pick([16, 32]) }]),
    },
    isPacked: draw.chance(0.7),
    src: { shape: [batch, inputs, ...sizes], tag: draw.pick(['nhwc', 'nhwc', 'nchw']) },
    weights: { shape: [1, outputs, inputs, taps, taps], tag: draw.pick(['x', 'adecb']) },
    dst: { shape: [batch, outputs, ...lowering.windowCounts(sizes, window)], tag: draw.pick(['nhwc', 'nhwc', 'nchw']) },
  };
}

const floatCases = cases((draw) => {
  const taps = draw.pick([3, 3, 5]);
  const dtype = draw.pick(['f32', 'f32', 'bf16', 'f16'] as const);
  return { ...drawConvolution(draw, taps, draw.integer(2, 10 - taps), draw.size(24)), dtypes: [dtype, dtype, 'f32'] };
});

const byteCases = cases((draw) => ({
  ...drawConvolution(draw, 3, 4, 2 * draw.size(20)),
  dtypes: [draw.pick(['u8', 's8']), 's8', 's32'],
}));

/** The convolution plus a residual, and its reference. `change` may alter the source and the weights first. */
async function resultsOf(engine: Engine, { window, plan, isPacked, dtypes: given, ...tensors }, change?) {
  const isCpu = engine.capabilities.schedule === 'vector';
  const dtypes = isCpu ? given : ['f32', 'f32', 'f32'];
  const [src, plain, dst] = Object.values(tensors).map((own, at) =>
    MemoryDescriptor.from({ ...own, dtype: dtypes[at] }),
  );
  const packed = lowering.convolutionWeightsLayout(
    engine,
    plain.shape,
    lowering.packingOf(engine, src.dtype, plain.dtype),
  );
  const descriptors = [src, isPacked ? packed : plain, MemoryDescriptor.from(tensors.dst), dst];
  const builder = new lowering.ProgramBuilder(engine);
  const views = descriptors.map((layout) => lowering.viewOf(builder.argument('tensor', layout.byteLength), layout));
  const value = lowering.apply('add', [lowering.RESULT, lowering.read(views[2], dst.shape)]);
  const convolution = { src: views[0], weights: views[1], window, dst: views[3], value };
  lowering.lowerWinograd(builder, isCpu ? plan : { tile: plan.tile }, convolution);
  using program = await builder.compile();

  const inputs = [src, plain].map(({ shape, dtype }, seed) => reference.randomValues(shape, dtype, { seed }));
  inputs.push(reference.randomValues(dst.shape, 's4', { seed: 2 }));
  change?.(inputs[0].data, inputs[1].data);
  const memories: Memory[] = descriptors.map((layout, at) => upload(engine, layout, inputs[at]));
  await program.run(memories);
  const sum = reference.convolution({ ...window, src: inputs[0], weights: inputs[1] });
  const expected = reference.withPostOps(sum, [{ kind: 'binary', algorithm: 'add', src1: inputs[2] }]);
  return [(await download(memories[3])).data, reference.evaluate(expected).data] as const;
}

const errorOf = async (engine: Engine, one) => reference.relativeL2(...(await resultsOf(engine, one)));

const engines = await withCapabilities(everyEngine);
const cpus = engines.filter(({ capabilities }) => capabilities.schedule === 'vector');
const withDotBytes = cpus.filter(({ capabilities }) => capabilities.features.includes('dot-bytes'));

onEveryEngine(({ engine, forAll }) => {
  test.each([
    ['keeps what is not finite to its own windows', [Infinity, -Infinity, NaN], 0],
    ['does not overflow in its transforms', [2 ** 127], 2 ** -5],
  ])('on a CPU, Winograd convolution %s', (_, specials, leastWeight) =>
    forAll(4, floatCases, async (one) => {
      const dtypes = one.dtypes.map((dtype) => (dtype === 'f16' ? 'f32' : dtype));
      const [actual, expected] = await resultsOf(engine(), { ...one, dtypes }, (src, weights) => {
        for (const [at, value] of specials.entries()) src[((at + 1) * 7919) % src.length] = value;
        for (const [at, weight] of weights.entries()) if (Math.abs(weight) < 2 ** -4) weights[at] = leastWeight;
      });
      const isNear = (value, exact) => Math.abs(value - exact) < 1e-3 * (1 + Math.abs(exact));
      const wrong = actual.findIndex((value, at) =>
        Number.isFinite(expected[at]) ? !isNear(value, expected[at]) : !Object.is(value, expected[at]),
      );
      expect([wrong, actual[wrong]]).toEqual([-1, expected[wrong]]);
    }),
  );
}, cpus);

onEveryEngine(({ engine, forAll }) => {
  test('Winograd convolution of floats agrees with the reference, in every tile and kind of block', () =>
    forAll(14, floatCases, async (one) => {
      expect(await errorOf(engine(), one)).toBeLessThan(1e-5);
    }));

  test.each([64, 400])('Winograd convolution of %d channels stays within its error', async (channels) => {
    const [src, weights] = [
      [2, channels, 9, 9],
      [5, channels, 3, 3],
    ].map((shape, seed) => reference.randomTensor(shape, { seed }));
    const tensors = { src: { shape: src.shape, tag: 'any' }, weights: { shape: weights.shape, tag: 'any' } };
    const { dst } = await runTyped(describeConvolution(engine(), { ...tensors, algorithm: 'winograd' }), {
      src,
      weights,
    });
    expect(
      reference.relativeL2(dst.data, reference.evaluate(reference.convolution({ src, weights })).data),
    ).toBeLessThan(1e-5);
  });

  test('Winograd convolution is as exact with channels of any scale, and passes a NaN on', async () => {
    const [src, weights] = [
      [1, 16, 14, 14],
      [8, 16, 3, 3],
    ].map((shape, seed) => reference.randomTensor(shape, { seed }));
    const scales = [1e30, 1e4, 1, 1e-30];
    const scaled = ({ shape, data }, factorOf) =>
      tensorOf(
        shape,
        Array.from(data, (x, at) => Math.fround(x * factorOf(at))),
      );
    const given = {
      src: scaled(src, (at) => (at === 0 ? Number.NaN : scales[Math.floor(at / 196) % 4])),
      weights: scaled(weights, (at) => (at % 144 < 9 ? 1e4 : 1) / scales[Math.floor(at / 9) % 4]),
    };
    const tensors = { src: { shape: src.shape }, weights: { shape: weights.shape } };
    const { dst } = await runTyped(describeConvolution(engine(), { ...tensors, algorithm: 'winograd' }), given);
    const results = [dst.data, reference.evaluate(reference.convolution(given)).data];
    expect(dst.data[0]).toBeNaN();
    const [actual, expected] = results.map((data) => data.filter((_, at) => at % 144 >= 84));
    expect(reference.relativeL2(actual, expected)).toBeLessThan(1e-5);
  });

  test.each([1, 3])(
    'a convolution of bytes by Winograd takes scales for %d channels each, a bias and post-ops',
    (group) =>
      checkTyped(engine(), describeConvolution, reference.convolution, {
        src: { shape: [1, 6, 7, 9], dtype: 'u8', tag: 'any' },
        weights: { shape: [21, 6, 3, 3], dtype: 's8', tag: 'any' },
        bias: { shape: [21] },
        dst: { dtype: 'f32' },
        padding: [1, 1],
        scales: { src: { mask: 0 }, weights: { mask: 1, groups: [group, 1, 1, 1] } },
        postOps: [{ kind: 'eltwise', algorithm: 'relu' }],
        algorithm: 'winograd',
      }),
  );
});

onEveryEngine(({ engine, forAll }) => {
  test('Winograd convolution of bytes is exact', () =>
    forAll(12, byteCases, async (one) => {
      expect(await errorOf(engine(), one)).toBe(0);
    }));

  test('a convolution of bytes is exact where its transforms and its sums are largest', async () => {
    for (const [dtype, least, most] of [
      ['u8', 0, 255],
      ['s8', -128, 127],
    ] as const) {
      const channels = 2 * Math.floor(MOST_BYTE_CHANNELS / 2);
      const [srcShape, weightsShape] = [
        [3, channels, 6, 6],
        [2, channels, 3, 3],
      ];
      // In the first two images, the pixels have the signs of the input transform's first row, and their opposites.
      const pixels = Array.from({ length: 3 * channels * 36 }, (_, at) => {
        const [image, row, column] = [Math.floor(at / (channels * 36)), Math.floor(at / 6) % 6, at % 6];
        return image === 2 || ((row ^ column) & 2) >> 1 === image ? most : least;
      });
      const taps = Array.from({ length: 2 * channels * 9 }, (_, at) => (at < channels * 9 ? -128 : 127));
      const given = { src: tensorOf(srcShape, pixels), weights: tensorOf(weightsShape, taps) };
      const described = describeConvolution(engine(), {
        src: { shape: srcShape, dtype, tag: 'any' },
        weights: { shape: weightsShape, dtype: 's8', tag: 'any' },
        dst: { dtype: 's32' },
        algorithm: 'winograd',
      });
      expect(described.implementation).toMatch(/:(pipeline|map\+(pipeline|map))/);
      const { dst } = await runTyped(described, given);
      expect(dst.data).toEqual(reference.evaluate(reference.convolution(given)).data);
    }
  });
}, withDotBytes);

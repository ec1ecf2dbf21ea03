// What users of the training primitives meet: several outputs, shared memory, empty tensors and errors.
import { type Engine, InvalidArgumentError, Memory, UnimplementedError } from '@tsdnn/core';
import * as reference from '@tsdnn/reference';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { testEngines } from '../../../../tools/test/engines.js';
import * as primitives from '../src/index.js';
import { checkPrimitive } from './check.js';

const describers = { ...primitives };
const of = (...shape: number[]) => ({ shape });
const image = of(2, 4, 6, 6);
const describeBy = (name: string, engine: Engine, options: object) =>
  describers[`describe${name}` as 'describeSum'](engine, options as never) as primitives.PrimitiveDescriptor;

describe.each(testEngines)('$name', ({ open }) => {
  let engine: Engine;
  beforeAll(async () => {
    engine = await open();
  });
  afterAll(() => engine.dispose());

  test('run gives the main output, and runAll every one', async () => {
    using norm = await primitives.describeLayerNorm(engine, { src: of(1, 2), epsilon: 0, training: true }).compile();
    const src = { shape: [1, 2], data: Float32Array.of(1, 5) };
    const { dst, mean, variance } = await norm.runAll({ src });
    expect(norm.outputs).toEqual(['dst', 'mean', 'variance']);
    expect([...dst.data, ...mean.data, ...variance.data]).toEqual([-1, 1, 3, 4]);
    expect(await norm.run({ src })).toEqual(dst);
  });

  test('any output may overlap a source, but not another output', async () => {
    const [src, weights, diffDst] = [1, 2, 3].map((seed) => reference.randomTensor([5, 9], { seed }));
    using prelu = await primitives.describePreluBackward(engine, { src: of(5, 9), weights: of(5, 9) }).compile();
    const [x, slopes, gradient] = [src, weights, diffDst].map(({ shape, data }) =>
      Memory.create(engine, { shape }, data),
    );
    const sources = { src: x, weights: slopes, diffDst: gradient };
    expect(() => prelu.execute({ ...sources, diffSrc: x, diffWeights: x })).toThrow(/diffWeights: .* overlap/);
    prelu.execute({ ...sources, diffSrc: gradient, diffWeights: x });
    const expected = reference.preluBackward({ src, weights, diffDst });
    expect(reference.compare(await primitives.readTensor(gradient), expected.diffSrc).errors).toBe(0);
    expect(reference.compare(await primitives.readTensor(x), expected.diffWeights).errors).toBe(0);
  });

  test('the gradient of a normalisation works in place', async () => {
    const [src, diffDst] = [1, 2].map((seed) => reference.randomTensor(image.shape, { seed }));
    const [mean, variance] = [3, 4].map((seed) => reference.randomTensor([2, 2], { seed, min: 0.5 }));
    const options = { src: image, groups: 2, diffScale: {} };
    using norm = await primitives.describeGroupNormBackward(engine, options).compile();
    const memories = Object.fromEntries(
      Object.entries({ src, diffDst, mean, variance }).map(([name, { shape, data }]) => [
        name,
        Memory.create(engine, { shape }, data),
      ]),
    ) as Record<'src' | 'diffDst' | 'mean' | 'variance', Memory>;
    using diffScale = Memory.create(engine, of(4));
    norm.execute({ ...memories, diffSrc: memories.diffDst, diffScale });
    const expected = reference.groupNormBackward({ src, diffDst, mean, variance, groups: 2 });
    expect(reference.compare(await primitives.readTensor(memories.diffDst), expected.diffSrc).errors).toBe(0);
    expect(reference.compare(await primitives.readTensor(diffScale), expected.diffScale).errors).toBe(0);
  });

  const nothing = of(0, 8, 6, 6);
  test.each([
    ['ConvolutionBackwardWeights', { src: nothing, diffWeights: of(5, 8, 3, 3), diffBias: {} }],
    ['ConvolutionBackwardData', { diffSrc: image, weights: of(0, 4, 3, 3), strides: [2, 2] }],
    ['Deconvolution', { src: of(1, 0, 3, 3), weights: of(5, 0, 3, 3) }],
    ['InnerProductBackwardWeights', { src: nothing, diffWeights: of(5, 8, 6, 6), diffBias: {} }],
    ['PoolingBackward', { algorithm: 'avg_exclude_padding', diffSrc: nothing, kernel: [2, 2], padding: [1, 1] }],
    ['BatchNormBackward', { src: nothing, diffShift: {} }],
    ['GroupNorm', { src: nothing, groups: 2, training: true }],
    ['LayerNormBackward', { src: nothing, diffScale: {}, diffShift: {} }],
    ['PreluBackward', { src: nothing, weights: of(8, 1, 1) }],
    ['LrnBackward', { algorithm: 'across_channels', src: nothing, localSize: 3 }],
    ['ResamplingBackward', { algorithm: 'linear', diffSrc: nothing, diffDst: of(0, 8, 9, 9) }],
    ['Shuffle', { src: of(2, 0), groupSize: 2 }],
  ])('%s of empty tensors gives zeros or nothing', (name, options) => {
    const described = describeBy(name, engine, options);
    const zeros = (output: string) => ({
      shape: described.descriptors[output].shape,
      at: () => ({ value: 0, tolerance: 0 }),
    });
    return checkPrimitive(described, () =>
      Object.fromEntries(described.outputs.map((output) => [output, zeros(output)])),
    );
  });

  test('the statistics of an empty batch do not spoil the gradient of its scale', async () => {
    const src = { shape: [0, 2], data: new Float32Array(0) };
    using forward = await primitives.describeBatchNorm(engine, { src: of(0, 2), training: true }).compile();
    using backward = await primitives.describeBatchNormBackward(engine, { src: of(0, 2), diffScale: {} }).compile();
    const { mean, variance } = await forward.runAll({ src });
    const { diffScale } = await backward.runAll({ src, diffDst: src, mean, variance });
    expect([...diffScale.data]).toEqual([0, 0]);
  });

  const weights = of(5, 4, 3, 3);
  const pooling = { algorithm: 'max', diffSrc: image, kernel: [2, 2] };
  test.each([
    ['algorithm', 'Convolution', { src: image, weights, algorithm: 'fft' }],
    ['weights', 'ConvolutionBackwardData', { diffSrc: image, weights: of(5, 3, 3, 3) }],
    ['diffDst', 'ConvolutionBackwardData', { diffSrc: image, weights, diffDst: of(2, 5, 6, 6) }],
    ['diffSrc', 'ConvolutionBackwardData', { diffSrc: { ...image, strides: [0, 36, 6, 1] }, weights }],
    ['diffBias', 'ConvolutionBackwardWeights', { src: image, diffWeights: weights, diffBias: of(4) }],
    ['diffWeights', 'DeconvolutionBackwardWeights', { src: image }],
    ['padding', 'Deconvolution', { src: image, weights, padding: [4, 4] }],
    ['weights', 'InnerProduct', { src: image, weights }],
    ['diffDst', 'InnerProductBackwardData', { diffSrc: of(2, 3), weights: of(4, 3), diffDst: of(2, 3) }],
    ['workspace', 'PoolingBackward', { ...pooling, workspace: { dtype: 'f32' } }],
    ['options', 'PoolingBackward', { ...pooling, src: image }],
    ['training', 'Pooling', { algorithm: 'max', src: image, kernel: [2, 2], training: 'yes' }],
    ['algorithm', 'EltwiseBackward', { algorithm: 'round', src: image }],
    ['algorithm', 'EltwiseBackward', { algorithm: 'gelu_erf', dst: image }],
    ['alpha', 'EltwiseBackward', { algorithm: 'relu', alpha: -1, dst: image }],
    ['src', 'EltwiseBackward', { algorithm: 'relu', src: image, dst: image }],
    ['axis', 'SoftmaxBackward', { dst: image, axis: 4 }],
    ['src', 'BatchNorm', { src: of(4) }],
    ['scale', 'BatchNorm', { src: image, scale: of(6) }],
    ['options', 'LayerNorm', { src: image, relu: true }],
    ['mean', 'LayerNormBackward', { src: image, mean: of(2, 4) }],
    ['groups', 'GroupNorm', { src: image, groups: 3 }],
    ['groups', 'GroupNormBackward', { src: image }],
    ['localSize', 'Lrn', { algorithm: 'within_channel', src: image, localSize: 0 }],
    ['weights', 'PreluBackward', { src: image, weights: of(4) }],
    ['dst', 'Resampling', { algorithm: 'linear', src: image, dst: of(2, 5, 6, 6) }],
    ['src', 'Resampling', { algorithm: 'linear', src: of(2, 4, 0, 6), dst: image }],
    ['groupSize', 'Shuffle', { src: image, groupSize: 3 }],
    ['src2', 'Binary', { algorithm: 'select', src0: image, src1: image }],
    ['sources[1]', 'Sum', { sources: [image, of(2)] }],
    ['factors', 'Sum', { sources: [image], factors: [1, 2] }],
  ])('a bad %s of %s is named', (argument, name, options) => {
    expect(() => describeBy(name, engine, options)).toThrow(InvalidArgumentError);
    expect(() => describeBy(name, engine, options)).toThrow(expect.objectContaining({ argument }));
  });

  test('strides far beyond the tensor are refused at once', () => {
    const options = { diffSrc: image, weights, strides: [2 ** 24, 2 ** 24] };
    expect(() => primitives.describeConvolutionBackwardData(engine, options)).toThrow(UnimplementedError);
  });
});

// Convolution, deconvolution and the inner product in every direction.
import * as reference from '@tsdnn/reference';
import { expect, test } from 'vitest';
import * as primitives from '../src/index.js';
import { cases, type Draw } from './arbitraries.js';
import { checkAgainst, onEveryEngine } from './check.js';

// Copies, so that they can be looked up by name.
const [describers, references] = [{ ...primitives }, { ...reference }];

const LONG_SUMS = [
  { src: [7, 5, 18, 18], diffWeights: [6, 5, 3, 3] },
  { src: [5, 1, 23, 23], diffWeights: [9, 1, 3, 3] },
  { src: [4, 6, 19, 19], diffWeights: [6, 1, 1, 3, 3] },
];

const DIRECTIONS = [
  [primitives.describeConvolution, reference.convolution],
  [primitives.describeDeconvolution, reference.deconvolution],
] as const;

const USUAL = ['any', 'any', 'x'];

/** A case in the direction that is drawn. The names are those of the references. */
function layer(draw: Draw, name: string, shapes: Record<'src' | 'weights' | 'dst', number[]>, geometry = {}) {
  const [src, weights, dst] = [shapes.src, shapes.weights, shapes.dst].map((shape) => draw.layout(shape, USUAL));
  const bias = draw.chance(0.5) ? draw.layout([shapes.dst[1]]) : undefined;
  const directions = [
    { name: `${name}BackwardData`, options: { ...geometry, diffSrc: src, weights, diffDst: dst } },
    {
      name: `${name}BackwardWeights`,
      options: { ...geometry, src, diffWeights: weights, diffDst: dst, diffBias: bias },
    },
    { name, options: { ...geometry, src, weights, bias, dst, postOps: draw.postOps(shapes.dst) } },
  ];
  return draw.pick(name === 'convolution' ? directions.slice(0, 2) : directions);
}

const convolutions = cases((draw) => {
  const rank = draw.pick([1, 2, 2, 2, 3]);
  const { geometry, kernel, input, output } = draw.window(rank, [60, 16, 5][rank - 1]);
  const kind = draw.pick(['plain', 'plain', 'grouped', 'depthwise']);
  const groups = kind === 'plain' ? 1 : draw.size(kind === 'grouped' ? 3 : 40);
  const batch = draw.integer(1, 3);
  const outputs = kind === 'depthwise' ? 1 : draw.size(70 / groups);
  const terms = [batch, groups, outputs, ...output, ...kernel].reduce((a, b) => a * b);
  const inputs = kind === 'depthwise' ? 1 : draw.size(Math.min(70, 200_000 / terms));
  const [slidOver, windows] = [
    [batch, groups * inputs, ...input],
    [batch, groups * outputs, ...output],
  ];
  const leading = kind === 'plain' ? [] : [groups];
  if (draw.chance(0.5)) {
    const weights = [...leading, outputs, inputs, ...kernel];
    return layer(draw, 'convolution', { src: slidOver, weights, dst: windows }, geometry);
  }
  // The end of the input that no window reaches is an output of the deconvolution too.
  const { strides, dilations, padding } = geometry;
  const paddingEnd = input.map(
    (size, axis) =>
      (output[axis] - 1) * strides[axis] + (kernel[axis] - 1) * dilations[axis] + 1 - padding[axis] - size,
  );
  const weights = [...leading, inputs, outputs, ...kernel];
  return layer(draw, 'deconvolution', { src: windows, weights, dst: slidOver }, { ...geometry, paddingEnd });
});

const innerProducts = cases((draw) => {
  const [batch, outputs, features] = [draw.size(20), draw.size(50), draw.shape(draw.integer(1, 4), 150)];
  return layer(draw, 'innerProduct', {
    src: [batch, ...features],
    weights: [outputs, ...features],
    dst: [batch, outputs],
  });
});

onEveryEngine(({ engine, forAll, isBroad }) => {
  const check = ({ name, options }: ReturnType<typeof layer>) => {
    const describe = describers[`describe${name[0].toUpperCase()}${name.slice(1)}` as 'describeSum'];
    return checkAgainst(engine(), describe, references[name as 'sum'], options as never);
  };

  test('convolution and deconvolution agree with the reference', () => forAll(isBroad ? 40 : 9, convolutions, check));

  test('the inner product agrees with the reference', () => forAll(isBroad ? 12 : 3, innerProducts, check));

  test.each(LONG_SUMS.slice(0, isBroad ? undefined : 1))(
    'a long sum for the weights $diffWeights is cut into parts',
    ({ src, diffWeights }) =>
      checkAgainst(engine(), primitives.describeConvolutionBackwardWeights, reference.convolutionBackwardWeights, {
        src: { shape: src, tag: 'any' },
        diffWeights: { shape: diffWeights, tag: 'any' },
        diffBias: {},
        padding: [1, 1],
      }),
  );

  test('a deconvolution into a picture sums the products of each pixel', () =>
    checkAgainst(engine(), primitives.describeDeconvolution, reference.deconvolution, {
      src: { shape: [2, 20, 5, 6], tag: 'any' },
      weights: { shape: [3, 20, 4, 3], tag: 'any' },
      bias: { shape: [3] },
      strides: [2, 2],
      padding: [1, 0],
    }));

  test.each(DIRECTIONS.slice(isBroad ? 0 : 1))('winograd is taken on request', async (describe, expected) => {
    const [src, weights] = [
      reference.randomTensor([2, 5, 7, 6], { seed: 1 }),
      reference.randomTensor([9, 5, 3, 3], { seed: 2 }),
    ];
    const window = { padding: [1, 0], paddingEnd: [1, 2] };
    const tensors = { src: { shape: src.shape, tag: 'any' }, weights: { shape: weights.shape, tag: 'any' } };
    const described = describe(engine(), { ...tensors, ...window, algorithm: 'winograd' });
    expect(described.implementation).toMatch(/:(pipeline|map\+(pipeline|map))/);
    using primitive = await described.compile();
    const { data } = (await primitive.run({ src, weights })) as reference.Tensor;
    expect(reference.relativeL2(data, reference.evaluate(expected({ ...window, src, weights })).data)).toBeLessThan(
      2e-6,
    );
  });
});

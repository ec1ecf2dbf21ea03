// Batch, layer, RMS and group normalisation, and LRN, in both directions.
import * as reference from '@tsdnn/reference';
import { test } from 'vitest';
import * as primitives from '../src/index.js';
import { cases, Draw } from './arbitraries.js';
import { checkAgainst, onEveryEngine } from './check.js';

const KINDS = {
  batch: [
    primitives.describeBatchNorm,
    reference.batchNorm,
    primitives.describeBatchNormBackward,
    reference.batchNormBackward,
  ],
  layer: [
    primitives.describeLayerNorm,
    reference.layerNormWithStatistics,
    primitives.describeLayerNormBackward,
    reference.layerNormBackward,
  ],
  group: [
    primitives.describeGroupNorm,
    reference.groupNorm,
    primitives.describeGroupNormBackward,
    reference.groupNormBackward,
  ],
} as const;

const USUAL = ['x', 'axb', 'any'];

function normalization(draw: Draw, kind: keyof typeof KINDS, shape: number[], groups: number, isBackward: boolean) {
  const statistics = { batch: [shape[1]], layer: shape.slice(0, -1), group: [shape[0], groups] }[kind];
  const maybe = (sizes: number[], chance = 0.7) => (draw.chance(chance) ? draw.layout(sizes) : undefined);
  const parameter = () => maybe([shape.at(kind === 'layer' ? -1 : 1) as number]);
  const data = () => maybe(shape, 0.3);
  const added = { [isBackward ? 'diffSrc1' : 'src1']: data() };
  const options = {
    src: draw.layout(shape, USUAL),
    scale: parameter(),
    epsilon: draw.pick([1e-5, 0.0625]),
    globalStats: draw.chance(0.25),
    ...(statistics.length > 0 && { mean: maybe(statistics, 0.3), variance: maybe(statistics, 0.3) }),
    ...{ batch: { relu: draw.chance(0.4), ...added }, layer: { rms: draw.chance(0.3) }, group: { groups } }[kind],
    ...(isBackward
      ? { diffDst: data(), diffSrc: data(), diffScale: parameter(), diffShift: parameter() }
      : { dst: data(), shift: parameter(), training: draw.chance(0.7), postOps: draw.postOps(shape) }),
  };
  const open = reference.randomTensor(shape, { seed: 3 });
  const inputs = {
    // A mean far from 0 shows a variance that cancels.
    src: reference.randomTensor(shape, { seed: 1, min: 20, max: 23 }),
    mean: reference.randomTensor(statistics, { seed: 2, min: 21, max: 22 }),
    variance: reference.randomTensor(statistics, { seed: 3, min: 0.5, max: 2 }),
    workspace: { shape, data: open.data.map((value) => Number(value > 0)) },
  };
  return { kind, isBackward, options, inputs };
}

const normalizations = cases((draw) => {
  const groups = draw.size(8);
  const shape = [draw.size(6), groups * draw.size(12), ...draw.shape(draw.integer(0, 3), 80)];
  return normalization(draw, draw.pick(['batch', 'layer', 'group']), shape, groups, draw.chance(0.5));
});

/** Few cells with many elements, whose passes become kernels of their own. */
const largeCells = cases((draw) => {
  const kind = draw.pick(['batch', 'layer', 'group'] as const);
  const shape = kind === 'layer' ? [draw.size(3), 9001] : [draw.size(2), 6, draw.pick([47, 64]), 50];
  return normalization(draw, kind, shape, draw.pick([1, 3]), draw.chance(0.5));
});

const responses = cases((draw) => {
  const shape = [draw.size(2), draw.size(40), ...draw.shape(draw.integer(0, 3), 60)];
  const parameters = {
    algorithm: draw.pick(primitives.lrnAlgorithms),
    src: draw.layout(shape, USUAL),
    localSize: draw.pick([1, 3, 4, 5]),
    alpha: draw.pick([1e-4, 2]),
    beta: draw.pick([0.75, 0.6, 1]),
    k: draw.pick([1, 2]),
  };
  return { parameters, isBackward: draw.chance(0.5), result: draw.layout(shape) };
});

onEveryEngine(({ engine, forAll, isBroad }) => {
  const check = ({ kind, isBackward, options, inputs }: ReturnType<typeof normalization>) => {
    const [forward, expected, backward, expectedBackward] = KINDS[kind];
    if (isBackward) return checkAgainst(engine(), backward, expectedBackward, options as never, inputs);
    return checkAgainst(engine(), forward, expected, options as never, inputs);
  };

  test('the normalisations agree with the reference', () => forAll(isBroad ? 40 : 9, normalizations, check));

  test('large cells agree with the reference', () => forAll(isBroad ? 5 : 1, largeCells, check));

  test('batch normalisation works on blocks of channels as they are', async () => {
    const { inputs } = normalization(new Draw(1), 'batch', [3, 16, 5, 7], 1, false);
    const options = { src: { shape: inputs.src.shape, tag: 'nChw8c' }, scale: {}, relu: true };
    const [forward, expected, backward, expectedBackward] = KINDS.batch;
    await checkAgainst(engine(), forward, expected, { ...options, src1: {}, training: true }, inputs);
    await checkAgainst(engine(), backward, expectedBackward, { ...options, diffScale: {}, diffSrc1: {} }, inputs);
  });

  test('LRN agrees with the reference', () =>
    forAll(isBroad ? 10 : 3, responses, ({ parameters, isBackward, result }) =>
      isBackward
        ? checkAgainst(engine(), primitives.describeLrnBackward, reference.lrnBackward, {
            ...parameters,
            diffSrc: result,
          })
        : checkAgainst(engine(), primitives.describeLrn, reference.lrn, { ...parameters, dst: result }),
    ));
});

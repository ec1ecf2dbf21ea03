// Pooling, softmax, layer norm and reduction, on random shapes and layouts.
import { UnimplementedError } from '@tsdnn/core';
import * as reference from '@tsdnn/reference';
import { expect, test } from 'vitest';
import {
  describeLayerNorm,
  describePooling,
  describeReduction,
  describeSoftmax,
  poolingAlgorithms,
  reductionAlgorithms,
} from '../src/index.js';
import { cases } from './arbitraries.js';
import { checkAgainst, onEveryEngine } from './check.js';

const poolings = cases((draw) => {
  const rank = draw.pick([1, 2, 2, 3]);
  const { geometry, kernel, input, output } = draw.window(rank, [60, 20, 6][rank - 1]);
  const leading = [draw.integer(1, 2), draw.size(40)];
  return {
    ...geometry,
    algorithm: draw.pick(poolingAlgorithms),
    kernel,
    src: draw.layout([...leading, ...input]),
    dst: draw.layout([...leading, ...output]),
    postOps: draw.postOps([...leading, ...output]),
  };
});

const tensors = cases((draw) => {
  const shape = draw.shape(draw.integer(1, 4), 12_000);
  return {
    common: { src: draw.layout(shape), dst: draw.layout(shape), postOps: draw.postOps(shape) },
    axis: draw.integer(0, shape.length - 1),
    algorithm: draw.pick(['accurate', 'log'] as const),
    scale: draw.chance(0.7) ? draw.layout(shape.slice(-1)) : undefined,
    shift: draw.chance(0.7) ? draw.layout(shape.slice(-1)) : undefined,
  };
});

const reductions = cases((draw) => {
  const algorithm = draw.pick(reductionAlgorithms);
  const shape = draw.shape(draw.integer(1, 4), algorithm === 'mul' ? 60 : 12_000);
  const reduced = draw.squeezed(shape);
  const norm = { p: draw.pick([1, 2, 2.5]), epsilon: draw.pick([0, 0.5]) };
  return { algorithm, ...norm, src: draw.layout(shape), dst: draw.layout(reduced), postOps: draw.postOps(reduced) };
});

onEveryEngine(({ engine, forAll }) => {
  test('pooling agrees with the reference', () =>
    forAll(50, poolings, (options) => checkAgainst(engine(), describePooling, reference.pooling, options)));

  test('softmax agrees with the reference', () =>
    forAll(40, tensors, ({ common, axis, algorithm }) => {
      const src = reference.randomTensor(common.src.shape, { seed: axis, min: 70, max: 110 });
      return checkAgainst(engine(), describeSoftmax, reference.softmax, { ...common, axis, algorithm }, { src });
    }));

  test('layer norm agrees with the reference', () =>
    forAll(40, tensors, ({ common, scale, shift }) =>
      checkAgainst(engine(), describeLayerNorm, reference.layerNorm, { ...common, scale, shift, epsilon: 1e-3 }),
    ));

  test('pooling refuses a vast kernel that is nearly all padding, but not one that a source fills', () => {
    const window = { algorithm: 'max', kernel: [2 ** 13, 2 ** 13] } as const;
    const padded = { ...window, src: { shape: [1, 1, 3, 3] }, padding: [2 ** 12, 2 ** 12] };
    expect(() => describePooling(engine(), padded)).toThrow(UnimplementedError);
    const whole = describePooling(engine(), { ...window, src: { shape: [1, 1, ...window.kernel] } });
    expect(whole.descriptors.dst.shape).toEqual([1, 1, 1, 1]);
  });

  test('reduction agrees with the reference', () =>
    forAll(60, reductions, (options) => checkAgainst(engine(), describeReduction, reference.reduction, options)));

  test.each([
    { shape: [150_001], reduced: [1] },
    { shape: [70_001, 3], reduced: [1, 3] },
    { shape: [301, 2, 299], reduced: [1, 2, 1] },
  ])('a long reduction of $shape, which is cut into parts', async ({ shape, reduced }) => {
    for (const algorithm of ['mean', 'max'] as const) {
      const options = { algorithm, src: { shape }, dst: { shape: reduced } };
      await checkAgainst(engine(), describeReduction, reference.reduction, options);
    }
  });
});

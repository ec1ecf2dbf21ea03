import * as reference from '@tsdnn/reference';
import { test } from 'vitest';
import { describeConvolution, describeMatmul } from '../src/index.js';
import { cases } from './arbitraries.js';
import { checkPrimitive, onEveryEngine } from './check.js';

const matmuls = cases((draw) => {
  const batch = draw.pick([[], [], [3], [2, 3]]);
  const [rows, columns] = [draw.size(50), draw.size(140)];
  const depth = draw.size(Math.min(2500, 300_000 / (rows * columns * (batch.length * 3 || 1))));
  const [left, right] = [draw.squeezed(batch, 0.2), draw.squeezed(batch, 0.3)];
  const shape = [...left.map((size, axis) => Math.max(size, right[axis])), rows, columns];
  return {
    src: draw.layout([...left, rows, depth]),
    weights: draw.layout([...right, depth, columns], ['any', 'any', 'x', ['ba', 'acb', 'abdc'][batch.length]]),
    bias: draw.chance(0.5) ? draw.layout(draw.squeezed(shape, 0.6)) : undefined,
    dst: draw.layout(shape),
    postOps: draw.postOps(shape),
  };
});

const convolutions = cases((draw) => {
  const rank = draw.pick([1, 2, 2, 2, 3]);
  const { geometry, kernel, input, output } = draw.window(rank, [60, 16, 5][rank - 1]);
  const kind = draw.pick(['plain', 'plain', 'grouped', 'depthwise']);
  const groups = kind === 'plain' ? 1 : draw.size(kind === 'grouped' ? 3 : 40);
  const batch = draw.integer(1, 2);
  const outputs = kind === 'depthwise' ? 1 : draw.size(70 / groups);
  const terms = [batch, groups, outputs, ...output, ...kernel].reduce((a, b) => a * b);
  const inputs = kind === 'depthwise' ? 1 : draw.size(Math.min(300, 600_000 / terms));
  const shape = [batch, groups * outputs, ...output];
  return {
    ...geometry,
    src: draw.layout([batch, groups * inputs, ...input], ['any', 'any', 'x']),
    weights: draw.layout([...(kind === 'plain' ? [] : [groups]), outputs, inputs, ...kernel], ['any', 'any', 'x']),
    bias: draw.chance(0.5) ? draw.layout([shape[1]]) : undefined,
    dst: draw.layout(shape, ['any', 'any', 'x']),
    postOps: draw.postOps(shape),
  };
});

onEveryEngine(({ engine, forAll }) => {
  test('matmul agrees with the reference', () =>
    forAll(80, matmuls, (options) =>
      checkPrimitive(
        describeMatmul(engine(), options),
        ({ src, weights, bias }) => reference.matmul({ src, weights, bias }),
        options,
      ),
    ));

  test('convolution agrees with the reference', () =>
    forAll(80, convolutions, (options) =>
      checkPrimitive(
        describeConvolution(engine(), options),
        ({ src, weights, bias }) => reference.convolution({ ...options, src, weights, bias }),
        options,
      ),
    ));

  test.each([
    { src: [13, 2100], weights: [2100, 70], tag: 'any' },
    { src: [30, 1333], weights: [1333, 130], tag: 'ab' },
    { src: [9, 1500], weights: [1500, 65], tag: 'ba' },
  ])('a sum deeper than the cache, with weights as $tag', ({ src, weights, tag }) =>
    checkPrimitive(describeMatmul(engine(), { src: { shape: src }, weights: { shape: weights, tag } }), (inputs) =>
      reference.matmul({ src: inputs.src, weights: inputs.weights }),
    ),
  );
});

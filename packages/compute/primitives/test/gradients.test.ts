// Pooling, eltwise, softmax, prelu, resampling and shuffle with their gradients; and select and sum.
import * as reference from '@tsdnn/reference';
import { test } from 'vitest';
import * as primitives from '../src/index.js';
import { cases, type Draw } from './arbitraries.js';
import { checkAgainst, checkPrimitive, onEveryEngine } from './check.js';

const USUAL = ['x', 'axb', 'any'];
/** Their gradients may take `dst` in place of `src`. */
const FROM_RESULT = ['relu', 'elu', 'tanh', 'sqrt', 'logistic', 'exp', 'clip_v2'] as const;

/** Few different values, so that there are ties and zeros. */
function coarse(shape: readonly number[]) {
  return { shape, data: reference.randomTensor(shape, { seed: 5, min: -2, max: 2 }).data.map(Math.floor) };
}

/** Now and then all tensors share their blocks, which are then worked on as they are. */
function layoutsFor(draw: Draw, channels: number) {
  const tag = channels % 4 === 0 && draw.chance(0.5) ? 'aBx4b' : undefined;
  return (shape: number[]) => (tag ? { shape, tag } : draw.layout(shape, USUAL));
}

const poolings = cases((draw) => {
  const rank = draw.pick([1, 2, 2, 3]);
  const { geometry, kernel, input, output } = draw.window(rank, [60, 14, 5][rank - 1]);
  const leading = [draw.integer(1, 2), draw.size(33)];
  const layout = layoutsFor(draw, leading[1]);
  return {
    parameters: { ...geometry, kernel, algorithm: draw.pick(['max', ...primitives.poolingAlgorithms] as const) },
    src: layout([...leading, ...input]),
    dst: layout([...leading, ...output]),
  };
});

const tensors = cases((draw) => {
  const shape = draw.shape(draw.integer(1, 4), 4000);
  const axis = draw.integer(0, shape.length - 1);
  const divisors = Array.from({ length: shape[axis] }, (_, at) => at + 1).filter((size) => shape[axis] % size === 0);
  return { draw, shape, axis, groupSize: draw.pick(divisors), layout: () => draw.layout(shape) };
});

const resamplings = cases((draw) => {
  const rank = draw.pick([1, 2, 2, 3]);
  const leading = [draw.integer(1, 2), draw.size(20)];
  const shape = () => [...leading, ...Array.from({ length: rank }, () => draw.size([70, 18, 6][rank - 1]))];
  const [src, dst] = [shape(), shape()].map(layoutsFor(draw, leading[1]));
  return { algorithm: draw.pick(primitives.resamplingAlgorithms), src, dst, postOps: draw.postOps(dst.shape) };
});

onEveryEngine(({ engine, forAll, isBroad }) => {
  const runs = (broad: number) => (isBroad ? broad : broad / 6);

  test('pooling for training and its gradient agree with the reference', () =>
    forAll(runs(24), poolings, async ({ parameters, src: source, dst }) => {
      const src = coarse(source.shape);
      src.data[src.data.length >> 1] = Number.NaN;
      const winners = reference.poolingWorkspace({ ...parameters, src });
      const forward = () => ({ dst: reference.pooling({ ...parameters, src }), workspace: winners });
      const options = { ...parameters, src: source, dst, training: true };
      await checkAgainst(engine(), primitives.describePooling, forward, options, { src });
      const backward = { ...parameters, diffSrc: source, diffDst: dst };
      const workspace = reference.evaluate(winners);
      await checkAgainst(engine(), primitives.describePoolingBackward, reference.poolingBackward, backward, {
        workspace,
      });
    }));

  test('every eltwise gradient agrees with the reference, at corners and far out too', async () => {
    const corners = [0, 0.25, 0.75, -3, 1, 1e-20, 30, -30, 87, -87, 3e9, -3e9];
    const values = [...corners, ...reference.randomTensor([88], { seed: 1, min: -6, max: 6 }).data];
    const shape = [values.length];
    const functions = [
      ...primitives.eltwiseAlgorithms.filter((name) => name !== 'round').map((name) => [name, 'src'] as const),
      ...FROM_RESULT.map((name) => [name, 'dst'] as const),
    ];
    for (const [algorithm, name] of functions.filter((_, at) => isBroad || at % 9 === 5)) {
      const options = { algorithm, alpha: 0.25, beta: 0.75, [name]: { shape } };
      const inputs = { [name]: { shape, data: Float32Array.from(values) } };
      await checkAgainst(engine(), primitives.describeEltwiseBackward, reference.eltwiseBackward, options, inputs);
    }
  });

  test('the gradient of softmax agrees with the reference', () =>
    forAll(runs(12), tensors, ({ draw, axis, layout }) => {
      const algorithm = draw.pick(primitives.softmaxAlgorithms);
      const options = { algorithm, axis, dst: layout(), diffDst: layout(), diffSrc: layout() };
      return checkAgainst(engine(), primitives.describeSoftmaxBackward, reference.softmaxBackward, options);
    }));

  test('softmax can give zeros for a row that is all -∞', () => {
    const src = { shape: [3, 2], data: Float32Array.of(-Infinity, -Infinity, -Infinity, 1, Number.NaN, -Infinity) };
    const expected = () => reference.exactly({ shape: [3, 2], data: [0, 0, 0, 1, Number.NaN, Number.NaN] });
    const options = { algorithm: 'accurate_inf_as_zero', src: { shape: src.shape } } as const;
    return checkAgainst(engine(), primitives.describeSoftmax, expected, options, { src });
  });

  test('prelu and its gradients agree with the reference', () =>
    forAll(runs(16), tensors, async ({ draw, shape, layout }) => {
      const weights = draw.layout(draw.squeezed(shape).slice(draw.chance(0.2) ? -1 : 0));
      await checkAgainst(engine(), primitives.describePrelu, reference.prelu, {
        src: layout(),
        weights,
        dst: layout(),
      });
      const options = { src: layout(), weights, diffDst: layout(), diffWeights: draw.layout(weights.shape) };
      const inputs = { src: coarse(shape) };
      await checkAgainst(engine(), primitives.describePreluBackward, reference.preluBackward, options, inputs);
    }));

  test('resampling and its gradient agree with the reference', () =>
    forAll(runs(18), resamplings, async (options) => {
      const { algorithm, src, dst } = options;
      await checkAgainst(engine(), primitives.describeResampling, reference.resampling, options);
      const backward = { algorithm, diffSrc: src, diffDst: dst };
      await checkAgainst(engine(), primitives.describeResamplingBackward, reference.resamplingBackward, backward);
    }));

  test('shuffle and its gradient agree with the reference', () =>
    forAll(runs(12), tensors, async ({ axis, groupSize, layout }) => {
      const forward = { axis, groupSize, src: layout(), dst: layout() };
      await checkAgainst(engine(), primitives.describeShuffle, reference.shuffle, forward);
      const backward = { axis, groupSize, diffDst: layout(), diffSrc: layout() };
      await checkAgainst(engine(), primitives.describeShuffleBackward, reference.shuffleBackward, backward);
    }));

  test('select agrees with the reference', () =>
    forAll(runs(8), tensors, ({ draw, shape, layout }) => {
      const [src1, src2] = [draw.layout(draw.squeezed(shape)), draw.layout(draw.squeezed(shape, 0.2))];
      const options = { algorithm: 'select', src0: layout(), src1, src2, postOps: draw.postOps(shape) } as const;
      return checkAgainst(engine(), primitives.describeBinary, reference.select, options, { src2: coarse(src2.shape) });
    }));

  test('sum agrees with the reference, also with more sources than a kernel takes', () =>
    forAll(runs(8), tensors, ({ draw, layout }) => {
      const sources = Array.from({ length: draw.pick([1, 2, 3, isBroad ? 35 : 7]) }, layout);
      const factors = sources.map(() => draw.pick([1, 0.3, -2]));
      return checkPrimitive(primitives.describeSum(engine(), { sources, factors, dst: layout() }), (inputs) =>
        reference.sum({ sources: sources.map((_, at) => inputs[`src${at}`]), factors }),
      );
    }));
});

// Every backward reference against finite differences of its forward one, in f64.
import { describe, expect, test } from 'vitest';
import * as reference from '../src/index.js';

type Tensors = Record<string, reference.Tensor<Float64Array>>;

const { evaluate, ...references } = reference;
const STEP = 1e-6;

function random(shape: readonly number[], seed: number, min = -2, max = 2) {
  return { shape, data: Float64Array.from(reference.randomTensor(shape, { seed, min, max }).data) };
}

/** The loss is the dot product of the result with `diffDst`. `backward` gives the gradient of each of `inputs`. */
function checkGradients(
  inputs: Tensors,
  forward: (inputs: Tensors) => reference.Reference,
  backward: (diffDst: reference.Tensor, dst: reference.Tensor) => Record<string, reference.Reference>,
) {
  const dst = evaluate(forward(inputs));
  const diffDst = random(dst.shape, 99);
  const gradients = backward(diffDst, dst);
  for (const [name, { shape, data }] of Object.entries(inputs)) {
    const lossAt = (index: number, step: number) => {
      const moved = { ...inputs, [name]: { shape, data: data.with(index, data[index] + step) } };
      return evaluate(forward(moved)).data.reduce((sum, value, at) => sum + value * diffDst.data[at], 0);
    };
    const indices = reference.sampleIndices(shape, 24, 1);
    const differences = indices.map((index) => (lossAt(index, STEP) - lossAt(index, -STEP)) / (2 * STEP));
    const computed = indices.map((index) => gradients[name].at(index).value);
    expect(gradients[name].shape).toEqual(shape);
    expect(reference.relativeL2(computed, differences), name).toBeLessThan(1e-6);
  }
}

const window = { strides: [2, 1], dilations: [1, 2], padding: [1, 2], paddingEnd: [0, 1] };

test.each([
  { name: 'convolution', src: [2, 4, 6, 5], weights: [2, 3, 2, 3, 2], outputs: 6 },
  { name: 'deconvolution', src: [2, 4, 3, 5], weights: [2, 3, 2, 3, 2], outputs: 6 },
  { name: 'deconvolution', src: [1, 2, 3, 4], weights: [3, 2, 2, 2], outputs: 3 },
  { name: 'innerProduct', src: [3, 2, 2, 3], weights: [4, 2, 2, 3], outputs: 4 },
] as const)('$name with the weights $weights', ({ name, outputs, ...shapes }) => {
  const [src, weights, bias] = [shapes.src, shapes.weights, [outputs]].map((shape, seed) => random(shape, seed));
  checkGradients(
    { src, weights, bias },
    (moved) => references[name]({ ...window, src, weights, ...moved }),
    (diffDst) => {
      const options = { ...window, src, weights, diffDst, diffSrc: src, diffWeights: weights };
      const { diffWeights, diffBias } = references[`${name}BackwardWeights`](options);
      return { src: references[`${name}BackwardData`](options), weights: diffWeights, bias: diffBias };
    },
  );
});

test.each(reference.poolingAlgorithms)('%s pooling', (algorithm) => {
  const options = { ...window, algorithm, kernel: [3, 2], src: random([2, 2, 6, 5], 1) };
  const workspace = evaluate(reference.poolingWorkspace(options));
  checkGradients(
    { src: options.src },
    (moved) => reference.pooling({ ...options, ...moved }),
    (diffDst) => ({ src: reference.poolingBackward({ ...options, diffSrc: options.src, diffDst, workspace }) }),
  );
});

test('of equal maxima the first wins, and beside a NaN the first element', () => {
  const src = { shape: [1, 1, 6], data: [1, 3, 3, 5, Number.NaN, 7] };
  const winners = reference.poolingWorkspace({ algorithm: 'max', src, kernel: [3], strides: [3] });
  expect([...evaluate(winners).data]).toEqual([1, 0]);
});

describe.each(reference.eltwiseAlgorithms.filter((name) => name !== 'round'))('%s', (algorithm) => {
  const parameters = { algorithm, alpha: 0.25, beta: 0.75 };
  const src = random([24], 1, ['log', 'sqrt', 'pow'].includes(algorithm) ? 0.1 : -4, 3);
  const hasTwin = ['relu', 'elu', 'tanh', 'sqrt', 'logistic', 'exp', 'clip_v2'].includes(algorithm);

  test.each(hasTwin ? ['src', 'dst'] : ['src'])('from %s', (name) =>
    checkGradients(
      { src },
      (moved) => reference.eltwise({ ...parameters, src: moved.src }),
      (diffDst, dst) => ({ src: reference.eltwiseBackward({ ...parameters, diffDst, [name]: { src, dst }[name] }) }),
    ),
  );
});

test.each(['accurate', 'log'] as const)('%s softmax', (algorithm) =>
  checkGradients(
    { src: random([2, 5, 3], 1) },
    ({ src }) => reference.softmax({ algorithm, axis: 1, src }),
    (diffDst, dst) => ({ src: reference.softmaxBackward({ algorithm, axis: 1, dst, diffDst }) }),
  ),
);

const NORMALIZATIONS = {
  batch: [reference.batchNorm, reference.batchNormBackward],
  layer: [reference.layerNormWithStatistics, reference.layerNormBackward],
  group: [reference.groupNorm, reference.groupNormBackward],
} as const;

test.each([
  { kind: 'batch', flags: {} },
  { kind: 'batch', flags: { globalStats: true } },
  { kind: 'layer', flags: {} },
  { kind: 'layer', flags: { rms: true } },
  { kind: 'group', flags: {} },
] as const)('$kind normalisation with $flags', ({ kind, flags }) => {
  const [forward, backward] = NORMALIZATIONS[kind];
  const inputs = { src: random([3, 4, 2, 4], 1), scale: random([4], 2), shift: random([4], 3) };
  const options = { ...flags, ...inputs, groups: 2, mean: random([4], 4), variance: random([4], 5, 0.5) };
  const [mean, variance] = [evaluate(forward(options).mean), evaluate(forward(options).variance)];
  checkGradients(
    inputs,
    (moved) => forward({ ...options, ...moved }).dst,
    (diffDst) => {
      const { diffSrc, diffScale, diffShift } = backward({ ...options, mean, variance, diffDst });
      return { src: diffSrc, scale: diffScale, shift: diffShift };
    },
  );
});

test('batch normalisation with an addend and a relu', () => {
  const inputs = { src: random([3, 2, 4], 1), src1: random([3, 2, 4], 2) };
  const kept = reference.batchNorm(inputs);
  const [mean, variance, workspace] = [kept.mean, kept.variance, kept.workspace].map(evaluate);
  checkGradients(
    inputs,
    (moved) => reference.batchNorm({ ...inputs, ...moved }).dst,
    (diffDst) => {
      const { diffSrc, diffSrc1 } = reference.batchNormBackward({ ...inputs, mean, variance, workspace, diffDst });
      return { src: diffSrc, src1: diffSrc1 };
    },
  );
});

test.each(['across_channels', 'within_channel'] as const)('LRN %s', (algorithm) => {
  const options = { algorithm, localSize: 3, alpha: 0.7, k: 2, src: random([2, 5, 3, 4], 1) };
  checkGradients(
    { src: options.src },
    (moved) => reference.lrn({ ...options, ...moved }),
    (diffDst) => ({ src: reference.lrnBackward({ ...options, diffDst }) }),
  );
});

test('prelu', () => {
  const inputs = { src: random([2, 3, 4], 1), weights: random([3, 1], 2) };
  checkGradients(
    inputs,
    (moved) => reference.prelu({ ...inputs, ...moved }),
    (diffDst) => {
      const { diffSrc, diffWeights } = reference.preluBackward({ ...inputs, diffDst });
      return { src: diffSrc, weights: diffWeights };
    },
  );
});

test.each([
  { algorithm: 'nearest', doubled: [0, 0, 4, 4] },
  { algorithm: 'linear', doubled: [0, 1, 3, 4] },
] as const)('$algorithm resampling', ({ algorithm, doubled }) => {
  const pair = { shape: [1, 1, 2], data: [0, 4] };
  expect([...evaluate(reference.resampling({ algorithm, src: pair, dst: { shape: [1, 1, 4] } })).data]).toEqual(
    doubled,
  );
  const diffSrc = random([1, 2, 3, 7], 1);
  checkGradients(
    { src: diffSrc },
    ({ src }) => reference.resampling({ algorithm, src, dst: { shape: [1, 2, 8, 4] } }),
    (diffDst) => ({ src: reference.resamplingBackward({ algorithm, diffSrc, diffDst }) }),
  );
});

test('shuffle', () => {
  const numbers = { shape: [1, 6], data: [0, 1, 2, 3, 4, 5] };
  expect([...evaluate(reference.shuffle({ src: numbers, groupSize: 3 })).data]).toEqual([0, 3, 1, 4, 2, 5]);
  checkGradients(
    { src: random([2, 6, 2], 1) },
    ({ src }) => reference.shuffle({ src, groupSize: 3 }),
    (diffDst) => ({ src: reference.shuffleBackward({ diffDst, groupSize: 3 }) }),
  );
});

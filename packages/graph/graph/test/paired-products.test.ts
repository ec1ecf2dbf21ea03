// Products in pairs, on the interpreter as a core with separate adders, and on the real engines.
import type { Engine, HostTensor } from '@tsdnn/core';
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import * as reference from '@tsdnn/reference';
import { expect, it } from 'vitest';
import type { CompileOptions } from '../src/index.js';
import { expectClose, graphOf, onEngines, random, testEngines } from './support.js';

const pairing = {
  name: 'interpreter/separate adders',
  open: () => openInterpreterEngine({ separateAdders: true }),
};

type Floats = HostTensor<Float32Array>;

function changed({ shape, data }: Floats, change: (value: number, row: number, column: number) => number): Floats {
  const width = shape[shape.length - 1];
  return { shape, data: data.map((value, at) => change(value, Math.floor(at / width), at % width)) };
}

function productOf(engine: Engine, weights: Floats, options?: CompileOptions) {
  const graph = graphOf(['rows', weights.shape[0]], (own, x) => own.op('matmul', [x, own.constant(weights)]));
  return graph.compile(engine, options);
}

async function multiply(engine: Engine, x: Floats, weights: Floats) {
  using product = await productOf(engine, weights);
  return (await product.run({ x })).y as Floats;
}

const exactly = (src: Floats, weights: Floats) => reference.evaluate(reference.matmul({ src, weights }));

/** The largest error of any result, relative to the sum of its terms' magnitudes. */
function worstError(actual: Floats, x: Floats, weights: Floats) {
  const [expected, scale] = [exactly(x, weights), exactly(changed(x, Math.abs), changed(weights, Math.abs))];
  return actual.data.reduce(
    (worst, value, at) => Math.max(worst, Math.abs(value - expected.data[at]) / scale.data[at]),
    0,
  );
}

/** The same infinities and NaNs as exact sums have, and finite results that are as good as plain ones. */
function expectPlainSums(actual: Floats, x: Floats, weights: Floats) {
  const [expected, scale] = [exactly(x, weights), exactly(changed(x, Math.abs), changed(weights, Math.abs))];
  const wrong = actual.data.findIndex((value, at) => {
    const rounded = Math.fround(expected.data[at]);
    const tolerance = 1e-6 * scale.data[at] + 200 * 2 ** -149;
    return Number.isFinite(rounded) ? !(Math.abs(value - rounded) <= tolerance) : !Object.is(value, rounded);
  });
  expect([wrong, actual.data[wrong]]).toEqual([-1, expected.data[wrong]]);
}

/** Each row has something of its own, or is ordinary. */
const ROWS: ((value: number, step: number) => number)[] = [
  (value, step) => (step === 1 ? Infinity : value),
  (value, step) => (step === 11 ? -Infinity : value),
  (value, step) => (step === 198 ? NaN : value),
  (value, step) => (step % 100 === 2 ? Infinity : value),
  (value) => value * 1e37,
  (value, step) => (step === 5 ? 3e38 : value),
  (value) => value * 1e19,
  (value) => value * 1e-18,
  (value) => value * 1e-36,
  (value) => value * 1e-42,
  () => 0,
];

type WeightChange = (value: number, step: number, column: number) => number;

const WEIGHTS: [string, WeightChange][] = [
  ['ordinary', (value) => value],
  ['large', (value) => value * 1e9],
  ['zero in places', (value, step, column) => (step === 11 || column === 7 || step + column === 20 ? 0 : value)],
  ['subnormal in places', (value, step, column) => (step === 11 || column === 7 ? value * 1e-40 : value)],
  ['nearly zero in one place', (value, step, column) => (step === 1 && column === 3 ? -1e-45 : value * 100)],
  ['huge in places', (value, step, column) => (step === 40 && column < 9 ? value * 3e38 : value)],
  [
    'not finite in places',
    (value, step, column) => (step === column ? ([NaN, Infinity, -Infinity][step] ?? value) : value),
  ],
];

onEngines([pairing, ...testEngines.filter(({ name }) => name.startsWith('cpu'))], (engine) => {
  it.each(WEIGHTS)('gives what plain sums give for rows of any size, with weights that are %s', async (_, change) => {
    const weights = changed(random([200, 500], -0.05, 0.05), (value, step, column) => change(value, step, column));
    const isLarge = weights.data.some((weight) => Math.abs(weight) > 1);
    const x = changed(random([36, 200]), (value, row, step) => {
      const special = ROWS[row < 25 ? row : row - 25]?.(value, step) ?? value;
      // Whether a sum overflows on its way depends on the order of its terms.
      return isLarge && Number.isFinite(special) && Math.abs(special) > 1 ? value : special;
    });
    using product = await productOf(engine(), weights);
    const [{ name }] = await product.kernels({ x });
    if (engine().capabilities.separateAdders) expect(name).toMatch(/balance|pipeline/);
    expectPlainSums((await product.run({ x })).y as Floats, x, weights);
  });
});

onEngines([pairing], (engine) => {
  it.each([
    ['by columns', 29, 521, 'reduce_balance contract'],
    ['by blocks of rows, of which the last is short', 97, 169, 'pipeline'],
  ])('shares the work %s', async (_, rows, depth, names) => {
    const [x, weights] = [random([rows, depth]), random([depth, 250])];
    using product = await productOf(engine(), weights);
    expect((await product.kernels({ x })).map(({ name }) => name.replace(/_\d.*/, '')).join(' ')).toBe(names);
    expectClose((await product.run({ x })).y, exactly(x, weights), 1e-6);
  });
});

onEngines(testEngines, (engine) => {
  it.each([
    [40, 383, 200],
    [197, 128, 130],
    [30, 2300, 96],
  ])(
    'keeps its digits at %i x %i x %i, whatever the sizes of rows, steps and columns',
    async (rows, depth, columns) => {
      const size = (at: number, digits: number) => 10 ** (((at * 7) % (2 * digits + 1)) - digits);
      const step = (at: number) => (at % 23 === 0 ? 1e-6 : 1);
      const x = changed(random([rows, depth], 0, 1), (value, row, at) => (value * size(row, 12)) / step(at));
      const weights = changed(
        random([depth, columns]),
        (value, at, column) => value * step(at) * (column % 19 ? 1 : 1e-9),
      );
      expect(worstError(await multiply(engine(), x, weights), x, weights)).toBeLessThan(1e-6);
    },
  );

  it.each([
    ['an outlier in each row', [1e4, 1], [1, 1]],
    ['an outlier among the steps', [1, 1], [1e4, 1]],
    ['huge rows', [1, 1e30], [1, 1]],
    ['tiny rows', [1, 1e-30], [1, 1]],
    ['huge weights', [1, 1e-25], [1, 1e30]],
    ['tiny weights', [1, 1e25], [1, 1e-30]],
  ])('keeps the digits of each row with %s', async (_, [rowOutlier, rowSize], [stepOutlier, weightSize]) => {
    const x = changed(random([48, 384]), (value, row, at) => value * rowSize * (at === row ? rowOutlier : 1));
    const weights = changed(random([384, 192]), (value, at) => value * weightSize * (at === 4 ? stepOutlier : 1));
    const [actual, expected] = [await multiply(engine(), x, weights), exactly(x, weights)];
    for (let start = 0; start < actual.data.length; start += 192) {
      const [ours, exact] = [actual, expected].map(({ data }) => data.subarray(start, start + 192));
      expect(reference.relativeL2(ours, exact)).toBeLessThan(1e-5);
    }
  });

  it('is exact on small integers, and on rows and columns of zeros', async () => {
    const x = changed(random([64, 200], -9, 9), (value, row) => (row === 5 ? 0 : Math.round(value)));
    const weights = changed(random([200, 160], -9, 9), (value, _, column) => (column === 7 ? 0 : Math.round(value)));
    expectClose(await multiply(engine(), x, weights), exactly(x, weights), 0);
  });

  it('keeps the quiet bands of a filter bank beside the loud ones', async () => {
    const x = changed(random([64, 256], 1, 2), (value, _, bin) => value * 10 ** (-bin / 20));
    const weights = changed(random([256, 128], 1, 2), (value, bin, band) => (Math.abs(bin - 2 * band) < 4 ? value : 0));
    expect(worstError(await multiply(engine(), x, weights), x, weights)).toBeLessThan(1e-6);
  });

  it('takes a factor for each channel that comes from the source itself', async () => {
    const [src, weights] = [random([1, 400, 7, 7]), random([200, 400, 1, 1])];
    const graph = graphOf(src.shape, (own, x) => {
      const peaks = own.op('reduce', [x, [2, 3]], { algorithm: 'max', keepAxes: true });
      return own.op('convolution', [own.op('mul', [x, peaks]), own.constant(weights)]);
    });
    const peakOf = (channel: number) => Math.max(...src.data.subarray(channel * 49, (channel + 1) * 49));
    const scaled = { ...src, data: src.data.map((value, at) => value * peakOf(Math.floor(at / 49))) };
    using compiled = await graph.compile(engine());
    const expected = reference.evaluate(reference.convolution({ src: scaled, weights }));
    expectClose((await compiled.run({ x: src })).y, expected, 2e-6);
  });

  it.each([false, true])('serves many rows and then one, with varyingSizes: %s', async (varyingSizes) => {
    const weights = random([301, 170]);
    using product = await productOf(engine(), weights, { varyingSizes });
    for (const x of [70, 1, 5].map((rows) => random([rows, 301]))) {
      expectClose((await product.run({ x })).y, exactly(x, weights), 1e-6);
    }
  });

  it.each([
    ['strides and padding', [2, 20, 29, 27], [130, 20, 3, 3], { strides: [2, 2], padding: [1, 1] }],
    ['groups', [1, 200, 11, 13], [2, 130, 100, 1, 1], {}],
  ])('convolves with %s', async (_, shape, weightsShape, window) => {
    const [src, weights] = [random(shape), random(weightsShape)];
    const groups = weightsShape.length > shape.length ? weightsShape[0] : 1;
    const plain = { ...weights, shape: [groups * (weightsShape.at(-4) as number), ...weightsShape.slice(-3)] };
    const graph = graphOf(shape, (own, x) => own.op('convolution', [x, own.constant(plain)], { ...window, groups }));
    using compiled = await graph.compile(engine());
    expectClose(
      (await compiled.run({ x: src })).y,
      reference.evaluate(reference.convolution({ src, weights, ...window })),
      2e-6,
    );
  });
});

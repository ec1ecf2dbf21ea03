// Graphs on a GPU with matrix units: what `fpmath` stores narrow, what it must leave in f32, and the plans for batches.
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import { evaluate, reduction, convolution as referenceConvolution } from '@tsdnn/reference';
import { expect, it, vi } from 'vitest';
import { Graph } from '../src/index.js';
import { expectClose, graphOf, integers, onEngines, random, testEngines, useEngine } from './support.js';
import { check, type Item, TypedGraph } from './typed-graph.js';

const withUnits = {
  name: 'interpreter/warp',
  open: () =>
    openInterpreterEngine({ schedule: 'work-group', hasFeatures: true, swappingThreads: 32, matrixUnits: 'warp' }),
};

const weights = (t: TypedGraph, shape: number[]) => t.tensor(shape, 'f32', true, { min: -0.3, max: 0.3 });

function residualBlock(t: TypedGraph): Item {
  const stem = t.convolution(t.tensor([1, 3, 9, 11], 'f32'), weights(t, [16, 3, 3, 3]), [1, 1], 1, [1, 2]);
  const pooled = t.pooled(t.relu(stem));
  const [first, second] = [1, 3].map((size) =>
    t.convolution(pooled, weights(t, [16, 16, size, size]), [size >> 1, size >> 1]),
  );
  return t.convolution(t.relu(t.add(first, second)), weights(t, [8, 16, 1, 1]), [0, 0]);
}

/** Every key of the last query is masked, which is a plain average only while the mask is finite. */
function maskedAttention(t: TypedGraph): Item {
  const src = t.tensor([9, 16], 'f32');
  const [query, key, value] = [0, 1, 2].map(() => t.matmul(src, weights(t, [16, 16])));
  const data = Float32Array.from({ length: 81 }, (_, at) => (at % 4 === 1 || at >= 72 ? -3.4e38 : 0));
  t.inputs.mask = { shape: [9, 9], data };
  const mask = { value: t.graph.op('min', [t.graph.input('mask', [9, 9]), 0]), expected: { shape: [9, 9], data } };
  const attended = t.matmul(t.softmax(t.add(t.matmul(query, t.transposed(key)), mask)), value);
  return t.matmul(attended, weights(t, [16, 8]));
}

onEngines([...testEngines, withUnits], (engine) => {
  it.each([
    ['f16', 2e-3],
    ['bf16', 1.5e-2],
    ['tf32', 4e-3],
  ] as const)('stays near f32 with %s', async (fpmath, limit) => {
    for (const build of [residualBlock, maskedAttention]) await check(engine(), limit, build, { fpmath });
  });

  it('does not round a short sum, such as positions times frequencies', async () => {
    const build = (t: TypedGraph) =>
      t.matmul(t.relu(t.tensor([40, 1], 'f32', false, { max: 1e5 })), t.tensor([1, 32], 'f32', true));
    await check(engine(), 1e-7, build, { fpmath: 'f16' });
  });

  it.each([8, 49])('multiplies a mean of %i large values, and not their sum', async (count) => {
    const build = (t: TypedGraph) => {
      const { value, expected } = t.tensor([4, 16, count], 'f32', false, { min: 2e4, max: 6e4 });
      const { data } = evaluate(reduction({ algorithm: 'mean', src: expected, dst: { shape: [4, 16, 1] } }));
      const mean = t.graph.op('reduce', [value, [2]], { algorithm: 'mean', keepAxes: false });
      return t.matmul({ value: mean, expected: { shape: [4, 16], data } }, weights(t, [16, 8]));
    };
    await check(engine(), 2e-3, build, { fpmath: 'f16' });
  });

  it('keeps the result of a convolution in f32 if something huge is added to it', async () => {
    const build = (t: TypedGraph) => {
      const sum = t.convolution(t.tensor([1, 16, 4, 4], 'f32'), weights(t, [8, 16, 1, 1]), [0, 0]);
      return t.pooled(t.add(sum, t.tensor([4], 'f32', true, { min: 1e6, max: 2e6 })));
    };
    await check(engine(), 1e-6, build, { fpmath: 'f16' });
  });

  it.each([
    [[3, 13, 'width'], [7, 7], [2, 2], [3, 3], 21],
    [[3, 9, 'width'], [4, 4], [4, 4], [0, 0], 14],
    [[2, 3, 8, 'width'], [2, 5, 3], [1, 3, 1], [0, 1, 1], 9],
    [[1, 'width'], [10], [5], [0], 83],
    [[5, 2, 3, 'width'], [1, 2, 2], [1, 1, 3], [0, 1, 2], 11],
  ])('convolves the few channels of %j', async (sizes, kernel, strides, padding, width) => {
    const filters = random([8, sizes[0] as number, ...kernel]);
    const graph = graphOf([2, ...sizes], (g, x) => g.op('convolution', [x, g.constant(filters)], { strides, padding }));
    using executable = await graph.compile(engine(), { fpmath: 'f16', varyingSizes: true });
    const x = random([2, ...sizes.with(-1, width)] as number[]);
    const { y } = await executable.run({ x });
    expectClose(y, evaluate(referenceConvolution({ src: x, weights: filters, strides, padding })), 1e-3);
  });
});

it.each([
  ['f16', 2e-3],
  ['tf32', 1e-3],
] as const)('takes constant weights to warpgroups with %s', async (fpmath, limit) => {
  await using hopper = await openInterpreterEngine({
    schedule: 'work-group',
    matrixUnits: 'warpgroup',
    computeUnits: 1,
  });
  const t = new TypedGraph();
  const hidden = t.relu(t.matmul(t.tensor([270, 192], 'f32'), weights(t, [192, 64])));
  const { value, expected } = t.matmul(hidden, weights(t, [64, 40]));
  t.graph.output('y', value);
  using executable = await t.graph.compile(hopper, { fpmath });
  expectClose((await executable.run(t.inputs)).y, expected, limit);
  const kernels = await executable.kernels(t.inputs);
  expect(kernels.at(-1)?.name).toMatch(/^contract_warpgroup/);
});

const engine = useEngine(withUnits);

it('halves the traffic of a network, with one copy of its picture and no other', async () => {
  const kernelsOf = async (fpmath) => {
    const t = new TypedGraph();
    t.graph.output('y', residualBlock(t).value);
    using executable = await t.graph.compile(engine(), { fpmath });
    return await executable.kernels(t.inputs);
  };
  const [strict, [copy, ...rounded]] = [await kernelsOf('strict'), await kernelsOf('f16')];
  expect(copy.inputs).toHaveLength(1);
  const written = (kernels) => kernels.map(({ bytesWritten }) => bytesWritten);
  const output = written(strict).at(-1);
  expect(written(rounded)).toEqual(
    written(strict)
      .map((bytes) => bytes / 2)
      .with(-1, output),
  );
});

it('makes a mask from looked-up integers in one kernel', async () => {
  const graph = new Graph();
  const isSeen = graph.op('cast', [graph.input('mask', [2, 4], 's64')], { dtype: 'boolean' });
  const moved = graph.op('gather', [isSeen, graph.input('order', [4], 's64')], { axis: 1 });
  graph.output('y', graph.op('select', [moved, 0, -Infinity]));
  using executable = await graph.compile(engine());
  const inputs = { mask: integers([2, 4], [1, 0, 2 ** 32, 0, 0, 0, -1, 1]), order: integers([4], [2, 1, 0, -1]) };
  expect([...(await executable.run(inputs)).y.data].map((bias) => bias === 0)).toEqual(
    [1, 0, 1, 0, 1, 0, 0, 1].map(Boolean),
  );
  expect(await executable.kernels(inputs)).toHaveLength(1);
});

it('makes a plan for each octave of a batch, and one for all lengths', async () => {
  using executable = await graphOf(['batch', 'length'], (g, x) => g.op('relu', [x])).compile(engine());
  using record = vi.spyOn(engine(), 'record');
  const plans = [];
  for (const shape of [
    [8, 9],
    [15, 200],
    [16, 9],
    [128, 9],
    [256, 9],
    [9, 30],
  ]) {
    await executable.kernels({ x: random(shape) });
    plans.push(record.mock.calls.length);
  }
  expect(plans).toEqual([1, 1, 2, 3, 3, 3]);
});

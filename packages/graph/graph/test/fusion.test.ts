// Each rule of fusion, layout and algebra: how many kernels are left, and that the result is the unfused one.
import { expect, it } from 'vitest';
import { Graph, type Value } from '../src/index.js';
import {
  checkFusion,
  expectClose,
  gpuInterpreter,
  graphOf,
  integers,
  random,
  useEngine,
  vectorInterpreter,
  randomConstant as weights,
} from './support.js';

const engine = useEngine(vectorInterpreter);
const gpu = useEngine(gpuInterpreter);

type Build = (graph: Graph, x: Value) => Value;

/** Its channels come last. */
const IMAGE = [2, 5, 4, 6];
const TOKENS = [2, 5, 12];

const convolve = (graph: Graph, x: Value, outputs = 6, inputs = 6) =>
  graph.op('convolution', [x, weights(graph, outputs, inputs, 3, 3), weights(graph, outputs)], { padding: [1, 1] });
const pointwise = (graph: Graph, x: Value, outputs: number) =>
  graph.op('convolution', [x, weights(graph, outputs, 6, 1, 1), weights(graph, outputs)]);
const dense = (graph: Graph, x: Value, columns = 12) =>
  graph.op('add', [graph.op('matmul', [x, weights(graph, 12, columns)]), weights(graph, columns)]);
const toChannelsLast = (graph: Graph, x: Value) => graph.op('transpose', [x], { order: [0, 2, 3, 1] });
const rowMean = (graph: Graph, x: Value) => graph.op('reduce', [x, [-1]], { algorithm: 'mean', keepAxes: true });

function decomposedNorm(graph: Graph, x: Value): Value {
  const centered = graph.op('sub', [x, rowMean(graph, x)]);
  const deviation = graph.op('sqrt', [graph.op('add', [rowMean(graph, graph.op('power', [centered, 2])), 1e-5])]);
  return graph.op('mul', [graph.op('div', [centered, deviation]), weights(graph, 12)]);
}

function attention(graph: Graph, x: Value): Value {
  const heads = (order: number[]) =>
    graph.op('transpose', [graph.op('reshape', [dense(graph, x), [2, 5, 3, 4]])], { order });
  const scaled = [heads([0, 2, 1, 3]), heads([0, 2, 3, 1])].map((factor) => graph.op('mul', [factor, 0.7]));
  const mixed = graph.op('matmul', [graph.op('softmax', [graph.op('matmul', scaled)]), heads([0, 2, 1, 3])]);
  return dense(graph, graph.op('reshape', [graph.op('transpose', [mixed], { order: [0, 2, 1, 3] }), TOKENS]));
}

const CASES: [string, number[], string, Build][] = [
  [
    'a picture that leaves in planes is transposed while it is small',
    IMAGE,
    'contract map map map',
    (graph, x) => graph.op('resize', [pointwise(graph, x, 6), [1, 1, 3, 2]], { algorithm: 'linear' }),
  ],
  [
    'a nearest resize keeps its channels last',
    IMAGE,
    'contract map map',
    (graph, x) => graph.op('resize', [graph.op('relu', [pointwise(graph, x, 6)]), [1, 1, 2, 2]]),
  ],
  [
    'features that accumulate grow in one buffer',
    [1, 6, 4, 6],
    'map contract contract contract contract contract',
    (graph, x) => {
      const features = [pointwise(graph, x, 6)];
      for (let layer = 1; layer < 5; layer++) {
        const all = graph.op('concat', features, { axis: 1 });
        features.push(graph.op('convolution', [all, weights(graph, 6, 6 * layer, 1, 1)]));
      }
      return toChannelsLast(graph, features[4]);
    },
  ],
  [
    'what a split took apart is joined in place',
    IMAGE,
    'contract contract',
    (graph, x) => {
      const halves = graph.op('split', [pointwise(graph, x, 12)], { axis: 1, parts: 2 });
      return toChannelsLast(graph, graph.op('concat', [...halves, pointwise(graph, halves[1], 6)], { axis: 1 }));
    },
  ],
  [
    'halves that change places are copied',
    TOKENS,
    'contract map map',
    (graph, x) =>
      graph.op('concat', graph.op('split', [dense(graph, x)], { axis: 2, parts: 2 }).toReversed(), { axis: 2 }),
  ],
  [
    'views cost nothing',
    IMAGE,
    'map',
    (graph, x) => {
      const sliced = graph.op('slice', [toChannelsLast(graph, x), [-1], [0], [1], [-2]]);
      return graph.op('tanh', [graph.op('expand', [graph.op('unsqueeze', [sliced, [0]]), [3, 1, 1, 1, 1]])]);
    },
  ],
  [
    'element-wise work fuses across a view',
    IMAGE,
    'map',
    (graph, x) => graph.op('exp', [toChannelsLast(graph, graph.op('tanh', [x]))]),
  ],
  [
    'a reshape that strides cannot express is one copy',
    IMAGE,
    'map map',
    (graph, x) => graph.op('exp', [graph.op('flatten', [x])]),
  ],
  [
    'batch norm, a residual and an activation are an epilogue',
    IMAGE,
    'contract',
    (graph, x) => {
      const statistics = [weights(graph, 6), weights(graph, 6), weights(graph, 6), graph.constant(random([6], 0.5, 2))];
      const normalized = graph.op('batchNorm', [convolve(graph, x), ...statistics]);
      return toChannelsLast(graph, graph.op('relu', [graph.op('add', [normalized, x])]));
    },
  ],
  [
    'a kernel has one convolution',
    IMAGE,
    'contract contract',
    (graph, x) => toChannelsLast(graph, graph.op('add', [convolve(graph, x), convolve(graph, x)])),
  ],
  [
    'a product is not computed again for a broadcast',
    TOKENS,
    'contract map',
    (graph, x) => graph.op('mul', [x, graph.op('logistic', [dense(graph, graph.op('slice', [x, [0], [1], [1]]))])]),
  ],
  [
    'nor is an expensive function',
    TOKENS,
    'map map',
    (graph, x) => graph.op('mul', [x, graph.op('tanh', [graph.op('slice', [x, [0], [1], [1]])])]),
  ],
  [
    'but a cheap one is',
    TOKENS,
    'map',
    (graph, x) => graph.op('mul', [x, graph.op('abs', [graph.op('slice', [x, [0], [1], [1]])])]),
  ],
  [
    'a decomposed norm is one kernel, with its neighbours',
    TOKENS,
    'reduce',
    (graph, x) => graph.op('tanh', [decomposedNorm(graph, graph.op('abs', [x]))]),
  ],
  [
    'a norm stays whole beside a product',
    TOKENS,
    'reduce contract',
    (graph, x) => graph.op('add', [decomposedNorm(graph, x), dense(graph, x)]),
  ],
  [
    'reductions over other axes are another kernel',
    TOKENS,
    'reduce reduce',
    (graph, x) => graph.op('reduce', [decomposedNorm(graph, x), [1]], { algorithm: 'max' }),
  ],
  [
    'attention has one projection, and needs no copy and no scaling kernel',
    TOKENS,
    'contract pipeline contract',
    attention,
  ],
  [
    'pointwise convolutions of one source merge, with their activations',
    IMAGE,
    'contract contract contract',
    (graph, x) => {
      const branches = [4, 3].map((width) => convolve(graph, graph.op('relu', [pointwise(graph, x, width)]), 6, width));
      return toChannelsLast(graph, graph.op('add', branches));
    },
  ],
  [
    'a gated perceptron is its three products',
    TOKENS,
    'contract contract contract',
    (graph, x) => {
      const gate = dense(graph, x);
      return dense(graph, graph.op('mul', [dense(graph, x), graph.op('mul', [gate, graph.op('logistic', [gate])])]));
    },
  ],
  [
    'a nearest resize is read by the epilogue that adds it',
    IMAGE,
    'contract contract',
    (graph, x) => {
      const coarse = graph.op('convolution', [x, weights(graph, 6, 6, 2, 2)], { strides: [2, 2] });
      const resized = graph.op('resize', [coarse, undefined, [5, 4], [2, 3]]);
      return toChannelsLast(graph, graph.op('add', [convolve(graph, x), resized]));
    },
  ],
  [
    'an activation follows a product through a reshape of its rows',
    TOKENS,
    'contract',
    (graph, x) => graph.op('tanh', [graph.op('reshape', [dense(graph, graph.op('reshape', [x, [10, 12]])), TOKENS])]),
  ],
  [
    'the pieces of a concat are written in place',
    IMAGE,
    'contract contract contract',
    (graph, x) => {
      const joined = graph.op('concat', [convolve(graph, x, 4), convolve(graph, x, 3)], { axis: 1 });
      return toChannelsLast(graph, convolve(graph, joined, 6, 7));
    },
  ],
  [
    'padding the channels of a residual costs no kernel',
    IMAGE,
    'contract',
    (graph, x) => {
      const padded = graph.op('concat', [x, graph.op('expand', [0, [2, 3, 5, 4]])], { axis: 1 });
      return toChannelsLast(graph, graph.op('add', [convolve(graph, x, 9), padded]));
    },
  ],
  [
    'zeros around an image become padding',
    IMAGE,
    'contract',
    (graph, x) => toChannelsLast(graph, convolve(graph, graph.op('pad', [x, [0, 0, 1, 0, 0, 0, 2, 1]]))),
  ],
  [
    'common and dead ops go',
    TOKENS,
    'contract',
    (graph, x) => {
      const shared = weights(graph, 12, 12);
      dense(graph, x);
      return graph.op('mul', [graph.op('matmul', [x, shared]), graph.op('matmul', [x, shared])]);
    },
  ],
  [
    'constant subgraphs are folded',
    TOKENS,
    'contract',
    (graph, x) => graph.op('matmul', [x, graph.op('softmax', [dense(graph, weights(graph, 12, 12))])]),
  ],
  [
    'a long chain is cut into kernels of bounded size',
    TOKENS,
    'map map map',
    (graph, x) => Array.from({ length: 60 }).reduce((last: Value) => graph.op('sub', [x, graph.op('abs', [last])]), x),
  ],
];

it.each(CASES)('%s', async (_, shape, families, build) => {
  const graph = graphOf(shape, (graph, x) =>
    build(graph, shape === IMAGE ? graph.op('transpose', [x], { order: [0, 3, 1, 2] }) : x),
  );
  expect(await checkFusion(engine(), graph, { x: random(shape) })).toBe(families);
});

it('looks up embeddings inside the norm that follows', async () => {
  const graph = new Graph();
  const ids = graph.input('ids', [2, 3], 's64');
  const positions = graph.op('range', [graph.constant(integers([], [0])), 3, 1]);
  const rows = [ids, positions].map((index) => graph.op('gather', [weights(graph, 700, 12), index]));
  graph.output('y', graph.op('layerNorm', [graph.op('add', rows)]));
  expect(await checkFusion(engine(), graph, { ids: integers([2, 3], [5, 699, 0, -1, 7, 7]) })).toBe('reduce');
});

it('keeps 64-bit work out of an epilogue', async () => {
  const graph = new Graph();
  const mask = graph.op('gt', [graph.input('mask', [12], 's64'), 0]);
  graph.output('y', graph.op('select', [mask, dense(graph, graph.input('x', TOKENS)), 0]));
  const inputs = { x: random(TOKENS), mask: integers([12], [1, 0, 2 ** 40, -(2 ** 40), 0, 1, 1, 1, 0, 0, 1, 0]) };
  expect(await checkFusion(engine(), graph, inputs)).toBe('map contract');
});

it('wraps 8-bit results where they are made', async () => {
  const graph = new Graph();
  const doubled = graph.op('mul', [graph.input('x', [3], 'u8'), 2]);
  graph.output('y', graph.op('cast', [doubled], { dtype: 'f32' }));
  using executable = await graph.compile(engine());
  const { y } = await executable.run({ x: { shape: [3], data: Uint8Array.of(3, 128, 200) } });
  expect([...y.data]).toEqual([6, 0, 144]);
});

it('on a GPU, squeeze-and-excite scales the weights that follow', async () => {
  const graph = graphOf([1, 5, 4, 6], (own, x) => {
    const picture = own.op('transpose', [x], { order: [0, 3, 1, 2] });
    const means = own.op('reduce', [picture], { algorithm: 'mean', defaultAxes: 'spatial', keepAxes: true });
    const excited = own.op('mul', [picture, own.op('logistic', [pointwise(own, means, 6)])]);
    return toChannelsLast(own, pointwise(own, excited, 4));
  });
  const inputs = { x: random([1, 5, 4, 6]) };
  using fused = await graph.compile(gpu());
  using plain = await graph.compile(gpu(), { fuse: false });
  expectClose((await fused.run(inputs)).y, (await plain.run(inputs)).y);
  expect(await fused.kernels(inputs)).toHaveLength(3);
});

it('keeps a division exact where its quotient is rounded', async () => {
  using executable = await graphOf([2], (graph, x) => graph.op('floor', [graph.op('div', [x, 41])])).compile(engine());
  expect([...(await executable.run({ x: { shape: [2], data: Float32Array.of(41, 82) } })).y.data]).toEqual([1, 2]);
});

it('does not merge scales whose product overflows', async () => {
  const build: Build = (graph, x) => graph.op('mul', [graph.op('mul', [x, 2 ** 100]), 2 ** 100]);
  using executable = await graphOf([1], build).compile(engine());
  expect((await executable.run({ x: { shape: [1], data: Float32Array.of(2 ** -120) } })).y.data[0]).toBe(2 ** 80);
});

it.each([
  [0, 2 * 9],
  [1, 2 * 9 * 9],
])('computes a mask of the positions from %i on as %i numbers', async (first, count) => {
  const graph = graphOf([2, 1, 1, 'length'], (g, x) => {
    const integer = (value: number) => g.constant({ shape: [], data: BigInt64Array.of(BigInt(value)) });
    const length = g.op('squeeze', [g.op('shape', [x], { start: 3 })]);
    const positions = g.op('unsqueeze', [g.op('range', [integer(0), length, integer(1)]), [1]]);
    const isSeen = g.op('and', [g.op('ge', [positions, integer(first)]), g.op('gt', [x, 0])]);
    const mask = g.op('select', [isSeen, 0, -7]);
    return g.op('matmul', [mask, mask]);
  });
  using executable = await graph.compile(engine(), { varyingSizes: true });
  const x = random([2, 1, 1, 9]);
  const maskAt = (item, row, column) => (row >= first && x.data[9 * item + column] > 0 ? 0 : -7);
  const data = Float32Array.from({ length: 162 }, (_, at) => {
    const [item, row, column] = [Math.floor(at / 81), Math.floor(at / 9) % 9, at % 9];
    return [...Array(9).keys()].reduce((sum, k) => sum + maskAt(item, row, k) * maskAt(item, k, column), 0);
  });
  expectClose((await executable.run({ x })).y, { shape: [2, 1, 9, 9], data });
  const select = (await executable.kernels({ x })).find(({ ops }) => ops.some((op) => op.startsWith('select')));
  expect(select?.bytesWritten).toBe(4 * count);
});

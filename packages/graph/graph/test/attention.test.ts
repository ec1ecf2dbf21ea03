// Attention in its usual spellings: one kernel, little memory, and the result of plain loops.
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import { expect, it } from 'vitest';
import { Graph, type Value } from '../src/index.js';
import { expectClose, familiesOf, interpreterEngines, onEngines, random, testEngines } from './support.js';

interface Case {
  /** Key heads, query heads for each, queries, keys, depth, and the width of a value. */
  readonly sizes: readonly [number, number, number, number, number, number];
  readonly mask?: 'added' | 'causal' | 'by positions' | 'whole rows';
  readonly cap?: number;
  readonly isDecomposed?: boolean;
  /** What happens to the scores' axes around the softmax. */
  readonly between?: 'flattened' | 'transposed';
}

const CASES: Case[] = [
  { sizes: [4, 1, 37, 37, 16, 16] },
  { sizes: [2, 3, 20, 131, 24, 40], mask: 'added', cap: 3 },
  { sizes: [1, 1, 151, 70, 8, 150], mask: 'causal', isDecomposed: true },
  { sizes: [1, 1, 100, 100, 8, 8], mask: 'by positions' },
  { sizes: [2, 2, 50, 33, 8, 8], mask: 'added', between: 'flattened' },
  { sizes: [3, 1, 64, 128, 32, 64], mask: 'whole rows' },
];

const SCALE = 0.6;

function maskAt({ mask }: Case, row: number, key: number) {
  if (mask === 'causal' || mask === 'by positions') return key > row ? -Infinity : 0;
  if (mask === 'whole rows') return row % 5 === 0 || key < 70 ? -Infinity : 0;
  return mask ? Math.fround(Math.sin(row + 3 * key)) : 0;
}

function softmaxOf(graph: Graph, scores: Value, { isDecomposed, mask }: Case) {
  const alongKeys = (algorithm: 'max' | 'sum', x: Value) =>
    graph.op('reduce', [x, [-1]], { algorithm, keepAxes: true });
  const grown = graph.op('exp', [graph.op('sub', [scores, alongKeys('max', scores)])]);
  const weights = isDecomposed ? graph.op('div', [grown, alongKeys('sum', grown)]) : graph.op('softmax', [scores]);
  return mask === 'whole rows' ? graph.op('select', [graph.op('ne', [weights, weights]), 0, weights]) : weights;
}

function causalMaskOf(graph: Graph, { sizes: [, , rows, keys] }: Case) {
  const counted = (shape: number[]) =>
    graph.constant({ shape, data: Int32Array.from(Array(shape[0] * shape[1]).keys()) });
  return graph.op('select', [graph.op('le', [counted([1, keys]), counted([rows, 1])]), 0, -Infinity]);
}

function graphOf(one: Case) {
  const [heads, group, rows, keys, depth, width] = one.sizes;
  const graph = new Graph();
  const turned = (x: Value) => graph.op('transpose', [x], { order: [0, 1, 3, 2] });
  const product = (a: Value, b: Value) =>
    one.between === 'transposed' ? turned(graph.op('matmul', [turned(b), turned(a)])) : graph.op('matmul', [a, b]);
  const key = turned(graph.input('key', [heads, 1, 'keys', depth]));
  let scores = graph.op('mul', [product(graph.input('query', [heads, group, 'rows', depth]), key), SCALE]);
  if (one.cap) scores = graph.op('mul', [graph.op('tanh', [graph.op('div', [scores, one.cap])]), one.cap]);
  const mask = graph.input('mask', ['rows', 'keys']);
  scores = graph.op('add', [scores, one.mask === 'by positions' ? causalMaskOf(graph, one) : mask]);
  const flat = one.between === 'flattened' && graph.op('reshape', [scores, [-1, keys]]);
  const weights = flat
    ? graph.op('reshape', [softmaxOf(graph, flat, one), [heads, group, rows, keys]])
    : softmaxOf(graph, scores, one);
  graph.output('y', product(weights, graph.input('value', [heads, 1, 'keys', width])));
  return graph;
}

function inputsOf(one: Case) {
  const [heads, group, rows, keys, depth, width] = one.sizes;
  const data = Float32Array.from({ length: rows * keys }, (_, at) => maskAt(one, Math.floor(at / keys), at % keys));
  return {
    query: random([heads, group, rows, depth], -3, 3),
    key: random([heads, 1, keys, depth], -3, 3),
    value: random([heads, 1, keys, width]),
    mask: { shape: [rows, keys], data },
  };
}

function attend(one: Case, { query, key, value }: ReturnType<typeof inputsOf>) {
  const [heads, group, rows, keys, depth, width] = one.sizes;
  const data = new Float64Array(heads * group * rows * width);
  for (let row = 0; row < heads * group * rows; row++) {
    const firstKey = Math.floor(row / (group * rows)) * keys;
    const grown = Array.from({ length: keys }, (_, at) => {
      let score = 0;
      for (let step = 0; step < depth; step++)
        score += SCALE * query.data[row * depth + step] * key.data[(firstKey + at) * depth + step];
      return Math.exp((one.cap ? one.cap * Math.tanh(score / one.cap) : score) + maskAt(one, row % rows, at));
    });
    const total = grown.reduce((sum, term) => sum + term) || 1;
    for (const [at, term] of grown.entries()) {
      for (let column = 0; column < width; column++)
        data[row * width + column] += (term / total) * value.data[(firstKey + at) * width + column];
    }
  }
  return { shape: [heads, group, rows, width], data };
}

onEngines([...testEngines, ...interpreterEngines], (engine) => {
  it.each(CASES)('attention of $sizes with the mask $mask is fused, and right', async (one) => {
    const inputs = inputsOf(one);
    using model = await graphOf(one).compile(engine());
    expectClose((await model.run(inputs)).y, attend(one, inputs));
    expect(await familiesOf(model, inputs)).not.toMatch(/contract|reduce/);
  });

  it('takes products of transposed factors, as one kernel on a GPU', async () => {
    const one: Case = { sizes: [3, 1, 40, 37, 8, 12], mask: 'added', between: 'transposed' };
    const inputs = inputsOf(one);
    using model = await graphOf(one).compile(engine());
    expectClose((await model.run(inputs)).y, attend(one, inputs));
    const isFused = (await model.kernels(inputs)).some(({ name }) => name.startsWith('attention'));
    expect(isFused).toBe(engine().capabilities.schedule === 'work-group');
  });

  it('keeps a large causal mask of a fixed size out of memory', async () => {
    const one: Case = { sizes: [1, 1, 260, 260, 4, 4], mask: 'causal' };
    const { query, key, value } = inputsOf(one);
    const graph = new Graph();
    const [q, k, v] = ['query', 'key', 'value'].map((name) => graph.input(name, query.shape));
    const scores = graph.op('mul', [
      graph.op('matmul', [q, graph.op('transpose', [k], { order: [0, 1, 3, 2] })]),
      SCALE,
    ]);
    const bounds = [0, 260, 1].map((bound) => graph.constant({ shape: [], data: Int32Array.of(bound) }));
    const positions = graph.op('range', bounds);
    const isSeen = graph.op('ge', [graph.op('unsqueeze', [positions, [1]]), positions]);
    graph.output('y', graph.op('matmul', [graph.op('softmax', [graph.op('select', [isSeen, scores, -Infinity])]), v]));
    using model = await graph.compile(engine());
    expectClose((await model.run({ query, key, value })).y, attend(one, { query, key, value }));
    for (const { constantBytes } of await model.kernels({ query, key, value }))
      expect(constantBytes).toBeLessThan(260 * 260);
  });

  it('decodes one token', async () => {
    const one: Case = { sizes: [2, 2, 1, 700, 16, 16], mask: 'added' };
    const inputs = inputsOf(one);
    using model = await graphOf(one).compile(engine());
    expectClose((await model.run(inputs)).y, attend(one, inputs));
  });
});

onEngines(testEngines.slice(0, 1), (engine) => {
  it('fuses long sequences even where plans serve ranges of sizes', async () => {
    const long: Case = { sizes: [1, 1, 1100, 1200, 4, 4], mask: 'causal' };
    const inputs = inputsOf(long);
    using model = await graphOf(long).compile(engine(), { varyingSizes: true });
    expectClose((await model.run(inputs)).y, attend(long, inputs));
    expect(await familiesOf(model, inputs)).not.toContain('reduce');
  });
});

const roomyInterpreter = {
  name: 'interpreter with the local memory of a CPU',
  open: () => openInterpreterEngine({ localMemoryBytes: 2 ** 23 }),
};

onEngines([roomyInterpreter, ...testEngines.slice(0, 1)], (engine) => {
  it('takes blocks of many queries through one plan, with any rest', async () => {
    const cases = [288, 261].map((rows): Case => ({ sizes: [1, 2, rows, rows - 240, 4, 3], mask: 'added' }));
    using model = await graphOf(cases[0]).compile(engine(), { varyingSizes: true });
    for (const one of cases) {
      const inputs = inputsOf(one);
      expectClose((await model.run(inputs)).y, attend(one, inputs));
      expect(await familiesOf(model, inputs)).not.toContain('reduce');
    }
  });
});

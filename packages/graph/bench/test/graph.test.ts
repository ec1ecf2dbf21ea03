// The graph driver: every op against its reference, attention in linear memory, and the options that edit a file.

import type { Engine } from '@tsdnn/core';
import { type LogicalGraph, logicalOpKinds, readGraphJson, writeGraphJson } from '@tsdnn/graph';
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { interpreterEngines, testEngines } from '../../../../tools/test/engines.js';
import { checkGraph, GraphWorkload, isGraphCase, parseAllCases, runBench } from '../src/index.js';
import { attention, OP_CASES } from './graph-cases.js';

/** Where a kernel takes long to compile, every so many cases. TSDNN_TEST_ALL_OPS=1 takes them all. */
const SLOW_STRIDE = process.env.TSDNN_TEST_ALL_OPS ? 1 : 12;

const FILE = '--case=graph/attention.json';

async function check(engine, graph: LogicalGraph, spoil = (_: GraphWorkload) => {}) {
  using workload = new GraphWorkload(engine, graph, true);
  for (const partition of graph.partitions()) workload.allocate(await workload.add(partition));
  spoil(workload);
  return await checkGraph(engine, graph, workload);
}

const SPELLINGS = [
  { dtype: 'bf16', stats: true },
  {},
  { dropout: true },
  { dtype: 'f16', compressed: true },
  { quantized: true },
];

/** With fewer, a mask and dropout do not fit one kernel. */
const BUFFERS_FOR_DROPOUT = 16;

async function checkAttention(engine: Engine, spelling) {
  expect(await check(engine, attention(spelling))).toMatchObject({ errors: 0, faults: [] });
  if (spelling.dropout && engine.capabilities.maxKernelBuffers < BUFFERS_FOR_DROPOUT) return;
  const tokens = 2048;
  const [partition, ...others] = attention({ ...spelling, tokens }).partitions();
  using compiled = await partition.compile(engine);
  expect(others).toEqual([]);
  expect(compiled.scratchBytes).toBeLessThan(tokens ** 2);
}

function built(...args: string[]) {
  return [...parseAllCases(['--graph', ...args, FILE])].filter(isGraphCase)[0].problem.build();
}

test('there is a case for each of the 88 ops that computes', () => {
  const kinds = new Set(['End', 'Wildcard', ...OP_CASES.map(([, graph]) => graph.ops[0].kind)]);
  expect([...kinds].sort()).toEqual(logicalOpKinds);
  expect(kinds.size).toBe(88);
});

test('each case comes back from its JSON', () => {
  for (const [, graph] of OP_CASES) expect(readGraphJson(writeGraphJson(graph)).ops).toEqual(graph.ops);
});

describe.each(testEngines)('$name', ({ name, open }) => {
  const isQuick = name.startsWith('cpu') || name === 'wasm' || SLOW_STRIDE === 1;
  let engine: Engine;
  beforeAll(async () => {
    engine = await open();
  });
  afterAll(() => engine.dispose());

  test.each(OP_CASES.filter((_, at) => isQuick || (at + name.length) % SLOW_STRIDE === 0))('%s', async (_, graph) => {
    expect(await check(engine, graph)).toMatchObject({ errors: 0, faults: [] });
  });

  test.each(isQuick ? SPELLINGS : SPELLINGS.slice(0, 1))(
    'attention %j is right, in linear memory',
    async (spelling) => {
      await checkAttention(engine, spelling);
    },
    60_000,
  );
});

test.each([{ stats: true, dropout: true }, { quantized: true }])(
  'attention %j has no races on a GPU',
  async (spelling) => {
    await using engine = await interpreterEngines[2].open();
    await checkAttention(engine, { ...spelling, tokens: 18 });
  },
  60_000,
);

test.each([
  { dtype: 'bf16', stats: true, dropout: true },
  { dtype: 'f16', stats: true },
])('attention %j is right on matrix units', async (spelling) => {
  await using engine = await openInterpreterEngine({ schedule: 'work-group', matrixUnits: 'warp' });
  const graph = attention({ ...spelling, tokens: 18 });
  expect(await check(engine, graph)).toMatchObject({ errors: 0, faults: [] });
  using compiled = await graph.partitions()[0].compile(engine);
  expect(compiled.kernels.map(({ name }) => name).join()).toContain('attention_warps');
});

describe.each(testEngines.slice(0, 1))('the driver on $name', ({ open }) => {
  async function bench(...args: string[]) {
    const lines: string[] = [];
    const status = await runBench(args, { openEngine: open, write: (line) => lines.push(line) });
    return { status, text: lines.join('\n') };
  }

  test('passes its batch', { timeout: 60_000 }, async () => {
    expect(await bench('--batch=test_graph')).toMatchObject({
      status: 0,
      text: expect.not.stringContaining('SKIPPED'),
    });
  });

  test('notices a fused result that is not that of the ops', async () => {
    await using engine = await open();
    const graph = built('--shrink=4000');
    const verdict = await check(engine, graph, ({ tensors }) => {
      engine.stream.write(tensors[2], Float32Array.of(9));
    });
    expect(verdict.faults[0]).toMatch(/FUSED TENSOR/);
  });

  test('times a graph', async () => {
    const { text } = await bench(
      '--mode=P',
      '--fix-times-per-prb=1',
      '--max-ms-per-prb=10',
      '--perf-template=%name%:%ops%',
      '--graph',
      '--in-shapes=0:1x1x4x8+1:1x1x6x8+2:1x1x6x2',
      FILE,
    );
    expect(text).toContain(`attention:${2 * 4 * 6 * (8 + 2)}`);
  });

  test.each([
    [['--in-shapes=99:2x3', FILE], 1, 'the graph has no tensor 99'],
    [['--in-shapes=0:2x3', FILE], 1, 'MatMul #0: shapes: cannot multiply'],
    [['--op-attrs=0:colour:red', FILE], 1, 'MatMul has no attribute "colour"'],
    [['--in-shapes=7', FILE], 2, 'expected ID:VALUE'],
    [['--case=test_graph'], 2, 'not valid JSON'],
    [['--case=nothing.json'], 2, 'graph file: not found'],
  ])('refuses %j', async (args, status, message) => {
    expect(await bench('--graph', ...args)).toEqual({ status, text: expect.stringContaining(message) });
  });
});

test('the options edit the graph', () => {
  const tensors = (...args) => built(...args).inferShapes();
  expect(tensors('--mb=3').get(2)?.shape).toEqual([3, 8, 512, 64]);
  expect(tensors('--in-shapes=1:*acbd').get(1)?.strides).toEqual([512 * 512, 64, 512, 1]);
  expect(tensors('--dt=bf16').get(0)?.dtype).toBe('bf16');
  expect([0, 1].map((id) => tensors('--dt=1:f16').get(id)?.dtype)).toEqual(['f32', 'f16']);
  expect(tensors('--tensor-property=1:constant').get(1)?.property).toBe('constant');
  expect(built('--op-kind=1:Divide').ops[1].kind).toBe('Divide');
  expect(built('--op-kind=1:undef').ops).toHaveLength(built().ops.length - 1);
  expect(built('--op-attrs=6:mode:none*axis:2').ops[6].attributes).toEqual({ mode: 'none', axis: 2 });
  const sizes = Array.from(tensors('--shrink=5000').values(), ({ shape = [] }) => shape.reduce((a, b) => a * b, 1));
  expect(Math.max(...sizes)).toBeLessThanOrEqual(5000);
});

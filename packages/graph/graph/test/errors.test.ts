// Bad graphs and bad inputs get typed errors that name the cause. Odd ones that are valid get none.
import { Memory, TsdnnError } from '@tsdnn/core';
import { expect, it } from 'vitest';
import { Graph, type Value } from '../src/index.js';
import { gpuInterpreter, graphOf, integers, random, useEngine, vectorInterpreter } from './support.js';

const [engine, otherEngine] = [gpuInterpreter, vectorInterpreter].map(useEngine);

async function failureOf(attempt: () => unknown): Promise<string> {
  const error = await (async () => attempt())().then(
    () => undefined,
    (reason) => reason,
  );
  expect(error).toBeInstanceOf(TsdnnError);
  return `${error.code} ${error.message}`;
}

it.each<[string, (graph: Graph, x: Value) => Value]>([
  ['invalid-argument kind: expected one of', (graph, x) => graph.op('toString' as 'relu', [x])],
  ['softmax #0: has no option "axes"', (graph, x) => graph.op('softmax', [x], { axes: 1 } as object)],
  ['concat #0: axis: expected an integer', (graph, x) => graph.op('concat', [x])],
  ['add #0: operands: expected an array of length 2', (graph, x) => graph.op('add', [x])],
  ['add #0: b: expected a value of this graph', (graph, x) => graph.op('add', [x, new Graph().input('x', [1])])],
  [
    'add #0: b: expected f32 like the other operands, got s64',
    (graph, x) => graph.op('add', [x, graph.input('n', [], 's64')]),
  ],
  ['reshape #0: shape: expected numbers that s64 holds, got 1.5', (graph, x) => graph.op('reshape', [x, [1.5]])],
  ['unimplemented input "h": graphs take', (graph) => graph.input('h', [1], 'f64')],
  ['name: expected a string that is not yet taken, got "x"', (graph) => graph.input('x', [1])],
  ['cannot reshape 2x3 to 4x-1', (graph, x) => graph.op('reshape', [x, [4, -1]])],
  ['cannot reshape 2x3 to 0x-1', (graph, x) => graph.op('reshape', [x, [0, -1]])],
  ['cannot multiply 2x3 by 2x3', (graph, x) => graph.op('matmul', [x, x])],
  ['a tensor of rank 2 has no axis 2', (graph, x) => graph.op('softmax', [x], { axis: 2 })],
  [
    'cannot join 2x3 and 3x2 along axis 0',
    (graph, x) => graph.op('concat', [x, graph.op('transpose', [x])], { axis: 0 }),
  ],
  ['expected a step other than 0', (graph, x) => graph.op('slice', [x, [0], [1], [0], [0]])],
  [
    'no window of 4 fits in 1x2x3',
    (graph, x) => graph.op('pooling', [graph.op('unsqueeze', [x, [0]])], { algorithm: 'max', kernel: [4] }),
  ],
  [
    'out-of-memory expand #0: a result of 1099511627776x2x3 is too large',
    (graph, x) => graph.op('expand', [x, [2 ** 40, 1, 1]]),
  ],
])('refuses a graph: %s', async (message, build) => {
  expect(await failureOf(() => graphOf([2, 3], build).compile(engine()))).toContain(message);
});

it('refuses bad inputs by name, and stays usable', async () => {
  const graph = graphOf(['batch', 3], (graph, x) => graph.op('add', [x, graph.input('shift', ['batch', 1])]));
  using executable = await graph.compile(engine());
  using foreign = Memory.create(otherEngine(), { shape: [2, 3] });
  using transposed = Memory.create(engine(), { shape: [2, 3], tag: 'ba' });
  const disposed = Memory.create(engine(), { shape: [2, 3] });
  disposed.dispose();
  const [x, shift] = [random([2, 3]), random([2, 1])];
  const cases: [unknown, string][] = [
    [null, 'inputs: expected an object'],
    [{ x }, 'input "shift": is missing; expected f32 data of shape [batch, 1]'],
    [{ x, shift, z: x }, 'input "z": is unknown; the inputs are "x", "shift"'],
    [{ x: x.data, shift }, 'input "x".shape: expected an array'],
    [
      { x: integers([1, 3], [1, 2, 3]), shift },
      'input "x".data: expected f32 data in a Float32Array, got BigInt64Array',
    ],
    [{ x: random([6]), shift }, 'input "x": expected the shape [batch, 3], got [6]'],
    [{ x: random([2, 4]), shift }, 'input "x": expected the shape [batch, 3], got [2, 4]'],
    [{ x: { ...x, shape: [3, 3] }, shift }, 'input "x".data: expected 9 elements'],
    [
      { x, shift: random([5, 1]) },
      'input "shift": expected the shape [batch, 1], where batch is already 2, got [5, 1]',
    ],
    [{ x: foreign, shift }, 'input "x": expected a resource of this'],
    [{ x: transposed, shift }, 'input "x": expected dense, row-major f32 memory'],
    [{ x: disposed, shift }, 'disposed input "x"'],
  ];
  for (const [inputs, message] of cases)
    expect(await failureOf(() => executable.run(inputs as never))).toContain(message);
  expect(await failureOf(() => executable.run({ x, shift }, { outputs: 'gpu' as never }))).toContain('options.outputs');
  expect((await executable.run({ x, shift })).y.data[4]).toBe(Math.fround(x.data[4] + shift.data[1]));
});

it('explains a conflict deep in the graph with the actual sizes', async () => {
  const graph = graphOf([1, 1, 'width'], (graph, x) => {
    graph.input('unrelated', []);
    const halved = graph.op('pooling', [x], { algorithm: 'max', kernel: [2], strides: [2] });
    return graph.op('add', [graph.op('tile', [halved, [1, 1, 2]]), x], {}, 'skip');
  });
  using executable = await graph.compile(engine());
  const run = (width: number) => executable.run({ x: random([1, 1, width]), unrelated: random([]) });
  expect(await failureOf(() => run(101))).toBe(
    'invalid-argument skip: shapes: cannot broadcast 1x1x100 with 1x1x101; this follows from input "x" of shape 1x1x101',
  );
  expect((await run(100)).y.shape).toEqual([1, 1, 100]);
});

it('treats any string as a name', async () => {
  const graph = new Graph();
  const x = graph.input('__proto__', ['constructor']);
  for (const name of ['__proto__', 'then']) graph.output(name, x);
  using executable = await graph.compile(engine());
  const given = { ...random([3]), dtype: 'f32' as const };
  expect(Object.entries(await executable.run({ ['__proto__']: given }))).toEqual([
    ['__proto__', given],
    ['then', given],
  ]);
  expect(await failureOf(() => executable.run({}))).toContain('input "__proto__": is missing');
});

it('finds the open size of a reshape in an empty batch too', async () => {
  const graph = graphOf([0, 2, 12], (graph, x) => graph.op('reshape', [x, [0, 2, -1, 4]]));
  using executable = await graph.compile(engine());
  expect((await executable.run({ x: random([0, 2, 12]) })).y.shape).toEqual([0, 2, 3, 4]);
});

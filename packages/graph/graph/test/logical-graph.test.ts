// Building and partitioning logical graphs, their JSON, and what is refused.
import { InvalidArgumentError, InvalidModelError } from '@tsdnn/core';
import { createRandom } from '@tsdnn/reference';
import { expect, it } from 'vitest';
import { attributeTypesOf, LogicalGraph, readGraphJson, UNKNOWN, writeGraphJson } from '../src/index.js';

/** Each op is its kind, its inputs' ids and its outputs' ids. */
function graphOf(...ops: [string, number[], number[]][]) {
  const graph = new LogicalGraph();
  const tensors = (ids) => ids.map((id) => ({ id }));
  ops.forEach(
    ([kind, inputs, outputs], id) => void graph.addOp({ id, kind, inputs: tensors(inputs), outputs: tensors(outputs) }),
  );
  return graph;
}

const idsOf = (items) => items.map(({ id }) => id);
const outline = (partitions) =>
  partitions.map(({ ops, inputs, outputs, isSupported }) => [idsOf(ops), idsOf(inputs), idsOf(outputs), isSupported]);

it('leaves an unsupported op to the caller, and does not join the ops around it', () => {
  const graph = graphOf(['Add', [2, 3], [4]], ['Wildcard', [1], [2]], ['ReLU', [0], [1]], ['Exp', [1], [3]]);
  expect(outline(graph.partitions())).toEqual([
    [[2, 3], [0], [1, 3], true],
    [[1], [1], [2], false],
    [[0], [2, 3], [4], true],
  ]);
  expect(graph.partitions('debug').map(({ ops }) => ops.length)).toEqual([1, 1, 1, 1]);
});

it('gives out a tensor that End marks, also through JSON', () => {
  const graph = graphOf(['ReLU', [0], [1]], ['Exp', [1], [2]], ['End', [1], []]);
  expect(outline(graph.partitions())).toEqual([[[0, 1], [0], [1, 2], true]]);
  const file = JSON.parse(writeGraphJson(graph));
  file.graph.pop();
  expect(outline(readGraphJson(JSON.stringify(file)).partitions())).toEqual(outline(graph.partitions()));
});

it('says why a type or a shape from data is left to the caller', () => {
  const graph = new LogicalGraph();
  graph.op('ReLU', [graph.tensor({ dtype: 'f64' })]);
  graph.op('ReduceSum', [graph.tensor(), graph.tensor({ dtype: 's32' })]);
  const reasons = graph.partitions().map(({ whyUnsupported }) => whyUnsupported);
  expect(reasons).toEqual([expect.stringContaining('not f64'), 'ReduceSum #1 takes axes only as an attribute']);
});

it('orders the partitions of random graphs so that each finds its inputs', () => {
  const random = createRandom(6);
  for (let round = 0; round < 50; round++) {
    const ops = Array.from({ length: 30 }, (_, at): [string, number[], number[]] => [
      random() < 0.2 ? 'Wildcard' : 'Add',
      [0, 1].map(() => Math.floor(random() * (at + 3))),
      [at + 3],
    ]);
    const partitions = graphOf(...ops.toReversed()).partitions();
    const ready = new Set([0, 1, 2]);
    for (const { inputs, outputs } of partitions) {
      expect(idsOf(inputs).filter((id) => !ready.has(id))).toEqual([]);
      for (const { id } of outputs) ready.add(id);
    }
    expect(partitions.flatMap((partition) => partition.ops)).toHaveLength(ops.length);
  }
});

it('infers shapes as far as the known ones reach', () => {
  const graph = new LogicalGraph();
  const [product] = graph.op('MatMul', [graph.tensor({ shape: [2, 3] }), graph.tensor({ shape: [3, 5] })]);
  const [sum] = graph.op('Add', [product, graph.tensor({ shape: [UNKNOWN, 5] })]);
  const tensors = graph.inferShapes();
  expect([product, sum].map(({ id }) => tensors.get(id)?.shape)).toEqual([[2, 5], undefined]);
});

it.each([
  [{}, [[3, 2], [3], [3]]],
  [{ keep_stats: false }, [[3, 2]]],
])('gives a LayerNorm with %j the outputs that it needs', (attributes, shapes) => {
  const graph = new LogicalGraph();
  const outputs = graph.op('LayerNorm', [graph.tensor({ shape: [3, 2] })], { use_affine: false, ...attributes });
  expect(outputs.map(({ id }) => graph.inferShapes().get(id)?.shape)).toEqual(shapes);
});

it('refuses a kind or a graph that is none', () => {
  expect(() => attributeTypesOf('Gemm')).toThrow(InvalidArgumentError);
  expect(() => writeGraphJson({})).toThrow('graph: expected a LogicalGraph, got Object');
});

const RELU = { id: 1, kind: 'ReLU', name: 'act', inputs: [{ id: 1 }], outputs: [{ id: 2 }] };

it.each([
  [{ id: 0 }, 'ReLU #0 "act": its id is already that of Exp #0'],
  [{ kind: 'Relu' }, 'op #1: kind: expected the spelling ReLU, got "Relu"'],
  [{ kind: 'Gemm' }, 'op #1: kind: expected one of oneDNN\'s op kinds, got "Gemm"'],
  [{ outputs: [{ id: 1 }] }, 'ReLU #1 "act": tensor 1 is already an output of Exp #0'],
  [{ inputs: [{ id: 1, shape: [3, 3] }] }, 'tensor 1 is described as [2, ?], but here it is [3, 3]'],
  [{ inputs: [{ id: 1, dtype: 'f16' }] }, 'tensor 1 is described as f32, but here it is f16'],
  [{ inputs: [] }, 'ReLU #1 "act": inputs: expected an array of length 1'],
  [{ inputs: [{ id: 1, shape: [2, 3], strides: [1] }] }, 'inputs[0].strides: expected an array of length 2'],
  [{ attributes: { alpha: 1 } }, 'ReLU #1 "act": attributes: has no option "alpha"; expected none'],
  [{ kind: 'Elu' }, 'Elu #1 "act": alpha: expected a number, got undefined'],
])('refuses an op with %j, and stays as it was', (change, message) => {
  const graph = new LogicalGraph();
  graph.addOp({ id: 0, kind: 'Exp', inputs: [{ id: 0 }], outputs: [{ id: 1, shape: [2, UNKNOWN] }] });
  expect(() => graph.addOp({ ...RELU, ...change })).toThrow(message);
  expect(graph.addOp(RELU).id).toBe(1);
});

it('names the ops of a cycle', () => {
  const graph = graphOf(['Add', [0, 3], [1]], ['ReLU', [1], [2]], ['Exp', [2], [3]]);
  expect(() => graph.partitions()).toThrow(InvalidArgumentError);
  expect(() => graph.partitions()).toThrow('Add #0: reads its own result, through the cycle ReLU #1 → Exp #2 → Add #0');
  expect(() => graphOf(['ReLU', [0], [0]]).partitions()).toThrow('reads its own result');
});

it('writes unknown sizes and infinities so that they come back', () => {
  const graph = new LogicalGraph({ fpmath: 'bf16' });
  graph.op('Clamp', [graph.tensor({ shape: [UNKNOWN, 4] })], { min: 0, max: Infinity });
  graph.op('Exp', [graph.tensor({ shape: [UNKNOWN] })], {}, [{ layout: 'any' }]);
  const text = writeGraphJson(graph);
  expect(text).toContain('-9223372036854775808');
  const saved = new TextEncoder().encode(`\ufeff${text.replaceAll('\n', '\r\n')}`);
  expect([readGraphJson(saved).ops, readGraphJson(saved).fpmath]).toEqual([graph.ops, 'bf16']);
});

const fileWith = (op) => JSON.stringify({ graph: [{ ...RELU, ...op }] });

it('takes the old name of BiasAddBackward', () => {
  expect(readGraphJson(fileWith({ kind: 'BiasAddBackprop' })).ops[0].kind).toBe('BiasAddBackward');
});

it.each([
  ['{"graph": [', 'not valid JSON'],
  ['[]', 'graph: expected an array'],
  ['{\0"\0', 'UTF-16'],
  ['{"graph": [7]}', 'graph[0]: expected an object, got 7'],
  [fileWith({ attrs: { beta: { type: 'f32', value: 1 } } }), 'ReLU #1 "act": attributes: has no option "beta"'],
  [fileWith({ inputs: [{ id: 1, dtype: 'float' }] }), 'ReLU #1 "act": inputs[0].dtype: expected one of'],
  [fileWith({ inputs: [{ id: 2 }] }), 'reads its own result'],
])('refuses the file %j', (text, message) => {
  expect(() => readGraphJson(text)).toThrow(InvalidModelError);
  expect(() => readGraphJson(text)).toThrow(message);
});

// Compiling and executing partitions: layouts, views, memory in place, constants, scratch memory and events.
import { Memory } from '@tsdnn/core';
import { evaluate, matmul } from '@tsdnn/reference';
import { expect, it } from 'vitest';
import { ConstantCache, LogicalGraph, UNKNOWN } from '../src/index.js';
import { expectClose, onEngines, random, testEngines } from './support.js';

function partitionOf(build: (graph: LogicalGraph) => unknown) {
  const graph = new LogicalGraph();
  build(graph);
  return graph.partitions()[0];
}

/** Tensor 2 is tensor 0 times the constant 1, and tensor 3 is that times the constant again. */
const LAYERS = partitionOf((graph) => {
  const [x, weights] = [
    graph.tensor({ shape: [UNKNOWN, 24] }),
    graph.tensor({ shape: [24, 24], property: 'constant' }),
  ];
  graph.op('MatMul', [...graph.op('MatMul', [x, weights]), weights]);
});

const transposing = (output) =>
  partitionOf((graph) => graph.op('StaticTranspose', [graph.tensor({ shape: [2, 3] })], { order: [1, 0] }, [output]));

function gate() {
  let [open, fail] = [() => {}, (_: Error) => {}];
  const promise = new Promise<void>((resolve, reject) => ([open, fail] = [resolve, reject]));
  return { promise, open, fail };
}

onEngines(testEngines, (engine) => {
  const memoryOf = (compiled, id, values?) =>
    Memory.create(engine(), compiled.descriptorOf(id), values && Float32Array.from(values));
  const contents = async (memory) => Array.from(await memory.read());

  async function runLayers(compiled, weights: Memory, options?) {
    const src = random(compiled.inputs[0].shape);
    using x = memoryOf(compiled, 0, src.data);
    using y = memoryOf(compiled, 3);
    await compiled.execute({ 0: x, 1: weights, 3: y }, options);
    const matrix = { shape: [24, 24], data: await weights.read() };
    const expected = evaluate(matmul({ src: evaluate(matmul({ src, weights: matrix })), weights: matrix }));
    expectClose({ shape: y.descriptor.shape, data: await y.read() }, expected);
  }
  const compileLayers = (rows, options?) =>
    LAYERS.compile(engine(), { tensors: [{ id: 0, shape: [rows, 24] }], ...options });
  const newWeights = () => Memory.create(engine(), { shape: [24, 24] }, random([24, 24]).data);

  it('keeps strides that were given before the sizes', async () => {
    const partition = partitionOf((graph) =>
      graph.op('ReLU', [graph.tensor({ shape: [UNKNOWN, 2], strides: [4, 1] })], {}, [{ strides: [1, 2] }]),
    );
    using compiled = await partition.compile(engine(), { tensors: [{ id: 0, shape: [2, 2], layout: 'strided' }] });
    using x = memoryOf(compiled, 0, [1, 2, NaN, NaN, 3, 4]);
    using y = memoryOf(compiled, 1);
    await compiled.execute({ 0: x, 1: y });
    expect(await contents(y)).toEqual([1, 3, 2, 4]);
  });

  it('packs a constant once for all shapes, in a bounded cache', async () => {
    const cache = ConstantCache.of(engine());
    using few = await compileLayers(3);
    using many = await compileLayers(9);
    using first = newWeights();
    using second = newWeights();
    expect(many.outputs).toMatchObject([{ id: 3, shape: [9, 24], strides: [24, 1] }]);
    await runLayers(few, first);
    const one = cache.byteLength;
    await runLayers(many, first);
    expect([one > 0, cache.byteLength]).toEqual([true, one]);
    for (const capacity of [one, 0, 4 * one]) {
      cache.capacity = capacity;
      for (const weights of [first, second, first]) await runLayers(few, weights);
      expect(cache.byteLength).toBe(Math.min(capacity, 2 * one));
    }
  });

  it('packs again after a run whose dependency failed', async () => {
    using compiled = await compileLayers(3);
    using weights = newWeights();
    const waitFor = [Promise.reject(new Error('no data'))];
    await expect(runLayers(compiled, weights, { waitFor })).rejects.toThrow('no data');
    await runLayers(compiled, weights);
  });

  it("takes scratch memory from the caller's allocator, or from a scratchpad", async () => {
    const held = new Set();
    let calls = 0;
    const allocator = {
      allocate(byteLength) {
        const storage = engine().allocate(byteLength);
        calls++;
        held.add(storage);
        return storage;
      },
      free: (storage) => held.delete(storage) && storage.dispose(),
    };
    using compiled = await compileLayers(3, { allocator });
    using weights = newWeights();
    await runLayers(compiled, weights);
    expect([calls, held.size]).toEqual([1, 0]);
    using scratchpad = engine().allocate(compiled.scratchpadBytes);
    await runLayers(compiled, weights, { scratchpad });
    expect(calls).toBe(engine().capabilities.separateBuffers ? 2 : 1);
  });

  it('does nothing for a view of the same bytes, but after all its dependencies', async () => {
    using compiled = await transposing({ layout: 'any' }).compile(engine());
    expect([compiled.outputs[0].strides, compiled.inPlacePorts]).toEqual([[1, 3], [{ input: 0, output: 1 }]]);
    using src = memoryOf(compiled, 0, [1, 2, 3, 4, 5, 6]);
    using dst = src.view(compiled.descriptorOf(1));
    const timings = await engine().stream.profile(() => compiled.execute({ 0: src, 1: dst }));
    expect(timings.flatMap(({ launches }) => launches)).toEqual([]);
    const [first, second] = [gate(), gate()];
    const event = compiled.execute({ 0: src, 1: dst }, { waitFor: [first.promise, second.promise] });
    first.open();
    await new Promise((resolve) => setTimeout(resolve));
    expect(event.ended).toBe(false);
    second.fail(new Error('no data'));
    await expect(Promise.resolve(event)).rejects.toThrow('no data');
    expect(await contents(dst)).toEqual([1, 2, 3, 4, 5, 6]);
  });

  it.each([
    ['any', [1, 2, 3, 4, 5, 6]],
    ['undef', [1, 4, 2, 5, 3, 6]],
  ])('copies a view into other bytes with the layout %s, after its dependencies', async (layout, expected) => {
    using compiled = await transposing({ layout }).compile(engine());
    using src = memoryOf(compiled, 0);
    using dst = memoryOf(compiled, 1);
    using stream = engine().createStream();
    const { promise, open } = gate();
    const written = src.write(Float32Array.of(1, 2, 3, 4, 5, 6), { stream, waitFor: [promise] });
    const event = compiled.execute({ 0: src, 1: dst }, { waitFor: [written] });
    open();
    await event;
    expect(await contents(dst)).toEqual(expected);
  });

  it('is right where an output lies over an input, in a port or not', async () => {
    using transposed = await transposing({}).compile(engine());
    using src = memoryOf(transposed, 0, [1, 2, 3, 4, 5, 6]);
    using dst = src.view(transposed.descriptorOf(1));
    await transposed.execute({ 0: src, 1: dst });
    expect([transposed.inPlacePorts, await contents(dst)]).toEqual([[], [1, 4, 2, 5, 3, 6]]);

    using scaled = await partitionOf((graph) =>
      graph.op('Multiply', [graph.tensor({ shape: [2, 3] }), graph.tensor({ property: 'host_scalar' })]),
    ).compile(engine());
    expect(scaled.inPlacePorts).toEqual(engine().capabilities.separateBuffers ? [] : [{ input: 0, output: 2 }]);
    await scaled.execute({ 0: src, 1: -2, 2: src });
    expect(await contents(src)).toEqual([-2, -8, -4, -10, -6, -12]);
    expect(() => scaled.execute({ 0: src, 1: '2', 2: src })).toThrow('tensor 1: expected a number that f32 holds');
    expect(() => scaled.execute({ 0: src, 1: 2 })).toThrow('tensor 2: expected a Memory of f32 2x3 ab, got undefined');
    expect(() => scaled.execute({ 0: dst, 1: 2, 2: src })).toThrow(
      'tensor 0: expected memory of f32 2x3 ab, got f32 3x2',
    );
  });
});

onEngines(testEngines.slice(0, 1), (engine) => {
  it('refuses shapes that are missing or do not fit', async () => {
    const compile = (...tensors) => LAYERS.compile(engine(), { tensors });
    await expect(compile()).rejects.toThrow(
      'tensor 0: expected the whole shape of an input in options.tensors, got [?, 24]',
    );
    await expect(compile({ id: 0, shape: [2, 5] })).rejects.toThrow('tensor 0 is described as [?, 24]');
    await expect(compile({ id: 2 })).rejects.toThrow('the partition has no input or output 2');
    const input = { id: 0, shape: [2, 24] };
    await expect(compile(input, { id: 3, shape: [3, 24] })).rejects.toThrow(
      'MatMul #1: tensor 3 is described as [3, 24]',
    );
    await expect(compile(input, { id: 3, shape: [2, 24], strides: [0, 1] })).rejects.toThrow(
      'keep the elements of an output apart',
    );
  });

  it.each([
    ['Interpolate', [[0, 8]], [0, 2, 4, 6, 8]],
    [
      'InterpolateBackward',
      [
        [0, 0],
        [4, 4, 0, 0, 8],
      ],
      [7, 9],
    ],
  ])('%s aligns corners', async (kind, inputs, expected) => {
    const attributes = { mode: 'linear', sizes: [5], coordinate_transformation_mode: 'align_corners' };
    using compiled = await partitionOf((graph) =>
      graph.op(
        kind,
        inputs.map(({ length }) => graph.tensor({ shape: [1, length, 1] })),
        attributes,
      ),
    ).compile(engine());
    const memories = [...inputs, expected.map(() => NaN)].map((values, id) =>
      Memory.create(engine(), compiled.descriptorOf(id), Float32Array.from(values)),
    );
    await compiled.execute(memories);
    expect(Array.from(await memories[inputs.length].read())).toEqual(expected);
  });

  it('runs 10,000 ops that came in reverse order', { timeout: 60_000 }, async () => {
    const [graph, count] = [new LogicalGraph(), 10_000];
    const tensor = (id) => ({ id, shape: [4] });
    for (let id = count; id > 0; id--)
      graph.addOp({ id, kind: 'Add', inputs: [id - 1, 0].map(tensor), outputs: [tensor(id)] });
    using compiled = await graph.partitions()[0].compile(engine());
    using x = Memory.create(engine(), { shape: [4] }, Float32Array.of(1, 2, 3, -4));
    using y = Memory.create(engine(), { shape: [4] });
    await compiled.execute({ 0: x, [count]: y });
    expect(Array.from(await y.read())).toEqual([1, 2, 3, -4].map((value) => value * (count + 1)));
  });
});

// Plans for changing shapes, the constants that they share, and runs that overlap.
import { type Engine, Memory, type MemoryStorage } from '@tsdnn/core';
import { KernelCache } from '@tsdnn/kernel';
import { binary, evaluate, matmul, softmax, type Tensor } from '@tsdnn/reference';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { Graph, type Value } from '../src/index.js';
import { MAX_PLANS } from '../src/run/plan-cache.js';
import {
  expectClose,
  gpuInterpreter,
  graphOf,
  integers,
  onEngines,
  random,
  testEngines,
  transposed,
  useEngine,
  vectorInterpreter,
} from './support.js';

const POSITIONS = random([300, 8]);
const PROJECTION = random([8, 8]);

/** A small attention layer over `length` tokens, with a table of positions that is cut to fit. */
function layer(): Graph {
  return graphOf(['length', 8], (graph, x) => {
    const length = graph.op('shape', [x], { end: 1 });
    const placed = graph.op('add', [x, graph.op('slice', [graph.constant(POSITIONS), [0], length])]);
    const scores = graph.op('matmul', [placed, graph.op('transpose', [x])]);
    const mixed = graph.op('matmul', [graph.op('softmax', [scores]), x]);
    return graph.op('matmul', [mixed, graph.constant(PROJECTION)]);
  });
}

function expectedOfLayer(x: Tensor<Float32Array>): Tensor {
  const src1 = { shape: x.shape, data: POSITIONS.data.subarray(0, x.data.length) };
  const scores = evaluate(
    matmul({ src: evaluate(binary({ algorithm: 'add', src0: x, src1 })), weights: transposed(x) }),
  );
  const mixed = evaluate(matmul({ src: evaluate(softmax({ src: scores, axis: 1 })), weights: x }));
  return evaluate(matmul({ src: mixed, weights: PROJECTION }));
}

/** Multiplies by as many rows of `weights` as `x` has columns. */
function slicedProduct(weights: Tensor<Float32Array>): Graph {
  return graphOf(['rows', 'depth'], (graph, x) =>
    graph.op('matmul', [x, graph.op('slice', [graph.constant(weights), [0], graph.op('shape', [x], { start: 1 })])]),
  );
}

function watchAllocations(engine: Engine): () => MemoryStorage[] {
  const allocate = vi.spyOn(engine, 'allocate');
  return () => allocate.mock.results.map(({ value }) => value).filter((storage) => !storage.disposed);
}

afterEach(() => vi.restoreAllMocks());

onEngines([...testEngines, gpuInterpreter], (engine) => {
  it('serves several lengths, and with one plan where compiling is slow', async () => {
    using executable = await layer().compile(engine());
    await executable.run({ x: random([17, 8]) });
    const { compilations } = KernelCache.of(engine()).statistics;
    const record = vi.spyOn(engine(), 'record');
    for (const length of [17, 24, 31]) {
      const x = random([length, 8]);
      expectClose((await executable.run({ x })).y, expectedOfLayer(x));
    }
    const { slowCompilation } = engine().capabilities;
    expect(record).toHaveBeenCalledTimes(slowCompilation ? 0 : 2);
    expect(KernelCache.of(engine()).statistics.compilations === compilations).toBe(slowCompilation);
  });

  it.each(['host', 'device'] as const)('lets a timer end a loop of short runs, with outputs: %s', async (outputs) => {
    const graph = graphOf(['length'], (own, x) => own.op('relu', [x]));
    using executable = await graph.compile(engine(), { varyingSizes: true });
    const inputs = { x: random([3]) };
    await executable.run(inputs);
    const signal = AbortSignal.timeout(1);
    for (let runs = 0; runs < 100_000 && !signal.aborted; runs++) {
      const { y } = await executable.run(inputs, { outputs });
      if ('dispose' in y) y.dispose();
    }
    expect(signal.aborted).toBe(true);
  });

  it('gives overlapping runs their own inputs and outputs, first runs too', async () => {
    using executable = await layer().compile(engine());
    for (const lengths of [
      [9, 9, 20, 9],
      [20, 9, 9, 20],
    ]) {
      const inputs = lengths.map((length) => random([length, 8]));
      const expected = inputs.map(expectedOfLayer);
      const runs = inputs.map((x) => executable.run({ x }));
      for (const { data } of inputs) data.fill(Number.NaN);
      for (const [at, { y }] of (await Promise.all(runs)).entries()) expectClose(y, expected[at]);
    }
  });

  it('finishes the runs that are under way when it is disposed, and then holds nothing', async () => {
    const alive = watchAllocations(engine());
    const executable = await layer().compile(engine());
    const inputs = [random([9, 8]), random([10, 8])];
    await executable.run({ x: inputs[0] });
    const runs = inputs.map((x) => executable.run({ x }));
    executable.dispose();
    for (const [at, { y }] of (await Promise.all(runs)).entries()) expectClose(y, expectedOfLayer(inputs[at]));
    await expect(executable.run({ x: inputs[0] })).rejects.toMatchObject({ code: 'disposed' });
    expect(alive()).toEqual([]);
  });

  it('takes and gives device memory', async () => {
    using executable = await layer().compile(engine());
    const x = random([9, 8]);
    using given = Memory.create(engine(), { shape: x.shape }, x.data);
    using between = (await executable.run({ x: given }, { outputs: 'device' })).y;
    const once = { shape: between.descriptor.shape, data: (await between.read()) as Float32Array };
    expectClose(once, expectedOfLayer(x));
    expectClose((await executable.run({ x: between })).y, expectedOfLayer(once));
  });

  it('names the op of a bad index, and goes on', async () => {
    const graph = new Graph();
    const rows = graph.op('gather', [graph.constant(POSITIONS), graph.input('ids', ['count'], 's64')], {}, 'embedding');
    graph.output('y', graph.op('relu', [rows]));
    using executable = await graph.compile(engine());
    const runs = [300, 299, -301, 2 ** 32].map((id) => executable.run({ ids: integers([2], [0, id]) }));
    const outcomes = (await Promise.allSettled(runs)).map((run) =>
      run.status === 'rejected' ? run.reason.message : 'fine',
    );
    const fault = 'embedding: an index in the data is outside its tensor';
    expect(outcomes).toEqual([fault, 'fine', fault, fault]);
  });

  it('clears the word for bad indices only after a fault, or after another use of its memory', async () => {
    const graph = new Graph();
    graph.output('y', graph.op('gather', [graph.constant(POSITIONS), graph.input('ids', [1], 's64')]));
    using lookup = await graph.compile(engine());
    using other = await graphOf([3], (g, x) => g.op('exp', [g.op('exp', [x])])).compile(engine(), { fuse: false });
    using fill = vi.spyOn(engine().stream, 'fill');
    const fills: number[] = [];
    for (const id of [1, 2, 300, 3, 4, 'other', 5]) {
      fill.mockClear();
      const run = id === 'other' ? other.run({ x: random([3]) }) : lookup.run({ ids: integers([1], [id as number]) });
      await (id === 300 ? expect(run).rejects.toThrow('outside its tensor') : run);
      fills.push(fill.mock.calls.length);
    }
    expect(fills).toEqual([1, 0, 0, 1, 0, 0, 1]);
  });
});

describe('symbolic sizes', () => {
  const engine = useEngine(gpuInterpreter);

  it('narrow until a question is decided, whatever ran before', async () => {
    const build = (graph: Graph, x: Value) => graph.op('softmax', [graph.op('slice', [x, [0], [20]])]);
    const inputs = [9, 19, 20, 21, 200].map((length) => random([length]));
    const results = [];
    for (const order of [inputs, inputs.toReversed()]) {
      using executable = await graphOf(['length'], build).compile(engine());
      for (const x of order) {
        const { y } = await executable.run({ x });
        const data = x.data.slice(0, 20);
        expectClose(y, evaluate(softmax({ src: { shape: [data.length], data }, axis: 0 })));
        results.push(y.data);
      }
    }
    expect(results).toEqual(results.toReversed());
  });

  it('reach kernels as numbers', async () => {
    const build = (graph: Graph, x: Value) => {
      const length = graph.op('squeeze', [graph.op('shape', [x])]);
      const [steps, count] = [graph.op('range', [length, 0, -2]), length].map((value) =>
        graph.op('cast', [value], { dtype: 'f32' }),
      );
      return graph.op('add', [steps, count]);
    };
    using executable = await graphOf(['length'], build).compile(engine());
    expect([...(await executable.run({ x: random([5]) })).y.data]).toEqual([10, 8, 6]);
    expect([...(await executable.run({ x: random([4]) })).y.data]).toEqual([8, 6]);
    expect((await executable.run({ x: random([0]) })).y.shape).toEqual([0]);
  });
});

describe('plain sizes', () => {
  const engine = useEngine(vectorInterpreter);

  it('share one compilation between first runs', async () => {
    using executable = await graphOf(['length'], (graph, x) => graph.op('exp', [x])).compile(engine());
    const record = vi.spyOn(engine(), 'record');
    await Promise.all([1, 2, 3].map(() => executable.run({ x: random([7]) })));
    expect(record).toHaveBeenCalledTimes(1);
  });

  it('keep a bounded number of plans, even with all their runs in flight', async () => {
    using executable = await graphOf(['length'], (graph, x) => graph.op('abs', [x])).compile(engine());
    const record = vi.spyOn(engine(), 'record');
    const inputs = Array.from({ length: MAX_PLANS + 5 }, (_, at) => random([at + 1]));
    const outputs = await Promise.all(inputs.map((x) => executable.run({ x })));
    expect(outputs.map(({ y }) => y.data)).toEqual(inputs.map(({ data }) => data.map(Math.abs)));
    expect(record.mock.results.filter(({ value }) => !value.disposed)).toHaveLength(MAX_PLANS);
  });

  it('pack weights once, and get another form back from the packed one', async () => {
    const weights = random([130, 70]);
    const alive = watchAllocations(engine());
    using executable = await slicedProduct(weights).compile(engine());
    const copies = [];
    for (const [rows, depth] of [
      [2, 130],
      [3, 130],
      [2, 100],
      [2, 50],
    ]) {
      const x = random([rows, depth]);
      const cut = { shape: [depth, 70], data: weights.data.subarray(0, depth * 70) };
      expectClose((await executable.run({ x })).y, evaluate(matmul({ src: x, weights: cut })));
      copies.push(alive().filter(({ byteLength }) => byteLength >= weights.data.byteLength).length);
    }
    expect(copies).toEqual([1, 1, 2, 2]);
  });

  it('share a kernel between layers that differ only in their scalars', async () => {
    const [x, weights] = [random([5, 24]), random([24, 24])];
    const scalars = [0.3, -1.7, 0.9].map((scale, at) => [Math.fround(scale), at + 0.25]);
    const graph = graphOf(x.shape, (graph, input) =>
      scalars.reduce((value, [scale, shift]) => {
        const product = graph.op('matmul', [value, graph.constant(weights)]);
        return graph.op('add', [graph.op('mul', [graph.op('abs', [product]), scale]), shift]);
      }, input),
    );
    const expected = scalars.reduce((src: Tensor, [scale, shift]) => {
      const { shape, data } = evaluate(matmul({ src, weights }));
      return { shape, data: data.map((sum) => Math.abs(sum) * scale + shift) };
    }, x);
    const load = vi.spyOn(engine(), 'load');
    using executable = await graph.compile(engine());
    expectClose((await executable.run({ x })).y, expected);
    expect(load.mock.calls.filter(([{ kernels }]) => kernels[0].name.startsWith('contract'))).toHaveLength(1);
  });

  it('free the forms of weights that no cached plan reads', async () => {
    const weights = random([130, 70]);
    const alive = watchAllocations(engine());
    using executable = await slicedProduct(weights).compile(engine());
    const forms = () => alive().filter(({ byteLength }) => byteLength >= weights.data.byteLength).length;
    const x = random([2, 130]);
    await executable.run({ x });
    for (let depth = 1; depth < MAX_PLANS; depth++) await executable.kernels({ x: random([1, depth]) });
    expect(forms()).toBe(2);
    await executable.kernels({ x: random([1, MAX_PLANS]) });
    expect(forms()).toBe(1);
    expectClose((await executable.run({ x })).y, evaluate(matmul({ src: x, weights })));
  });

  it('follow an input whose elements decide a shape', async () => {
    const graph = graphOf([6], (graph, x) => graph.op('reshape', [x, graph.input('sizes', [2], 's64')]));
    using executable = await graph.compile(engine());
    for (const sizes of [
      [2, 3],
      [3, 2],
    ]) {
      expect((await executable.run({ x: random([6]), sizes: integers([2], sizes) })).y.shape).toEqual(sizes);
    }
  });

  it('compile a chain of 10,000 ops', async () => {
    const step = (graph: Graph, x: Value) =>
      graph.op('reshape', [graph.op('transpose', [graph.op('abs', [graph.op('sub', [1, x])])]), [2, 3]]);
    const graph = graphOf([2, 3], (graph, x) =>
      Array.from({ length: 2500 }).reduce((last: Value) => step(graph, last), x),
    );
    using executable = await graph.compile(engine());
    // Four such transposes, and two such reflections, change nothing.
    const x = { shape: [2, 3], data: Float32Array.of(0, 0.125, 0.25, 0.5, 0.75, 1) };
    expect((await executable.run({ x })).y.data).toEqual(x.data);
  });
});

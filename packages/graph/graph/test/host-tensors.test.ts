// The way of a run's tensors to the device and back.
import { OutOfMemoryError } from '@tsdnn/core';
import { afterEach, expect, it, vi } from 'vitest';
import { Graph } from '../src/index.js';
import { RUNS_BEFORE_SHRINKING } from '../src/run/staging.js';
import { graphOf, onEngines, random, testEngines, vectorInterpreter } from './support.js';

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
});

onEngines(testEngines.slice(0, 1), (engine) => {
  it('gives back the room of one large run after many small ones', async () => {
    using executable = await graphOf(['length'], (graph, x) => graph.op('relu', [x])).compile(engine());
    const [large, small] = [{ x: random([2 ** 19]) }, { x: { shape: [2], data: Float32Array.of(-1, 3) } }];
    await executable.run(small);
    const allocate = vi.spyOn(engine(), 'allocate');
    const liveBytes = () =>
      allocate.mock.results.reduce((sum, { value }) => sum + (value.disposed ? 0 : value.byteLength), 0);
    // The first run of a shape keeps its inputs apart.
    for (let run = 0; run < 2; run++) await executable.run(large);
    for (let run = 1; run < RUNS_BEFORE_SHRINKING; run++) await executable.run(small);
    expect(liveBytes()).toBe(2 * large.x.data.byteLength);
    expect([...(await executable.run(small)).y.data]).toEqual([0, 3]);
    expect(liveBytes()).toBe(2 * small.x.data.byteLength);
  });

  it('runs no kernel for an output that the host has no room for', async () => {
    using executable = await graphOf([1], (graph, x) => graph.op('expand', [x, [2 ** 28]])).compile(engine());
    const construct = (target, [byteLength]) => {
      if (byteLength >= 2 ** 30) throw new RangeError('Array buffer allocation failed');
      return new target(byteLength);
    };
    vi.stubGlobal('ArrayBuffer', new Proxy(ArrayBuffer, { construct }));
    const runBound = vi.spyOn(engine().stream, 'runBound');
    await expect(executable.run({ x: random([1]) })).rejects.toThrow(OutOfMemoryError);
    expect(runBound).not.toHaveBeenCalled();
  });
});

const codes = Uint16Array.of(0x3e00, 0xc000, 0x3400);
// Node has it from version 24 on.
const { Float16Array } = globalThis as { Float16Array?: Uint16ArrayConstructor };

onEngines([vectorInterpreter], (engine) => {
  it.each([Uint16Array, Float16Array ?? []].flat())(
    'takes constants and inputs of f16 in a $name',
    async (ArrayType) => {
      const tensor = { shape: [2], dtype: 'f16', data: new ArrayType(codes.buffer, 2) } as const;
      const graph = new Graph();
      graph.output('y', graph.op('mul', [graph.input('x', [2], 'f16'), graph.constant(tensor)]));
      using executable = await graph.compile(engine());
      expect((await executable.run({ x: tensor })).y.data).toEqual(Uint16Array.of(0x4400, 0x2c00));
    },
  );

  it('reads shared memory, Buffers and views with an offset', async () => {
    const graph = graphOf([2], (graph, x) =>
      graph.op('add', [x, graph.op('cast', [graph.input('bytes', [2], 'u8')], { dtype: 'f32' })]),
    );
    using executable = await graph.compile(engine());
    const data = new Float32Array(new SharedArrayBuffer(16), 4, 2).fill(0.5);
    const { y } = await executable.run({ x: { shape: [2], data }, bytes: { shape: [2], data: Buffer.from([3, 200]) } });
    expect([...y.data]).toEqual([3.5, 200.5]);
  });
});

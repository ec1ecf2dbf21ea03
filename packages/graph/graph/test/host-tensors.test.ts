// The way of a run's tensors to the device and back.
import { OutOfMemoryError } from '@tsdnn/core';
import { afterEach, expect, it, vi } from 'vitest';
import { RUNS_BEFORE_SHRINKING } from '../src/run/staging.js';
import { graphOf, onEngines, random, testEngines } from './support.js';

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

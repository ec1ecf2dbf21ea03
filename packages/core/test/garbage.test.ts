// What keeps garbage collections timely and short.
import { constants, PerformanceObserver } from 'node:perf_hooks';
import { describe, expect, it, vi } from 'vitest';
import { MemoryGauge } from '../src/adapter/garbage.js';
import { EngineMap, requestGarbageCollection } from '../src/index.js';
import { openArrayEngine } from './array-backend.js';

const MEBIBYTE = 2 ** 20;

describe('the gauge', () => {
  /** `changes` are in MiB. Gives the positions of those that ask for a collection. */
  function requestsOf(deviceMebibytes: number, changes: number[], areForgotten = true) {
    const request = vi.fn();
    const gauge = new MemoryGauge(deviceMebibytes * MEBIBYTE, request);
    return [...changes.keys()].filter((at) => {
      request.mockClear();
      if (changes[at] > 0) gauge.add(changes[at] * MEBIBYTE);
      else gauge.remove(-changes[at] * MEBIBYTE, areForgotten);
      return request.mock.calls.length > 0;
    });
  }

  it('asks for a collection whenever storages have piled up, sooner if some were forgotten or the device is small', () => {
    expect(requestsOf(Infinity, [150, 150, -300, 15, 15, 15, -45, 15])).toEqual([1, 5]);
    expect(requestsOf(64, [5, 5, 5, 5])).toEqual([1, 3]);
  });

  it('asks once for a large storage that is disposed again and again, and seldom while a large model loads', () => {
    expect(requestsOf(Infinity, [300, -300, 300, -300, 300], false)).toEqual([0]);
    expect(requestsOf(Infinity, Array(400).fill(10)).length).toBeLessThan(16);
  });
});

it('a request starts a full collection, and leaves no memory behind', async () => {
  const kinds: number[] = [];
  const observer = new PerformanceObserver((list) => kinds.push(...list.getEntries().map(({ detail }) => detail.kind)));
  observer.observe({ entryTypes: ['gc'] });
  requestGarbageCollection();
  await expect.poll(() => kinds, { timeout: 30_000 }).toContain(constants.NODE_PERFORMANCE_GC_MAJOR);
  observer.disconnect();
  await expect.poll(() => process.memoryUsage().arrayBuffers, { timeout: 30_000 }).toBeLessThan(64 * MEBIBYTE);
});

it('an EngineMap has one value for each engine, which no copy of the engine shares', () => {
  const [{ engine }, { engine: other }] = [openArrayEngine(), openArrayEngine()];
  let count = 0;
  const [first, second] = [new EngineMap(() => count++), new EngineMap(() => count++)];
  const engines = [engine, other, Object.freeze({ ...engine }), new Proxy(engine, {}), engine];
  expect(engines.map((one) => first.get(one))).toEqual([0, 1, 2, 3, 0]);
  expect(second.get(engine)).toBe(4);
});

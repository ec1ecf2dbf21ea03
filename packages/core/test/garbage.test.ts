// What keeps garbage collections timely and short.
import { describe, expect, it, vi } from 'vitest';
import { MemoryGauge } from '../src/adapter/garbage.js';
import { EngineMap } from '../src/index.js';
import { openArrayEngine } from './array-backend.js';

const MEBIBYTE = 2 ** 20;

describe('the gauge', () => {
  /** `changes` are in MiB. Gives the positions of those that ask for a collection. */
  function requestsOf(deviceMebibytes: number, changes: number[]) {
    const request = vi.fn();
    const gauge = new MemoryGauge(deviceMebibytes * MEBIBYTE, request);
    return [...changes.keys()].filter((at) => {
      request.mockClear();
      if (changes[at] > 0) gauge.add(changes[at] * MEBIBYTE);
      else gauge.remove(-changes[at] * MEBIBYTE);
      return request.mock.calls.length > 0;
    });
  }

  it('asks for a collection whenever storages have piled up, and sooner on a small device', () => {
    expect(requestsOf(Infinity, [50, 50, 50, 50, 50, 50, -300, 100, 50])).toEqual([2, 5, 8]);
    expect(requestsOf(64, [5, 5, 5, 5])).toEqual([1, 3]);
  });

  it('asks for none while they are disposed', () => {
    expect(requestsOf(Infinity, [100, -100, 100, -100, 100])).toEqual([]);
  });
});

it('an EngineMap has one value for each engine, which no copy of the engine shares', () => {
  const [{ engine }, { engine: other }] = [openArrayEngine(), openArrayEngine()];
  let count = 0;
  const [first, second] = [new EngineMap(() => count++), new EngineMap(() => count++)];
  const engines = [engine, other, Object.freeze({ ...engine }), new Proxy(engine, {}), engine];
  expect(engines.map((one) => first.get(one))).toEqual([0, 1, 2, 3, 0]);
  expect(second.get(engine)).toBe(4);
});

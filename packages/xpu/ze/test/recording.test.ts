// Plans as recorded lists. The test driver reorders what no barrier orders, and ends the process if a list is reset,
// destroyed or executed again in flight, or names memory that has been freed.
import type { Engine, Kernel, MemoryStorage } from '@tsdnn/core';
import { emit, KernelBuilder } from '@tsdnn/kernel';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { openZeEngine } from '../src/index.js';
import { hasDriver } from './drivers.js';

const MULTIPLIER = 1_664_525;

/** What a run of the plan does to one element. Its three launches do not commute. */
function afterRun(value: number, increment: number) {
  return [1, increment, 3].reduce((sum, term) => (Math.imul(sum, MULTIPLIER) + term) | 0, value);
}

describe.runIf(hasDriver)('a plan that runs again and again', () => {
  let engine: Engine;
  let kernel: Kernel;

  beforeAll(async () => {
    engine = await openZeEngine();
    const builder = new KernelBuilder('scramble');
    const data = builder.buffer('s32', 'write');
    const term = builder.convert(builder.scalar(), 's32');
    builder.store(data, 0, builder.add(builder.mul(builder.load(data, 0), MULTIPLIER), term));
    [kernel] = await engine.load(emit(builder.finish(), engine.capabilities));
  });
  afterAll(() => engine[Symbol.asyncDispose]());

  const record = () =>
    engine.record({
      launches: [1, { size: 0 }, 3].map((term) => ({ kernel, buffers: [{ slot: 0 }], scalars: [term], groups: [1] })),
    });
  const allocate = () => engine.allocate(8, { contents: 'zeros' });
  const read = async (storage: MemoryStorage) => [...new Int32Array(await engine.stream.read({ storage }, 8))];

  it('follows its buffers, offsets and sizes, on any stream, in flight or not', async () => {
    const bit = fc.nat(1);
    const run = fc.record({ buffer: bit, element: bit, increment: bit, stream: bit, awaits: fc.boolean() });
    const property = fc.asyncProperty(fc.array(run, { minLength: 40, maxLength: 60 }), async (runs) => {
      using plan = record();
      using other = engine.createStream();
      using first = allocate();
      using second = allocate();
      const expected = [0, 0, 0, 0];
      let last: PromiseLike<void> = engine.stream.finish();
      for (const { buffer, element, increment, stream, awaits } of runs) {
        const buffers = [{ storage: [first, second][buffer], offset: 4 * element }];
        last = [engine.stream, other][stream].run(plan, { buffers, sizes: [increment] }, [last]);
        expected[2 * buffer + element] = afterRun(expected[2 * buffer + element], increment);
        if (awaits) await last;
      }
      await last;
      expect([...(await read(first)), ...(await read(second))]).toEqual(expected);
    });
    await fc.assert(property, { seed: 1, numRuns: 10 });
  });

  it('keeps its place between transfers', async () => {
    using plan = record();
    using storage = allocate();
    for (const value of [5, 6, 7, 8]) {
      engine.stream.write({ storage }, Int32Array.of(value));
      engine.stream.run(plan, { buffers: [{ storage }], sizes: [2] });
      expect(await read(storage)).toEqual([afterRun(value, 2), 0]);
    }
  });

  it('does not mistake a new storage for a freed one at the same address', async () => {
    using plan = record();
    for (let round = 0; round < 4; round++) {
      using storage = allocate();
      for (let run = 0; run < 2; run++) await engine.stream.run(plan, { buffers: [{ storage }], sizes: [2] });
      expect(await read(storage)).toEqual([afterRun(afterRun(0, 2), 2), 0]);
    }
  });

  it('may be disposed in flight', async () => {
    using storage = allocate();
    const plan = record();
    for (let run = 0; run < 2; run++) engine.stream.run(plan, { buffers: [{ storage }], sizes: [2] });
    plan.dispose();
    expect(await read(storage)).toEqual([afterRun(afterRun(0, 2), 2), 0]);
  });
});

// Out-of-order streams, and profiling.
import type { Event } from '@tsdnn/core';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { applySteps } from './kernels.js';
import { createGate, nextTurn, POISON, PROPERTY_SETTINGS, type Subject } from './subject.js';

/** A node of a graph takes the value of an earlier one, and waits for that and some more. */
const graphNode = fc.record({ input: fc.nat(), others: fc.array(fc.nat(), { maxLength: 3 }), isLate: fc.boolean() });

export function describeStreams(subject: Subject): void {
  describe('an out-of-order stream', () => {
    it('keeps to any graph of dependencies', async () => {
      const { rig } = subject;
      using stream = rig.engine.createStream({ order: 'out-of-order' });
      using plan = rig.engine.record({ launches: [rig.step({ slot: 0 }, { slot: 1 }, 1, { size: 0 })] });
      const property = fc.asyncProperty(fc.array(graphNode, { maxLength: 12 }), async (nodes) => {
        const bindings = await Promise.all([0, ...nodes].map(() => rig.poisoned(1)));
        const values = [5];
        const events: Event[] = [stream.write(bindings[0], Int32Array.of(5), [rig.occupy(stream)])];
        for (const { input, others, isLate } of nodes) {
          const at = events.length;
          const waitFor = [...[input, ...others].map((node) => events[node % at]), ...(isLate ? [nextTurn()] : [])];
          events.push(stream.run(plan, { buffers: [bindings[at], bindings[input % at]], sizes: [at] }, waitFor));
          values.push(applySteps(values[input % at], 1, at));
        }
        await stream.finish();
        expect(events.filter((event) => !event.ended)).toEqual([]);
        expect((await Promise.all(bindings.map((binding) => rig.download(binding)))).flat()).toEqual(values);
      });
      await fc.assert(property, { ...PROPERTY_SETTINGS, numRuns: 10 });
    });

    it('lets commands pass one that waits, and fails only its dependents', async () => {
      const { rig } = subject;
      const [binding, gate, error] = [await rig.poisoned(2), createGate(), new Error('the input never came')];
      using stream = rig.engine.createStream({ order: 'out-of-order' });
      const waiting = stream.fill(binding, 0, 4, [gate.promise]);
      const dependent = stream.fill(binding, 0, 4, [waiting]);
      await stream.write({ ...binding, offset: 4 }, Int32Array.of(5));
      expect([stream.order, waiting.ended]).toEqual(['out-of-order', false]);
      gate.fail(error);
      await expect(dependent).rejects.toBe(error);
      expect(await rig.download(binding)).toEqual([POISON, 5]);
    });
  });

  describe.each(['in-order', 'out-of-order'] as const)('profiling an %s stream', (order) => {
    it('times each command and each launch, and changes no result', async () => {
      const { rig } = subject;
      const binding = await rig.poisoned(1);
      using stream = rig.engine.createStream({ order });
      const empty = { kernel: rig.kernels.visit, buffers: [binding], scalars: [1, 1], groups: [0] };
      using plan = rig.engine.record({ launches: [rig.step(binding, binding, 1, 1), empty] });
      const written = stream.write(binding, Int32Array.of(3), [rig.occupy(stream)]);
      let read: Event<ArrayBuffer> | undefined;
      const start = performance.now();
      const timings = await stream.profile(async () => {
        await stream.run(plan, { buffers: [] }, [written]);
        stream.fill(binding, 0, 0);
        read = stream.read(binding, 4);
      });
      const elapsedMicroseconds = 1000 * (performance.now() - start);
      expect([...new Int32Array((await read) as ArrayBuffer)]).toEqual([applySteps(3, 1, 1)]);
      expect(timings.map(({ kind, launches }) => [kind, ...launches.map(({ kernel }) => kernel)])).toEqual([
        ['run', rig.kernels.step.name, rig.kernels.visit.name],
        ['fill'],
        ['read'],
      ]);
      for (const { microseconds } of [...timings, ...timings[0].launches]) {
        expect(microseconds).toBeGreaterThanOrEqual(0);
        expect(microseconds).toBeLessThanOrEqual(elapsedMicroseconds);
      }
      const [busy] = await stream.profile(() => rig.occupy(stream)).then((all) => all.slice(-1));
      expect(busy.microseconds).toBeGreaterThan(0);
      expect(busy.launches).toEqual([{ kernel: rig.kernels.step.name, microseconds: busy.microseconds }]);
    });

    it('rejects with the error of a command, and the stream goes on', async () => {
      const { rig } = subject;
      const [binding, error] = [await rig.poisoned(1), new Error('the input never came')];
      using stream = rig.engine.createStream({ order });
      await expect(stream.profile(() => void stream.fill(binding, 0, 4, [Promise.reject(error)]))).rejects.toBe(error);
      expect(await rig.download(binding, stream)).toEqual([POISON]);
    });
  });
}

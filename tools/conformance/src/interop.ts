// Native handles, with the engine itself in the part of the other code. An engine may lack them, and must then say so.
import { InvalidArgumentError, UnimplementedError } from '@tsdnn/core';
import { describe, expect, it } from 'vitest';
import { applySteps } from './kernels.js';
import { nextTurn, type Rig, type Subject } from './subject.js';

/** Declares a test that an engine also passes by refusing `probe` as unimplemented. */
function itMayLack(
  subject: Subject,
  probe: (rig: Rig) => unknown,
  name: string,
  test: (rig: Rig) => Promise<void>,
): void {
  it(name, async () => {
    try {
      probe(subject.rig);
    } catch (error) {
      return expect(error).toBeInstanceOf(UnimplementedError);
    }
    await test(subject.rig);
  });
}

export function describeInterop(subject: Subject): void {
  describe('where handles are shared', () => {
    const withMemory = itMayLack.bind(null, subject, ({ engine }) => engine.freeRaw(engine.allocateRaw(0)));
    const withQueues = itMayLack.bind(null, subject, ({ engine }) => engine.stream.getHandle());

    withMemory('a borrowed storage is the same memory, which it never frees', async (rig) => {
      const { engine } = rig;
      const { alignment } = engine.capabilities;
      for (const kind of engine.memoryKinds) {
        using owned = engine.allocate(alignment + 8, { kind });
        using part = owned.subStorage(alignment);
        const storage = engine.borrow(part.getHandle(), 8);
        expect([storage.getHandle(), storage.offsetFrom(owned)]).toEqual([part.getHandle(), alignment]);
        expect(() => engine.stream.copy({ storage }, { storage: part }, 8)).toThrow('apart from the source');
        engine.stream.write({ storage }, Int32Array.of(1, 2));
        await engine.stream.parallelFor(rig.kernels.step, [2], [{ storage }, { storage }, 1, 1]);
        storage.dispose();
        expect(await rig.download({ storage: part })).toEqual([applySteps(1, 1, 1), applySteps(2, 1, 1)]);
      }
    });

    withMemory('a new handle is for later commands only, and ends the mappings', async (rig) => {
      const [first, second] = [await rig.upload([1]), await rig.upload([2])];
      const mapping = await first.storage.map({ access: 'read' });
      const earlier = rig.engine.stream.read(first, 4, [nextTurn()]);
      first.storage.setHandle(second.storage.getHandle());
      expect(mapping.buffer.byteLength).toBe(0);
      expect([...new Int32Array(await earlier), ...(await rig.download(first))]).toEqual([1, 2]);
      first.storage.setHandle(first.storage.getHandle());
      second.storage.dispose();
      await rig.poisoned(1);
      expect(await rig.download(first)).toEqual([2]);
    });

    withMemory('raw memory lives while it is borrowed, and is freed once', async (rig) => {
      const { engine } = rig;
      const handle = engine.allocateRaw(8);
      expect(() => engine.borrow(handle, 9)).toThrow('handle: expected room for 9 bytes');
      using storage = engine.borrow(handle, 8);
      engine.stream.write({ storage }, Int32Array.of(1, 2));
      engine.freeRaw(handle);
      await rig.poisoned(2);
      expect(await rig.download({ storage })).toEqual([1, 2]);
      expect(() => engine.freeRaw(handle)).toThrow(InvalidArgumentError);
    });

    withMemory('a handle that is none is refused', async ({ engine }) => {
      const alignment = BigInt(engine.capabilities.alignment);
      for (const handle of [
        { pointer: 0n },
        { pointer: alignment + 4n },
        { pointer: alignment },
        { pointer: 64 },
        {},
      ]) {
        expect(() => engine.borrow(handle as never, 4)).toThrow(InvalidArgumentError);
      }
    });

    withQueues('a wrapped queue is the same queue, which it never frees', async (rig) => {
      const binding = await rig.poisoned(1);
      const wrapper = rig.engine.createStream({ native: rig.engine.stream.getHandle() });
      expect(wrapper.getHandle()).toBe(rig.engine.stream.getHandle());
      rig.occupy();
      rig.engine.stream.write(binding, Int32Array.of(1));
      expect(await rig.download(binding, wrapper)).toEqual([1]);
      wrapper.dispose();
      expect(await rig.download(binding)).toEqual([1]);
    });

    withQueues('an exported event orders the stream that imports it', async (rig) => {
      const binding = await rig.poisoned(1);
      using second = rig.engine.createStream();
      const written = rig.engine.stream.write(binding, Int32Array.of(1), [nextTurn()]);
      rig.occupy();
      rig.engine.stream.parallelFor(rig.kernels.step, [1], [binding, binding, 1, 1]);
      using event = await rig.engine.stream.exportEvent([written]);
      second.importEvent(event.handle);
      expect(await rig.download(binding, second)).toEqual([applySteps(1, 1, 1)]);
    });

    withQueues('an event is not exported after a failure', async ({ engine }) => {
      const error = new Error('the input never came');
      await expect(engine.stream.exportEvent([Promise.reject(error)])).rejects.toBe(error);
    });
  });
}

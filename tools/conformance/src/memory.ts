// Kinds of memory, mappings, sub-storages and clones.
import { DisposedError, type MemoryStorage } from '@tsdnn/core';
import { describe, expect, it } from 'vitest';
import { applySteps } from './kernels.js';
import { createGate, nextTurn, POISON, type Subject, scatteredIntegers } from './subject.js';

const WORD = Int32Array.BYTES_PER_ELEMENT;

export function describeMemory(subject: Subject): void {
  /** Runs `test` on a storage of each kind that holds `values`. */
  async function forEachKind(values: number[], test: (storage: MemoryStorage) => Promise<void>): Promise<void> {
    const { engine } = subject.rig;
    expect(engine.memoryKinds).not.toEqual([]);
    for (const kind of engine.memoryKinds) {
      using storage = engine.allocate(values.length * WORD, { kind, contents: Int32Array.from(values) });
      expect(storage.kind).toBe(kind);
      await test(storage);
    }
  }

  describe('memory of every kind', () => {
    it('serves kernels, and is mapped in its turn', () => {
      const { rig } = subject;
      const values = scatteredIntegers(100);
      return forEachKind(values, async (storage) => {
        using plan = rig.engine.record({ launches: [rig.step({ storage }, { storage }, values.length, 3)] });
        rig.occupy();
        rig.engine.stream.run(plan, { buffers: [] });
        const mapping = await storage.map();
        const mapped = new Int32Array(mapping.buffer);
        expect([...mapped]).toEqual(values.map((value) => applySteps(value, 1, 3)));
        mapped.reverse();
        rig.engine.stream.run(plan, { buffers: [] }, [mapping.unmap()]);
        expect(mapped.length).toBe(0);
        expect(await rig.download({ storage })).toEqual(values.map((value) => applySteps(value, 2, 3)).reverse());
      });
    });

    it('is mapped without a copy if it is host-accessible', () =>
      forEachKind([1, 2], async (storage) => {
        using first = await storage.map({ access: 'read' });
        using second = await storage.map();
        new Int32Array(second.buffer)[1] = 9;
        expect(new Int32Array(first.buffer)[1]).toBe(storage.hostAccessible ? 9 : 2);
      }));

    it('detaches its mappings when it is disposed', () =>
      forEachKind([1, 2], async (storage) => {
        const mapping = await storage.map();
        const late = storage.map();
        storage.dispose();
        expect([mapping.disposed, mapping.buffer.byteLength]).toEqual([true, 0]);
        expect(() => mapping.unmap()).toThrow(DisposedError);
        await expect(late).rejects.toThrow(DisposedError);
      }));

    it('is cloned as it is in its turn, for any stream', () =>
      forEachKind([1, 2], async (storage) => {
        const { rig } = subject;
        using other = rig.engine.createStream();
        rig.engine.stream.write({ storage }, Int32Array.of(3), [nextTurn()]);
        using clone = storage.clone();
        rig.engine.stream.fill({ storage }, 0, storage.byteLength);
        expect(clone.kind).toBe(storage.kind);
        expect(await rig.download({ storage: clone }, other)).toEqual([3, 2]);
      }));

    it('can be empty and still be mapped', () =>
      forEachKind([], async (storage) => {
        await using mapping = await storage.map();
        expect(mapping.buffer.byteLength).toBe(0);
      }));
  });

  describe('memory', () => {
    it('is unmapped with its engine', async () => {
      const { engine } = await subject.open();
      const mappings = await Promise.all(engine.memoryKinds.map((kind) => engine.allocate(64, { kind }).map()));
      await engine[Symbol.asyncDispose]();
      for (const mapping of mappings) expect(mapping.buffer.byteLength).toBe(0);
    });

    it('has its first contents for every stream and plan', async () => {
      const { rig } = subject;
      const [gate, output] = [createGate(), await rig.poisoned(1)];
      using other = rig.engine.createStream();
      rig.engine.stream.fill(output, 0, 0, [gate.promise]);
      using zeros = rig.engine.allocate(WORD, { contents: 'zeros' });
      using kept = rig.engine.allocate(WORD, { contents: Int32Array.of(7) });
      using plan = rig.engine.record({ launches: [rig.step(output, { storage: kept }, 1, 1)] });
      const run = other.run(plan, { buffers: [] });
      const results = Promise.all([rig.download({ storage: zeros }, other), rig.download(output, other)]);
      await nextTurn();
      expect(run.ended).toBe(false);
      gate.open();
      expect(await results).toEqual([[0], [applySteps(7, 1, 1)]]);
    });

    it.each([2, 40_000])('is filled with %i copies of a pattern', async (count) => {
      const { rig } = subject;
      const binding = await rig.poisoned(3 * count + 2);
      using stream = rig.engine.createStream({ order: 'out-of-order' });
      await stream.fill({ ...binding, offset: WORD }, Int32Array.of(1, 2, 3), 3 * count * WORD);
      const expected = (at: number): number => (at === 0 || at > 3 * count ? POISON : 1 + ((at - 1) % 3));
      expect((await rig.download(binding)).findIndex((value, at) => value !== expected(at))).toBe(-1);
    });
  });

  describe('a sub-storage', () => {
    it('is a range of its parent, for transfers, mappings, slots and plans', async () => {
      const { rig } = subject;
      const { alignment } = rig.engine.capabilities;
      const [start, output] = [(2 * alignment) / WORD, await rig.poisoned(1)];
      const values = scatteredIntegers(start + 5);
      const parent = await rig.upload(values);
      using outer = parent.storage.subStorage(alignment);
      using storage = outer.subStorage(alignment, 4 * WORD);
      expect([storage.offsetFrom(parent.storage), storage.offsetFrom(output.storage)]).toEqual([
        2 * alignment,
        undefined,
      ]);
      rig.engine.stream.write({ storage }, Int32Array.of(1));
      const launches = [
        rig.step({ slot: 0, offset: WORD }, { storage }, 1, 1),
        rig.step({ storage, offset: { size: 0 } }, { storage, offset: WORD }, { size: 1 }, 1),
      ];
      using plan = rig.engine.record({ launches });
      rig.engine.stream.run(plan, { buffers: [{ storage }], sizes: [2 * WORD, 1] });
      const mapping = await storage.map();
      new Int32Array(mapping.buffer)[3] = 4;
      mapping.unmap();
      values.splice(start, 4, 1, applySteps(1, 1, 1), applySteps(1, 2, 1), 4);
      expect(await rig.download(parent)).toEqual(values);
    });

    it('keeps the memory of its parent alive', async () => {
      const { rig } = subject;
      const values = scatteredIntegers(1000);
      const parent = await rig.upload(values);
      using storage = parent.storage.subStorage(0, 10 * WORD);
      parent.storage.dispose();
      await Promise.all([1, 2, 3].map(() => rig.poisoned(1000)));
      expect(await rig.download({ storage })).toEqual(values.slice(0, 10));
    });
  });
}

// Storages, and the commands that move bytes.
import { OutOfMemoryError } from '@tsdnn/core';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { PROPERTY_SETTINGS, type Subject, scatteredIntegers } from './subject.js';

const STORAGE_BYTES = 1000;

/** Past the sizes at which adapters change how they allocate and copy. */
const LARGE_BYTES = 9 * 2 ** 20 + 4;

const position = fc.nat(STORAGE_BYTES);
const transfer = fc.record({
  kind: fc.constantFrom('write', 'fill', 'copy', 'read'),
  side: fc.nat(1),
  offset: position,
  sourceOffset: position,
  bytes: fc.uint8Array({ maxLength: STORAGE_BYTES, size: 'max' }),
});

export function describeStorage(subject: Subject): void {
  describe('storage', () => {
    it('states capabilities that generators can rely on', () => {
      const { name, device, capabilities } = subject.rig.engine;
      expect(device.engine.startsWith(`${name}:`)).toBe(true);
      expect(device.id).toMatch(/./);
      expect(subject.other.engine.device.id).toBe(device.id);
      expect(capabilities.alignment).toBeGreaterThanOrEqual(64);
      expect(Math.log2(capabilities.alignment) % 1).toBe(0);
      const { computeUnits, localMemoryBytes, maxAllocationBytes, maxKernelBuffers, maxGroups } = capabilities;
      for (const limit of [computeUnits, localMemoryBytes, maxAllocationBytes, maxKernelBuffers, ...maxGroups]) {
        expect(limit).toBeGreaterThan(0);
      }
    });

    it.each(['idle', 'busy'])('transfers like a byte array, on a stream that is %s', async (state) => {
      const { engine } = subject.rig;
      const property = fc.asyncProperty(fc.array(transfer, { maxLength: 20 }), async (transfers) => {
        const storages = [engine.allocate(STORAGE_BYTES), engine.allocate(STORAGE_BYTES)];
        const models = storages.map(() => new Uint8Array(STORAGE_BYTES).fill(0xa5));
        const reads: [PromiseLike<ArrayBuffer>, Uint8Array][] = [];
        if (state === 'busy') subject.rig.occupy();
        for (const storage of storages) engine.stream.fill({ storage }, 0xa5, STORAGE_BYTES);
        for (const { kind, side, offset, sourceOffset, bytes } of transfers) {
          const length = Math.min(bytes.length, STORAGE_BYTES - Math.max(offset, sourceOffset));
          const binding = { storage: storages[side], offset };
          const model = models[side].subarray(offset, offset + length);
          if (kind === 'read') {
            reads.push([engine.stream.read(binding, length), model.slice()]);
          } else if (kind === 'write') {
            engine.stream.write(binding, bytes.subarray(0, length));
            model.set(bytes.subarray(0, length));
          } else if (kind === 'fill') {
            engine.stream.fill(binding, bytes[0] ?? 0, length);
            model.fill(bytes[0] ?? 0);
          } else {
            engine.stream.copy(binding, { storage: storages[1 - side], offset: sourceOffset }, length);
            model.set(models[1 - side].subarray(sourceOffset, sourceOffset + length));
          }
        }
        for (const [side, storage] of storages.entries()) {
          reads.push([engine.stream.read({ storage }, STORAGE_BYTES), models[side]]);
          storage.dispose();
        }
        for (const [read, expected] of reads) expect(new Uint8Array(await read)).toEqual(expected);
      });
      await fc.assert(property, PROPERTY_SETTINGS);
    });

    it('keeps storages apart as they come and go', async () => {
      const { engine } = subject.rig;
      const sizes = fc.sample(fc.integer({ min: 1, max: 3 * 2 ** 20 }), PROPERTY_SETTINGS);
      const storages = sizes.map((size, index) => {
        using _gap = engine.allocate(sizes[(index + 1) % sizes.length]);
        const storage = engine.allocate(size >> (index % 12));
        engine.stream.fill({ storage }, index, storage.byteLength);
        return storage;
      });
      for (const [index, storage] of storages.entries()) {
        const bytes = new Uint8Array(await engine.stream.read({ storage }, storage.byteLength));
        expect(bytes.findIndex((byte) => byte !== index)).toBe(-1);
        storage.dispose();
      }
    });

    it('moves large ranges', async () => {
      const { engine } = subject.rig;
      const values = Int32Array.from(scatteredIntegers(LARGE_BYTES / 4));
      using first = engine.allocate(LARGE_BYTES);
      using second = engine.allocate(LARGE_BYTES);
      engine.stream.fill({ storage: second }, 0xff, LARGE_BYTES);
      engine.stream.write({ storage: first }, values);
      engine.stream.copy({ storage: second, offset: 4 }, { storage: first }, LARGE_BYTES - 4);
      const found = new Int32Array(await engine.stream.read({ storage: second }, LARGE_BYTES));
      expect(found.length).toBe(values.length);
      expect(found.findIndex((value, index) => value !== (values[index - 1] ?? -1))).toBe(-1);
    });

    it('copies between two ranges of one storage', async () => {
      const { rig } = subject;
      const binding = await rig.upload([1, 2, 3, 4]);
      rig.engine.stream.copy({ ...binding, offset: 8 }, binding, 8);
      expect(await rig.download(binding)).toEqual([1, 2, 1, 2]);
    });

    it('takes any view of any buffer', async () => {
      const { rig } = subject;
      const binding = await rig.poisoned(3);
      const shared = new Int32Array(new SharedArrayBuffer(8)).fill(-7);
      rig.engine.stream.write(binding, shared.subarray(1));
      rig.engine.stream.write({ ...binding, offset: 4 }, new DataView(Int32Array.of(0, 8, 0).buffer, 4, 4));
      rig.engine.stream.write({ ...binding, offset: 8 }, Uint8Array.of(1, 9, 0, 0, 0).subarray(1));
      expect(await rig.download(binding)).toEqual([-7, 8, 9]);
    });

    it('lets the caller change data as soon as write returns', async () => {
      const { rig } = subject;
      const binding = await rig.poisoned(2);
      const data = Int32Array.of(5, 6);
      rig.occupy();
      rig.engine.stream.write(binding, data);
      data.fill(0);
      expect(await rig.download(binding)).toEqual([5, 6]);
    });

    it('has empty storages', async () => {
      const { engine } = subject.rig;
      using storage = engine.allocate(0);
      await engine.stream.write({ storage }, new Uint8Array(0));
      await engine.stream.fill({ storage }, 1, 0);
      await engine.stream.copy({ storage }, { storage }, 0);
      expect((await engine.stream.read({ storage }, 0)).byteLength).toBe(0);
    });

    it('refuses more memory than the device has', () => {
      const { engine } = subject.rig;
      expect(() => engine.allocate(engine.capabilities.maxAllocationBytes + 1)).toThrow(OutOfMemoryError);
    });
  });
}

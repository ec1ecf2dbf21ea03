import { describe, expect, it } from 'vitest';
import { DisposedError, Memory } from '../src/index.js';
import { openArrayEngine } from './array-backend.js';

describe('Memory', () => {
  it('starts with its data, or else with zeros', async () => {
    const { engine } = openArrayEngine();
    const data = Float32Array.of(1.5, -2, Number.NaN);
    expect(await Memory.create(engine, { shape: [3] }, data).read()).toEqual(data);
    expect(await Memory.create(engine, { shape: [3], dtype: 's8', tag: 'A4a' }).read()).toEqual(new Int8Array(4));
  });

  it('writes and reads on the given stream, after the given events', async () => {
    const { engine } = openArrayEngine();
    const memory = Memory.create(engine, { shape: [1], dtype: 's32' });
    const written = memory.write(Int32Array.of(7), { stream: engine.createStream(), waitFor: [Promise.resolve()] });
    const [before, after] = await Promise.all([memory.read(), memory.read({ waitFor: [written] })]);
    expect([before[0], after[0]]).toEqual([0, 7]);
  });

  it('keeps its storage until its last view is disposed', async () => {
    const { engine } = openArrayEngine();
    const memory = Memory.create(engine, { shape: [2, 2], dtype: 'u8' }, Uint8Array.of(1, 2, 3, 4));
    const view = memory.view({ shape: [2], dtype: 'u8' });
    expect(() => memory.view({ shape: [5], dtype: 'u8' })).toThrow('expected at least 5 bytes');
    memory.dispose();
    await expect(memory.read()).rejects.toThrow(DisposedError);
    expect(await view.read()).toEqual(Uint8Array.of(1, 2));
    view.dispose();
    expect(view.storage.disposed).toBe(true);
  });

  it('leaves a borrowed storage to its owner, and takes an adopted one', () => {
    const { engine } = openArrayEngine();
    const storage = engine.allocate(8);
    const borrowed = Memory.borrow(storage, { shape: [2] });
    Memory.borrow(storage, { shape: [1] }).dispose();
    expect(borrowed.disposed).toBe(false);
    Memory.adopt(storage, { shape: [2] }).dispose();
    expect([storage.disposed, borrowed.disposed]).toEqual([true, true]);
  });

  it('refuses bad arguments before it enqueues anything', () => {
    const { backend, engine } = openArrayEngine();
    expect(() => Memory.create({} as never, { shape: [1] })).toThrow('engine: expected an engine');
    expect(() => Memory.create(engine, { shape: [1], tag: 'any' })).toThrow('descriptor: expected a layout');
    expect(() => Memory.create(engine, { shape: [2] }, new Float32Array(3))).toThrow('data: expected 2 elements');
    expect(() => Memory.create(engine, { shape: [2] }, new Int32Array(2))).toThrow('data: expected f32 data');
    expect(() => Memory.borrow(engine.allocate(7), { shape: [2] })).toThrow('storage: expected at least 8 bytes');
    const memory = Memory.borrow(engine.allocate(4), { shape: [1] });
    expect(() => memory.write(Float32Array.of(1), null as never)).toThrow('options: expected an object');
    expect(() => memory.write(Float32Array.of(1), { stream: 3 as never })).toThrow('stream: expected a resource');
    expect(() => memory.view(memory as never)).toThrow('pass its `descriptor`');
    expect(() => memory.view({ shape: [1], tag: 'any', offset: 3 })).toThrow('descriptor.offset: expected none');
    expect(backend.log).toEqual([]);
  });
});

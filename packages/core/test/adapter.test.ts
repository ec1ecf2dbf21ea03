// What createEngine promises a backend. What it promises users is in the conformance suite.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { describe, expect, it } from 'vitest';
import { createEngine, DeviceError, type Engine, OutOfMemoryError } from '../src/index.js';
import { ArrayBackend, openArrayEngine } from './array-backend.js';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

async function loadKernel(engine: Engine) {
  const signature = {
    name: 'kernel',
    buffers: ['read'],
    scalars: 0,
    groupSize: [1, 1, 1],
    localMemoryBytes: 0,
  } as const;
  const [kernel] = await engine.load({ format: 'ir', functions: [null], kernels: [signature] });
  return kernel;
}

async function expectCollected(backend: ArrayBackend, log: string[]) {
  await expect
    .poll(() => {
      collectGarbage();
      return backend.log.toSorted();
    })
    .toEqual(log);
}

describe('commands', () => {
  it('asks for no callback until somebody awaits, and then for one', async () => {
    const { backend, engine } = openArrayEngine();
    backend.isManual = true;
    const binding = { storage: engine.allocate(4) };
    const event = engine.stream.read(binding, 4, [engine.stream.fill(binding, 0, 4)]);
    await Promise.resolve();
    expect(event.ended).toBe(false);
    expect(backend.log).toEqual(['fill', 'read']);
    backend.end();
    await Promise.all([event, event]);
    expect(backend.log).toEqual(['fill', 'read', 'wait']);
  });

  it("waits on the device for another stream's event, unless it has ended", () => {
    const { backend, engine } = openArrayEngine();
    backend.isManual = true;
    const binding = { storage: engine.allocate(4) };
    const second = engine.createStream();
    const event = engine.stream.fill(binding, 0, 4);
    second.read(binding, 4, [event]);
    backend.end();
    second.read(binding, 4, [event]);
    expect(backend.log).toEqual(['fill', 'queue 1 follows queue 0', 'read', 'read']);
  });

  it('fails the event of a command that the backend refuses, and goes on', async () => {
    const { backend, engine } = openArrayEngine();
    const binding = { storage: engine.allocate(4) };
    const error = new OutOfMemoryError('late');
    backend.refusal = error;
    const refused = engine.stream.fill(binding, 0, 4);
    engine.stream.write(binding, new Uint8Array(4), [refused]);
    await engine.stream.read(binding, 4);
    expect(backend.log).toEqual(['read']);
    await expect(engine.stream.finish()).rejects.toBe(error);
  });

  it('reports a lost queue to its events, to finish and to other engines, even after disposal', async () => {
    const [{ backend, engine }, other] = [openArrayEngine(), openArrayEngine()];
    backend.isManual = true;
    const error = new DeviceError('lost');
    const event = engine.stream.fill({ storage: engine.allocate(4) }, 0, 4);
    const dependent = other.engine.stream.fill({ storage: other.engine.allocate(4) }, 0, 4, [event]);
    backend.end(error);
    await expect(engine.stream.finish()).rejects.toBe(error);
    await expect(dependent).rejects.toBe(error);
    await engine[Symbol.asyncDispose]();
    await expect(event).rejects.toBe(error);
    expect(other.backend.log).toEqual([]);
  });

  it.each(['open', 'disposed'])(
    'fails what waits for a command that was lost on a stream that is %s',
    async (state) => {
      const { backend, engine } = openArrayEngine();
      backend.isManual = true;
      const [binding, lost, error] = [{ storage: engine.allocate(4) }, engine.createStream(), new DeviceError('lost')];
      const event = lost.fill(binding, 0, 4);
      backend.end(error);
      if (state === 'disposed') lost.dispose();
      await expect(engine.stream.read(binding, 4, [event])).rejects.toBe(error);
      expect(backend.log).not.toContain('read');
    },
  );

  it('refuses a launch whose groups cannot be counted exactly', async () => {
    const { engine } = openArrayEngine();
    const launch = { kernel: await loadKernel(engine), buffers: [{ storage: engine.allocate(4) }] };
    expect(() => engine.record({ launches: [{ ...launch, groups: [2 ** 31, 2 ** 31] }] })).toThrow('fewer than 2^53');
    const plan = engine.record({ launches: [{ ...launch, groups: [{ size: 0 }, { size: 0 }] }] });
    expect(engine.stream.run(plan, { buffers: [], sizes: [2 ** 26] }).ended).toBe(true);
    expect(() => engine.stream.run(plan, { buffers: [], sizes: [2 ** 27] })).toThrow('fewer than 2^53');
  });

  it('refuses a view of a detached buffer', () => {
    const { engine } = openArrayEngine();
    const data = new Uint8Array(4);
    structuredClone(data.buffer, { transfer: [data.buffer] });
    expect(() => engine.stream.write({ storage: engine.allocate(4) }, data)).toThrow('data: expected a view of a live');
  });
});

describe('ownership', () => {
  it("counts storages against the device's memory until they are freed", () => {
    const { engine } = openArrayEngine();
    const first = engine.allocate(600);
    expect(() => engine.allocate(401)).toThrow('600 of 1000 are in use');
    first.dispose();
    expect(engine.allocate(401).byteLength).toBe(401);
  });

  it('names no total when the device does not tell its memory', () => {
    const { backend, engine } = openArrayEngine();
    Object.assign(backend, { device: { ...backend.device, memoryBytes: Infinity } });
    expect(() => engine.allocate(601)).toThrow('holds at most 600, and 0 are in use');
  });

  it("frees a plan's kernels and storages after the plan, each once", async () => {
    const { backend, engine } = openArrayEngine();
    const [kernel, storage] = [await loadKernel(engine), engine.allocate(4)];
    const launch = { kernel, buffers: [{ storage }], groups: [] };
    const plan = engine.record({ launches: [launch, launch] });
    for (const resource of [kernel, storage, storage]) resource.dispose();
    expect(backend.log).toEqual([]);
    plan.dispose();
    engine.dispose();
    expect(backend.log).toEqual(['free plan', 'free kernel', 'free storage of 4', 'free queue 0', 'close']);
  });

  it('closes the backend only when its commands have ended', async () => {
    const { backend, engine } = openArrayEngine();
    backend.isManual = true;
    engine.stream.fill({ storage: engine.allocate(4) }, 0, 4);
    const closed = engine[Symbol.asyncDispose]();
    await Promise.resolve();
    expect(backend.log).toEqual(['fill', 'wait', 'free storage of 4']);
    backend.end();
    await closed;
    expect(backend.log.slice(3)).toEqual(['free queue 0', 'close']);
  });

  it('frees what is forgotten while its engine lives', async () => {
    const { backend, engine } = openArrayEngine();
    const kept = engine.allocate(1);
    await (async () => {
      const launch = { kernel: await loadKernel(engine), buffers: [{ storage: engine.allocate(4) }], groups: [] };
      engine.record({ launches: [launch] });
      engine.createStream();
    })();
    await expectCollected(backend, ['free kernel', 'free plan', 'free queue 1', 'free storage of 4']);
    expect(kept.disposed).toBe(false);
  });

  it('frees what is forgotten over several turns, if the backend is slow at it', async () => {
    const { backend, engine } = openArrayEngine();
    const freedByTurn = new Map<number, number>();
    let turn = 0;
    const ticker = setInterval(() => turn++);
    backend.free = () => {
      freedByTurn.set(turn, (freedByTurn.get(turn) ?? 0) + 1);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
      backend.log.push('free');
    };
    (() => Array.from({ length: 20 }, () => engine.allocate(1)))();
    await expectCollected(backend, Array(20).fill('free')).finally(() => clearInterval(ticker));
    expect(Math.max(...freedByTurn.values())).toBeLessThan(5);
    engine.dispose();
  });

  it('closes an engine that is forgotten', async () => {
    const backend = new ArrayBackend();
    (() => createEngine(backend).allocate(4))();
    await expectCollected(backend, ['close', 'free queue 0', 'free storage of 4']);
  });
});

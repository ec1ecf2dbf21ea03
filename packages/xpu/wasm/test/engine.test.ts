// What the conformance suite leaves open: options, the memory's limit and its far end, traps and bad modules.
import { BuildError, DeviceError, type Engine, InvalidArgumentError, OutOfMemoryError } from '@tsdnn/core';
import { emit, KernelBuilder } from '@tsdnn/kernel';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { listWasmDevices, openWasmEngine } from '../src/index.js';

const MEBIBYTE = 2 ** 20;

/** `(data; position)`: group x stores 7 + x at `position + x`. */
function storeCode({ capabilities }: Engine) {
  const k = new KernelBuilder('store_at');
  k.store(k.buffer('s32', 'write'), k.add(k.scalar(), k.group(0)), k.convert(k.add(k.group(0), 7), 's32'));
  return emit(k.finish(), capabilities);
}

async function recordStore(engine: Engine, estimatedMicroseconds?: number) {
  const [kernel] = await engine.load(storeCode(engine));
  const launches = [{ kernel, buffers: [{ slot: 0 }], scalars: [{ size: 0 }], groups: [4] }];
  return engine.record({ launches, estimatedMicroseconds });
}

afterEach(() => {
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
});

describe('options', () => {
  it('take the threads from the option, then from the variable', async () => {
    vi.stubEnv('TSDNN_THREADS', ' 3 ');
    for (const [options, computeUnits] of [
      [{}, 3],
      [{ threads: 2 }, 2],
      [{ threads: 2, sharedMemory: false }, 1],
    ]) {
      await using engine = await openWasmEngine(options);
      expect(engine.capabilities.computeUnits).toBe(computeUnits);
    }
  });

  it.each([
    { threads: 0 },
    { threads: '2' },
    { thread: 2 },
    { maxMemoryBytes: 2 ** 32 + 1 },
    { maxMemoryBytes: 1000 },
    { relaxedSimd: 'no' },
  ])('refuse %j', async (options) => {
    const opening = openWasmEngine(options);
    await expect(opening).rejects.toThrow(InvalidArgumentError);
    await expect(opening).rejects.toThrow(Object.keys(options)[0]);
  });
});

it('has one device, and none without WebAssembly', async () => {
  expect(listWasmDevices()).toMatchObject([{ engine: 'wasm:0', kind: 'cpu' }]);
  await expect(openWasmEngine({ index: 1 })).rejects.toThrow('no device wasm:1');
  vi.stubGlobal('WebAssembly', undefined);
  expect(listWasmDevices()).toEqual([]);
  await expect(openWasmEngine()).rejects.toThrow('needs WebAssembly with SIMD');
});

it('refuses bytes that are no module, or lack the kernel, and goes on', async () => {
  await using engine = await openWasmEngine();
  const code = storeCode(engine);
  await expect(engine.load({ ...code, bytes: code.bytes.subarray(0, 40) })).rejects.toThrow(BuildError);
  const renamed = { ...code, kernels: [{ ...code.kernels[0], name: 'other' }] };
  await expect(engine.load(renamed)).rejects.toThrow('exports no function other');
  expect(await engine.load(code)).toHaveLength(1);
});

describe.each([
  ['on its own thread', { threads: 1 }, 0],
  ['on a worker', { threads: 1 }, undefined],
  ['on three workers', { threads: 3 }, undefined],
  ['without shared memory', { sharedMemory: false }, 0],
])('%s', (_, options, estimate) => {
  it('reaches the last bytes of 4 GiB', async () => {
    await using engine = await openWasmEngine(options);
    const plan = await recordStore(engine, estimate);
    const storage = engine.allocate(engine.device.memoryBytes);
    expect(storage.byteLength).toBeGreaterThan(4080 * MEBIBYTE);
    const last = { storage, offset: storage.byteLength - 16 };
    await engine.stream.run(plan, { buffers: [{ storage }], sizes: [last.offset / 4] });
    expect([...new Int32Array(await engine.stream.read(last, 16))]).toEqual([7, 8, 9, 10]);

    engine.stream.fill(last, 0xff, 4);
    engine.stream.write({ storage, offset: last.offset + 4 }, Int32Array.of(5));
    engine.stream.copy({ storage, offset: last.offset + 8 }, last, 8);
    expect([...new Int32Array(await engine.stream.read(last, 16))]).toEqual([-1, 5, -1, 5]);
  });

  it('names its limit, and uses freed space again', async () => {
    await using engine = await openWasmEngine({ ...options, maxMemoryBytes: 64 * MEBIBYTE });
    const { memoryBytes } = engine.device;
    expect(() => engine.allocate(64 * MEBIBYTE)).toThrow(OutOfMemoryError);
    expect(() => engine.allocate(64 * MEBIBYTE)).toThrow(`at most ${memoryBytes}`);
    const quarters = [0, 1, 2, 3].map(() => engine.allocate(memoryBytes / 4));
    for (const at of [0, 2]) quarters[at].dispose();
    expect(() => engine.allocate(memoryBytes / 2)).toThrow(
      `at most ${64 * MEBIBYTE} bytes, and its largest free range`,
    );
    quarters[1].dispose();
    const storage = engine.allocate(memoryBytes * 0.75);
    await engine.stream.fill({ storage }, 1, storage.byteLength);
  });

  it('loses the stream of a run that traps, and no other', async () => {
    await using engine = await openWasmEngine(options);
    const plan = await recordStore(engine, estimate);
    const binding = { storage: engine.allocate(16) };
    using stream = engine.createStream();
    const run = stream.run(plan, { buffers: [binding], sizes: [2 ** 29] });
    const read = stream.read(binding, 16);
    await expect(run).rejects.toThrow(/^kernel store_at failed/);
    await expect(read).rejects.toThrow(DeviceError);
    await expect(engine.stream.read(binding, 16, [run])).rejects.toThrow(/^kernel store_at failed/);
    engine.stream.run(plan, { buffers: [binding], sizes: [0] });
    expect([...new Int32Array(await engine.stream.read(binding, 16))]).toEqual([7, 8, 9, 10]);
  });
});

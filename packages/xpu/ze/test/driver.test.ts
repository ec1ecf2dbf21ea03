// What is particular to Level Zero, on a driver. The conformance suite has the rest.
import { execFileSync } from 'node:child_process';
import { BuildError, DeviceError, type Engine, InvalidArgumentError, ordinarySignature } from '@tsdnn/core';
import { emit, KernelBuilder } from '@tsdnn/kernel';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { listZeDevices, openZeEngine } from '../src/index.js';
import { hasDriver, hasTestDriver } from './drivers.js';

/** `(output; value)`: stores the value. */
function storeKernel(engine: Engine, name = 'put') {
  const builder = new KernelBuilder(name);
  builder.store(builder.buffer('s32', 'write'), 0, builder.convert(builder.scalar(), 's32'));
  return emit(builder.finish(), engine.capabilities);
}

describe.runIf(hasDriver)('the Level Zero driver', () => {
  let engine: Engine;

  beforeAll(async () => {
    engine = await openZeEngine();
  });
  afterAll(() => engine.dispose());

  it('names its devices when asked for another', async () => {
    const devices = listZeDevices();
    expect(devices[0]).toEqual(engine.device);
    await expect(openZeEngine({ index: devices.length })).rejects.toThrow(`ze:0 (${engine.device.name})`);
    await expect(openZeEngine({ native: { ...engine.native, device: 64n } })).rejects.toThrow(/^native.device: .*ze:0/);
    await expect(openZeEngine({ native: { ...engine.native, context: 64n } })).rejects.toThrow(/^native.context: /);
  });

  it.each(['spirv', 'binary'] as const)('refuses bytes that are no %s', async (format) => {
    await expect(engine.load({ format, bytes: new Uint8Array(64), kernels: [] })).rejects.toThrow(BuildError);
  });

  it('refuses a signature that the module does not have', async () => {
    const code = storeKernel(engine);
    const load = (changes: object) => engine.load({ ...code, kernels: [{ ...code.kernels[0], ...changes }] });
    await expect(load({ name: 'absent' })).rejects.toThrow('the module has no usable kernel absent');
    await expect(load({ scalars: 2 })).rejects.toThrow('takes 3 arguments, but its signature makes 4');
  });

  it('passes ordinary parameters to a native binary', async () => {
    using built = (await engine.load(storeKernel(engine)))[0];
    const kernels = [ordinarySignature(built.name, ['write', 's64', 's64'])];
    using kernel = (await engine.load({ format: 'binary', bytes: await built.binary(), kernels }))[0];
    using storage = engine.allocate(72, { contents: 'zeros' });
    engine.stream.parallelFor(kernel, { global: [1], local: [1] }, [{ storage, offset: 64 }, 4, -7]);
    expect([...new Int32Array(await engine.stream.read({ storage, offset: 64 }, 8))]).toEqual([0, -7]);
  });

  it("refuses another context's memory, and a buffer object", async () => {
    await using stranger = await openZeEngine();
    using storage = stranger.allocate(64);
    expect(() => engine.borrow(storage.getHandle(), 64)).toThrow(InvalidArgumentError);
    expect(() => engine.borrow({ buffer: 64n }, 64)).toThrow('Level Zero has no buffers');
  });

  it("keeps another engine's context for as long as it shares it", async () => {
    const owner = await openZeEngine();
    await using sharer = await openZeEngine({ native: owner.native });
    await owner[Symbol.asyncDispose]();
    using storage = sharer.allocate(4, { contents: Int32Array.of(9) });
    expect([...new Int32Array(await sharer.stream.read({ storage }, 4))]).toEqual([9]);
  });
});

describe.runIf(hasTestDriver)('the test driver', () => {
  it('rejects the commands of a lost device, and a new engine works', async () => {
    await using engine = await openZeEngine();
    const [kernel] = await engine.load(storeKernel(engine, 'lose_device'));
    const storage = engine.allocate(4);
    const plan = engine.record({ launches: [{ kernel, buffers: [{ storage }], scalars: [1], groups: [1] }] });
    const [run, read] = [engine.stream.run(plan, { buffers: [] }), engine.stream.read({ storage }, 4)];
    await expect(run).rejects.toThrow('the device is lost');
    await expect(read).rejects.toThrow(DeviceError);
    await expect(engine.stream.fill({ storage }, 0, 4)).rejects.toThrow(DeviceError);

    await using fresh = await openZeEngine();
    await fresh.stream.fill({ storage: fresh.allocate(4) }, 0, 4);
  });

  // The layer's handle tracking hides the log, and makes the adapter poll. Users have neither.
  it("gives the compiler's log, and waits for commands, without the validation layer", () => {
    const script = `
      const engine = await (await import('@tsdnn/ze')).openZeEngine();
      const { log } = await engine.load({ format: 'spirv', bytes: new Uint8Array(64), kernels: [] }).catch((e) => e);
      const storage = engine.allocate(1, { contents: Uint8Array.of(7) });
      console.log(log, ...new Uint8Array(await engine.stream.read({ storage }, 1)));`;
    const env = { ...process.env, ZE_ENABLE_VALIDATION_LAYER: undefined, ZE_ENABLE_HANDLE_LIFETIME: undefined };
    const output = execFileSync(process.execPath, ['--input-type=module', '-e', script], { env, encoding: 'utf8' });
    expect(output).toBe('The input is not a module of its format 7\n');
  });
});

// What is particular to OpenCL, on a real driver. The conformance suite has the rest.
import { BuildError, DeviceError, type Engine, type KernelSignature, ordinarySignature } from '@tsdnn/core';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { listOclDevices, listOclMemories, openOclEngine } from '../src/index.js';

const SOURCE = `
  kernel void put(global int* output, long offset, long value) { output[get_global_id(0)] = value; }
  __attribute__((reqd_work_group_size(2, 1, 1)))
  kernel void negate(global int* output, long offset, long value) { output[get_global_id(0)] = -value; }`;

function signature(name: string, changes: Partial<KernelSignature> = {}): KernelSignature {
  return { name, buffers: ['write'], scalars: 1, groupSize: [2, 1, 1], localMemoryBytes: 0, ...changes };
}

describe.runIf(process.env.TSDNN_TEST_ENGINES?.includes('ocl'))('the OpenCL driver', () => {
  let engine: Engine;
  const load = (kernels: KernelSignature[], source = SOURCE) => engine.load({ format: 'opencl-c', source, kernels });

  beforeAll(async () => {
    engine = await openOclEngine();
  });
  afterAll(() => engine.dispose());

  it('names its devices when asked for another', async () => {
    const devices = listOclDevices();
    expect(devices[0]).toEqual(engine.device);
    await expect(openOclEngine({ index: devices.length })).rejects.toThrow(`ocl:0 (${engine.device.name})`);
  });

  it('takes OpenCL C when asked, and PTX only where the driver does', async () => {
    await using plain = await openOclEngine({ code: 'opencl-c' });
    expect(plain.capabilities.features).not.toContain('ptx-binaries');
    const outcome = await openOclEngine({ code: 'ptx' }).then(
      (opened) => opened.dispose(),
      ({ code }) => code,
    );
    expect(outcome).toBe(engine.capabilities.features.includes('ptx-binaries') ? undefined : 'unavailable');
    await expect(openOclEngine({ code: 'spirv' as never })).rejects.toMatchObject({ argument: 'code' });
  });

  it('builds off the JavaScript thread', async () => {
    const loading = load([signature('put')]);
    const turn = new Promise((resolve) => setImmediate(resolve, 'turn'));
    expect(await Promise.race([loading, turn])).toBe('turn');
    expect(await loading).toHaveLength(1);
  });

  it("gives the compiler's log", async () => {
    const loading = load([signature('put')], 'kernel void put() { undeclared_name; }');
    await expect(loading).rejects.toThrow(BuildError);
    await expect(loading).rejects.toMatchObject({ log: expect.stringContaining('undeclared_name') });
  });

  it('refuses signatures that the source does not match', async () => {
    await expect(load([signature('absent')])).rejects.toThrow('has no usable kernel absent');
    await expect(load([signature('put', { scalars: 0 })])).rejects.toThrow('takes 3 arguments');
  });

  it.each([
    [['write', 's64', 's32'], 'parameter 2'],
    [['s64', 's64', 's64'], 'parameter 0'],
    [['write', 'local', 's64'], 'parameter 1'],
    [['write', 's64'], 'takes 3 arguments'],
  ] as const)('refuses the parameters %j', async (parameters, message) => {
    await expect(load([ordinarySignature('put', parameters)])).rejects.toThrow(message);
  });

  it('refuses a binary that is none', async () => {
    const bytes = new TextEncoder().encode('not a program');
    await expect(engine.load({ format: 'binary', bytes, kernels: [signature('put')] })).rejects.toThrow(BuildError);
  });

  it('takes its memory from the option, or else from the environment', async () => {
    vi.stubEnv('TSDNN_OCL_MEMORY', 'tape');
    onTestFinished(() => void vi.unstubAllEnvs());
    await expect(openOclEngine()).rejects.toMatchObject({ argument: 'TSDNN_OCL_MEMORY' });
    for (const memory of listOclMemories()) {
      await using chosen = await openOclEngine({ memory });
      expect(chosen.allocate(4).getHandle()).toHaveProperty(memory === 'buffers' ? 'buffer' : 'pointer');
    }
  });

  it('sets a buffer again when a new one takes the place of one that was freed', async () => {
    const [, kernel] = await load([signature('put'), signature('negate')]);
    using plan = engine.record({ launches: [{ kernel, buffers: [{ slot: 0 }], scalars: [5], groups: [1] }] });
    for (let round = 0; round < 10; round++) {
      using storage = engine.allocate(8);
      engine.stream.fill({ storage }, 0, 8);
      engine.stream.run(plan, { buffers: [{ storage }] });
      expect([...new Int32Array(await engine.stream.read({ storage }, 8))]).toEqual([-5, -5]);
    }
  });

  it('fails a run whose launch the driver refuses, and goes on', async () => {
    const kernels = await load([signature('put'), signature('negate', { groupSize: [1, 1, 1] })]);
    using storage = engine.allocate(8);
    const launches = kernels.map((kernel) => ({ kernel, buffers: [{ storage }], scalars: [5], groups: [1] }));
    const run = engine.stream.run(engine.record({ launches }), { buffers: [] });
    await expect(run).rejects.toThrow(DeviceError);
    await expect(run).rejects.toThrow('launch the kernel negate');
    expect([...new Int32Array(await engine.stream.read({ storage }, 8))]).toEqual([5, 5]);
  });
});

// What is particular to CUDA, on a GPU. The conformance suite has the rest.
import { spawnSync } from 'node:child_process';
import { BuildError, type Engine, type Kernel, type KernelSignature, ordinarySignature } from '@tsdnn/core';
import { emit, KernelBuilder } from '@tsdnn/kernel';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { listCudaDevices, openCudaEngine } from '../src/index.js';

/** `scale(values, factor)` multiplies one value in each thread of one group. */
const SOURCE = `
.version 6.0
.target sm_60
.address_size 64
.visible .entry scale(
    .param .u64 values,
    .param .f32 factor) {
  .reg .u64 %address;
  .reg .s32 %thread;
  .reg .f32 %value, %factor;
  ld.param.u64 %address, [values];
  ld.param.f32 %factor, [factor];
  mov.u32 %thread, %tid.x;
  mad.wide.s32 %address, %thread, 4, %address;
  ld.global.f32 %value, [%address];
  mul.f32 %value, %value, %factor;
  st.global.f32 [%address], %value;
  ret;
}`;

const SCALE = ordinarySignature('scale', ['write', 'f32']);

describe.runIf(process.env.TSDNN_TEST_ENGINES?.includes('cuda'))('the CUDA driver', () => {
  let engine: Engine;
  const load = (signature: KernelSignature, source = SOURCE) =>
    engine.load({ format: 'ptx', source, kernels: [signature] });
  const build = async (k: KernelBuilder) => (await engine.load(emit(k.finish(), engine.capabilities)))[0];

  async function scaled(kernel: Kernel) {
    using storage = engine.allocate(12, { contents: Float32Array.of(1, -2, 0.5) });
    engine.stream.parallelFor(kernel, [3], [{ storage }, 2.5]);
    return [...new Float32Array(await engine.stream.read({ storage }, 12))];
  }

  beforeAll(async () => {
    engine = await openCudaEngine();
  });
  afterAll(() => engine.dispose());

  it('names its devices when asked for another', async () => {
    const devices = listCudaDevices();
    expect(devices[0]).toEqual(engine.device);
    await expect(openCudaEngine({ index: devices.length })).rejects.toThrow(`cuda:0 (${engine.device.name})`);
  });

  it('runs hand-written PTX, and then its cubin', async () => {
    const [kernel] = await load(SCALE);
    expect(await scaled(kernel)).toEqual([2.5, -5, 1.25]);
    const [again] = await engine.load({ format: 'binary', bytes: await kernel.binary(), kernels: [SCALE] });
    expect(await scaled(again)).toEqual([2.5, -5, 1.25]);
  });

  it('refuses a cubin that is cut short', async () => {
    const bytes = await (await load(SCALE))[0].binary();
    for (const length of [1, 63, 64, bytes.length >> 1, bytes.length - 8]) {
      const loading = engine.load({ format: 'binary', bytes: bytes.subarray(0, length), kernels: [SCALE] });
      await expect(loading, `${length} bytes`).rejects.toThrow(BuildError);
    }
  });

  it("gives the compiler's log", async () => {
    const loading = load(SCALE, SOURCE.replace('mul.f32', 'misspelt.f32'));
    await expect(loading).rejects.toThrow(BuildError);
    await expect(loading).rejects.toMatchObject({ log: expect.stringContaining('misspelt') });
  });

  it('refuses signatures that the source does not match', async () => {
    await expect(load({ ...SCALE, name: 'absent' })).rejects.toThrow('has no usable kernel absent');
    await expect(load(ordinarySignature('scale', ['write', 'f64']))).rejects.toThrow('takes arguments of [8, 4] bytes');
    await expect(load(ordinarySignature('scale', ['write', 'local']))).rejects.toThrow(
      'no parameters for local memory',
    );
  });

  it('gives a kernel all the local memory of the device', async () => {
    const length = engine.capabilities.localMemoryBytes / 4;
    const k = new KernelBuilder('reversed', [64, 1, 1]);
    const [output, cells, thread] = [k.buffer('s32', 'write'), k.local('s32', length), k.thread(0)];
    k.loop(thread, length, 64, (at) => k.store(cells, at, k.convert(at, 's32')));
    k.barrier();
    k.store(output, thread, k.load(cells, k.sub(length - 1, thread)));
    using storage = engine.allocate(256);
    engine.stream.parallelFor(await build(k), [64], [{ storage }]);
    const values = [...new Int32Array(await engine.stream.read({ storage }, 256))];
    expect(values).toEqual(values.map((_, at) => length - 1 - at));
  });

  it('replays a graph whose buffers, sizes and empty launches change while earlier runs are in flight', async () => {
    const k = new KernelBuilder('append');
    const [words, digit, at] = [k.buffer('s32', 'write'), k.scalar(0, 99), k.group(0, 2)];
    k.store(words, at, k.add(k.mul(k.load(words, at), 31), k.convert(digit, 's32')));
    const kernel = await build(k);
    const launch = (size: number) => ({ kernel, buffers: [{ slot: 0 }], scalars: [{ size: 0 }], groups: [{ size }] });
    using plan = engine.record({ launches: [1, 2, 1, 2].map(launch) });
    // More streams than a plan keeps graphs for.
    const lanes = Array.from({ length: 10 }, () => ({
      stream: engine.createStream(),
      storages: [0, 1].map(() => engine.allocate(8, { contents: 'zeros' })),
      expected: [0, 1].map(() => new Int32Array(2)),
    }));
    for (let run = 0; run < 200; run++) {
      const { stream, storages, expected } = lanes[Math.floor(run / 7) % lanes.length];
      const [sizes, which] = [[run % 5, 1 + (run % 2), Math.floor(run / 4) % 3], (run >> 1) % 2];
      stream.run(plan, { buffers: [{ storage: storages[which] }], sizes });
      for (const groups of [sizes[1], sizes[2], sizes[1], sizes[2]]) {
        for (let group = 0; group < groups; group++) expected[which][group] = expected[which][group] * 31 + sizes[0];
      }
    }
    for (const { stream, storages, expected } of lanes) {
      const reads = await Promise.all(storages.map((storage) => stream.read({ storage }, 8)));
      expect(reads.map((bytes) => new Int32Array(bytes))).toEqual(expected);
      stream.dispose();
    }
  });

  it('rejects the commands after a kernel has failed, and still lets the process end', () => {
    const script = `
      import { openCudaEngine } from '@tsdnn/cuda';
      const engine = await openCudaEngine();
      const code = ${JSON.stringify({ format: 'ptx', source: SOURCE.replace('ret;', 'trap;'), kernels: [SCALE] })};
      const [kernel] = await engine.load(code);
      const storage = engine.allocate(4, { contents: 'zeros' });
      const codeOf = (event) => event.then(() => 'none', (error) => error.code);
      console.log(await codeOf(engine.stream.parallelFor(kernel, [1], [{ storage }, 1])));
      console.log(await codeOf(engine.stream.read({ storage }, 4)));
      engine.dispose();`;
    const options = { cwd: new URL('..', import.meta.url), encoding: 'utf8', timeout: 60_000 } as const;
    const child = spawnSync(process.execPath, ['--input-type=module', '--eval', script], options);
    expect(child).toMatchObject({ status: 0, stdout: 'device\ndevice\n', stderr: '' });
  });
});

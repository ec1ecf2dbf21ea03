// What is particular to WebGPU, on a real device: sharing with the user's code, its limits, and its ways of failing.
import { BuildError, DeviceError, InvalidArgumentError, OutOfMemoryError, UnimplementedError } from '@tsdnn/core';
import { emit, KernelBuilder } from '@tsdnn/kernel';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { STORAGE_USAGE } from '../src/flags.js';
import { findGpu } from '../src/gpu.js';
import { borrowGpuBuffer, gpuBufferOf, listWebGpuDevices, openWebGpuEngine } from '../src/index.js';

/** With the default limits, and no features. */
async function plainDevice() {
  return (await (await findGpu()).requestAdapter()).requestDevice();
}

/** Its slots are the outputs, and then an input, whose first `count` words they get doubled. */
async function doublingPlan(engine, count, { launches = 1, outputs = 1 } = {}) {
  const k = new KernelBuilder('twice');
  const targets = Array.from({ length: outputs }, () => k.buffer('s32', 'write'));
  const doubled = k.mul(k.load(k.buffer('s32', 'read'), k.group(0, count)), 2);
  for (const target of targets) k.store(target, k.group(0, count), doubled);
  const [kernel] = await engine.load(emit(k.finish(), engine.capabilities));
  const buffers = Array.from({ length: outputs + 1 }, (_, slot) => ({ slot }));
  return engine.record({ launches: Array(launches).fill({ kernel, buffers, groups: [count] }) });
}

const holding = (engine, ...words) => ({
  storage: engine.allocate(4 * words.length, { contents: Int32Array.from(words) }),
});
const wordsOf = async (engine, { storage }) => [
  ...new Int32Array(await engine.stream.read({ storage }, storage.byteLength)),
];

afterEach(() => vi.restoreAllMocks());

it('opens what it lists, and names that if there is no such index', async () => {
  const devices = await listWebGpuDevices();
  await using engine = await openWebGpuEngine();
  expect(engine.device).toEqual(devices[0]);
  await expect(openWebGpuEngine({ index: 2 })).rejects.toThrow(`expected one of webgpu:0 (${devices[0].name})`);
});

it("asks for the adapter's limits, and names them past that", async () => {
  const { limits } = await (await findGpu()).requestAdapter({ powerPreference: 'high-performance' });
  await using engine = await openWebGpuEngine();
  const { maxKernelBuffers, localMemoryBytes, maxAllocationBytes } = engine.capabilities;
  expect(maxKernelBuffers).toBe(limits.maxStorageBuffersPerShaderStage);
  expect(localMemoryBytes).toBe(limits.maxComputeWorkgroupStorageSize);
  const allocate = () => engine.allocate(limits.maxStorageBufferBindingSize + 1);
  expect(allocate).toThrow(OutOfMemoryError);
  expect(allocate).toThrow(`at most ${maxAllocationBytes}`);
});

it('spends one pass, one submission, one map and one pair of error scopes on a write, a run and its reads', async () => {
  const device = await plainDevice();
  const [encoder, buffer] = [device.createCommandEncoder(), device.createBuffer({ size: 4, usage: STORAGE_USAGE })];
  await using engine = await openWebGpuEngine();
  const plan = await doublingPlan(engine, 2, { launches: 5 });
  const buffers = [holding(engine, 0, 0), holding(engine, 0, 0)];
  await engine.stream.run(plan, { buffers });

  const calls = [
    [encoder, 'beginComputePass'],
    [device.queue, 'submit'],
    [buffer, 'mapAsync'],
    [device, 'createBindGroup'],
    [device, 'popErrorScope'],
  ].map(([object, method]) => vi.spyOn(Object.getPrototypeOf(object), method));
  engine.stream.write(buffers[1], Int32Array.of(3, -4));
  engine.stream.run(plan, { buffers });
  const results = await Promise.all(buffers.map((binding) => wordsOf(engine, binding)));
  expect(results.flat()).toEqual([6, -8, 3, -4]);
  expect(calls.map(({ mock }) => mock.calls.length)).toEqual([1, 1, 1, 0, 2]);
  device.destroy();
});

it('refuses to write one storage through two buffers, and goes on', async () => {
  await using engine = await openWebGpuEngine();
  const plan = await doublingPlan(engine, 1, { outputs: 2 });
  const [first, second] = [holding(engine, 5, 0), holding(engine, 0)];
  const buffers = [first, { ...first, offset: 4 }, second];
  await expect(engine.stream.run(plan, { buffers })).rejects.toThrow(UnimplementedError);
  engine.stream.run(plan, { buffers: [first, second, first] });
  expect([await wordsOf(engine, first), await wordsOf(engine, second)]).toEqual([[10, 0], [10]]);
});

it("gives the compiler's log for bad WGSL, and goes on", async () => {
  await using engine = await openWebGpuEngine();
  const code = emit(new KernelBuilder('empty').finish(), engine.capabilities);
  const error = await engine.load({ ...code, source: `${code.source} const x = nowhere;` }).catch((caught) => caught);
  expect(error).toBeInstanceOf(BuildError);
  expect(error.log).toContain('nowhere');
  expect(await wordsOf(engine, holding(engine, 7))).toEqual([7]);
});

describe("a user's device", () => {
  it("works on their buffers in place, in the queue's order, and leaves both alive", async () => {
    const device = await plainDevice();
    const buffer = device.createBuffer({ size: 12, usage: STORAGE_USAGE });
    device.queue.writeBuffer(buffer, 0, Int32Array.of(1, 2, 3));
    {
      await using engine = await openWebGpuEngine({ device });
      expect(engine.capabilities.features).not.toContain('f16');
      expect(engine.capabilities).toMatchObject({ maxKernelBuffers: 8, swappingThreads: 1 });
      const plan = await doublingPlan(engine, 3);
      const output = holding(engine, 0, 0, 0);
      engine.stream.run(plan, { buffers: [output, { storage: borrowGpuBuffer(engine, buffer) }] });
      const encoder = device.createCommandEncoder();
      const place = gpuBufferOf(output.storage);
      encoder.copyBufferToBuffer(place.buffer, place.offset, buffer, 0, 12);
      device.queue.submit([encoder.finish()]);
    }
    await using later = await openWebGpuEngine({ device });
    expect(await wordsOf(later, { storage: borrowGpuBuffer(later, buffer) })).toEqual([2, 4, 6]);
  });

  it('passes vectors through local memory by lanes, with and without lane-stores', async () => {
    await using engine = await openWebGpuEngine({ device: await plainDevice() });
    const k = new KernelBuilder('turn', [16, 1, 1]);
    const [data, local, thread] = [k.buffer('s32', 'write'), k.local('s32', 16), k.thread(0)];
    k.store(local, k.sub(15, thread), k.convert(thread, 's32'));
    k.barrier();
    const start = k.mul(thread, 4);
    k.if(k.lt(thread, 4), () => k.store(data, start, k.load(local, start, { lanes: 4 })));
    const built = k.finish();
    for (const features of [[], engine.capabilities.features]) {
      const [kernel] = await engine.load(emit(built, { ...engine.capabilities, features }));
      const buffers = [holding(engine, ...Array(16).fill(-1))];
      engine.stream.run(engine.record({ launches: [{ kernel, buffers, groups: [1] }] }), { buffers: [] });
      expect(await wordsOf(engine, buffers[0])).toEqual([...Array(16).keys()].reverse());
    }
  });

  it.each([
    ['the usages', { size: 16, usage: 0x80 }],
    ['a multiple of 4 bytes', { size: 6, usage: STORAGE_USAGE }],
    ['limit on bindings of 134217728', { size: 2 ** 27 + 16, usage: STORAGE_USAGE }],
    ['not mapped', { size: 16, usage: STORAGE_USAGE, mappedAtCreation: true }],
  ])('refuses a buffer, naming %s', async (expected, descriptor) => {
    const device = await plainDevice();
    await using engine = await openWebGpuEngine({ device });
    const buffer = device.createBuffer(descriptor);
    expect(() => borrowGpuBuffer(engine, buffer)).toThrow(InvalidArgumentError);
    expect(() => borrowGpuBuffer(engine, buffer)).toThrow(expected);
    buffer.destroy();
  });

  it('fails the reads behind a run on a buffer that is destroyed', async () => {
    const device = await plainDevice();
    await using engine = await openWebGpuEngine({ device });
    const buffer = device.createBuffer({ size: 4, usage: STORAGE_USAGE });
    const buffers = [holding(engine, 0), { storage: borrowGpuBuffer(engine, buffer) }];
    buffer.destroy();
    engine.stream.run(await doublingPlan(engine, 1), { buffers });
    await expect(wordsOf(engine, buffers[0])).rejects.toThrow(/refused a command.*destroyed/s);
  });

  it('fails every command once it is lost', async () => {
    const device = await plainDevice();
    await using engine = await openWebGpuEngine({ device });
    const binding = holding(engine, 1);
    await engine.stream.finish();
    device.destroy();
    await expect(wordsOf(engine, binding)).rejects.toThrow('the WebGPU device was lost (destroyed');
    await expect(engine.stream.fill(binding, 0, 4)).rejects.toThrow(DeviceError);
    await expect(engine.createStream().read(binding, 4)).rejects.toThrow(DeviceError);
  });

  it('turns a late report of no memory into an error of the next command', async () => {
    const device = await plainDevice();
    await using engine = await openWebGpuEngine({ device });
    const pop = device.popErrorScope.bind(device);
    vi.spyOn(device, 'popErrorScope').mockImplementationOnce(() => pop().then(() => ({ message: 'heap is full' })));
    await expect(wordsOf(engine, { storage: engine.allocate(4) })).rejects.toThrow(OutOfMemoryError);
  });
});

import { describeAdapter } from '@tsdnn/conformance';
import {
  DisposedError,
  InvalidArgumentError,
  type Kernel,
  Memory,
  ordinarySignature,
  UnavailableError,
  UnimplementedError,
} from '@tsdnn/core';
import { emit, KernelBuilder } from '@tsdnn/kernel';
import { openOclEngine } from '@tsdnn/ocl';
import { describeEltwise } from '@tsdnn/primitives';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { testEngines } from '../../../../tools/test/engines.js';
import {
  type Accessor,
  type BackendName,
  backends,
  Context,
  getDevices,
  getPlatforms,
  openSyclEngine,
  Queue,
  SyclBuffer,
  selectDevice,
} from '../src/index.js';

const LENGTH = 64;
const BYTES = 4 * LENGTH;
const ramp = (scale = 1, shift = 0) => Float32Array.from({ length: LENGTH }, (_, at) => at * scale + shift);
const tested = backends.filter((backend) => testEngines.some(({ name }) => name.split(':').includes(backend)));

const OPENCL = {
  format: 'opencl-c',
  source: 'kernel void shift(global float* x, float by) { x[get_global_id(0)] += by * FACTOR; }',
  defines: { FACTOR: 2 },
  kernels: [ordinarySignature('shift', ['write', 'f32'])],
} as const;

/** `sum = a + b`, after `delay` steps of counting, which let a command that does not wait overtake it. */
async function loadAdder(context: Context) {
  const builder = new KernelBuilder('add', [LENGTH, 1, 1]);
  const [sum, a, b] = (['write', 'read', 'read'] as const).map((access) => builder.buffer('f32', access));
  const counter = builder.variable(builder.constant('f32', 0));
  builder.loop(0, builder.scalar(0, 2 ** 24), 1, () => builder.write(counter, builder.add(builder.read(counter), 1)));
  const at = builder.add(builder.thread(0), builder.select(builder.lt(builder.read(counter), 0), 1, 0));
  builder.store(sum, at, builder.add(builder.load(a, at), builder.load(b, at)));
  return (await context.loadKernels(emit(builder.finish(), context.engine.capabilities)))[0];
}

test('a selector that accepts nothing is an error', () => {
  expect(() => selectDevice(() => -1)).toThrow(UnavailableError);
  expect(() => getDevices('metal' as BackendName)).toThrow(/^backend: expected one of ze, cuda, ocl/);
});

for (const backend of tested) describeAdapter(`sycl:${backend}`, () => openSyclEngine({ backend }));

describe.each(tested)('sycl:%s', (backend) => {
  let context: Context;
  let queue: Queue;
  let add: Kernel;
  beforeAll(async () => {
    context = await Context.create((device) => (device.backend === backend ? 1 : -1));
    queue = new Queue(context);
    add = await loadAdder(context);
  });
  afterAll(() => context[Symbol.asyncDispose]());
  const buffer = (data?: Float32Array) => new SyclBuffer(context, data ? { data } : { length: LENGTH });

  test('platforms list the device, and the engine has its name', async () => {
    expect(context.backend).toBe(backend);
    expect(getPlatforms().flatMap(({ devices }) => devices)).toContainEqual(context.device);
    await using engine = await openSyclEngine({ backend });
    expect([engine.name, engine.device.engine]).toEqual([`sycl:${backend}`, `sycl:${backend}:0`]);
  });

  test('accessors alone order a diamond of kernels on an out-of-order queue', async () => {
    expect(queue.stream.order).toBe('out-of-order');
    const [source, top, left, right, bottom] = [buffer(ramp()), buffer(), buffer(), buffer(), buffer()];
    const adding = (sum: SyclBuffer, a: SyclBuffer, b: SyclBuffer, delay: number) =>
      queue.submit((handler) => {
        const accessors = [handler.access(sum, 'overwrite'), handler.access(a, 'read'), handler.access(b, 'read')];
        handler.parallelFor(add, [LENGTH], [...accessors, delay]);
      });
    adding(top, source, source, 400_000);
    adding(left, top, source, 400_000);
    adding(right, top, top, 0);
    adding(bottom, left, right, 0);
    // It must not overtake the two that read `top`.
    adding(top, source, buffer(), 0);
    expect(await bottom.read()).toEqual(ramp(7));
    expect(await top.read()).toEqual(ramp());
  });

  test('commands on other buffers do not wait for a host accessor, and those on its own do', async () => {
    const [held, free, result] = [buffer(), buffer(ramp()), buffer()];
    const accessor = await held.hostAccess();
    const blocked = queue.parallelFor(add, [LENGTH], [result, held, held, 0]);
    await queue.parallelFor(add, [LENGTH], [buffer(), free, free, 0]);
    expect(blocked.ended).toBe(false);
    (accessor.data as Float32Array).set(ramp(1, 5));
    accessor.dispose();
    expect(accessor.data.length).toBe(0);
    expect(await result.read()).toEqual(ramp(2, 10));
  });

  test('a primitive runs on accessors, across queues', async () => {
    using relu = await describeEltwise(context.engine, { algorithm: 'relu', src: { shape: [LENGTH] } }).compile();
    using other = new Queue(context, { inOrder: true });
    const [source, doubled, result] = [buffer(ramp(1, -30)), buffer(), buffer()];
    queue.parallelFor(add, [LENGTH], [doubled, source, source, 400_000]);
    other.submit((handler) => {
      const src = Memory.borrow(handler.access(doubled, 'read').storage, relu.descriptors.src);
      const dst = Memory.borrow(handler.access(result, 'overwrite').storage, relu.descriptors.dst);
      handler.enqueue((options) => relu.execute({ src, dst }, options));
    });
    expect(await result.read()).toEqual(ramp(2, -60).map((value) => Math.max(value, 0)));
  });

  test('unified shared memory is ordered by events', async () => {
    const [a, b, sum] = [context.mallocDevice(BYTES), context.mallocDevice(BYTES), context.mallocDevice(BYTES)];
    const ready = [queue.memcpy(a, ramp(3), BYTES), queue.memset(b, 0, BYTES)];
    const result = new Float32Array(LENGTH).fill(Number.NaN);
    queue.memcpy(result, sum, BYTES, [queue.parallelFor(add, [LENGTH], [sum, a, b, 100_000], ready)]);
    await queue.wait();
    expect(result).toEqual(ramp(3));
  });

  test('a failed write fails its readers until the buffer is overwritten', async () => {
    const [source, result] = [buffer(ramp()), buffer()];
    const failed = queue.parallelFor(
      add,
      [LENGTH],
      [result, source, source, 0],
      [Promise.reject(new Error('upstream'))],
    );
    await expect(Promise.resolve(failed)).rejects.toThrow('upstream');
    await expect(result.read()).rejects.toThrow('upstream');
    queue.submit((handler) => handler.memcpy(handler.access(result, 'overwrite'), ramp(4), BYTES));
    expect(await result.read()).toEqual(ramp(4));
  });

  test('a wait reports a copy to the host that failed, unless somebody awaited it', async () => {
    using memory = context.mallocDevice(BYTES);
    const failCopy = () => queue.memcpy(new Uint8Array(BYTES), memory, BYTES, [Promise.reject(new Error('upstream'))]);
    failCopy();
    await expect(queue.wait()).rejects.toThrow('upstream');
    await expect(Promise.resolve(failCopy())).rejects.toThrow('upstream');
    await expect(queue.wait()).resolves.toBeUndefined();
    expect(() => queue.memcpy(new Uint8Array(BYTES), memory, -1)).toThrow('byteLength: expected an integer');
  });

  test('a context wraps native handles', async () => {
    await using wrapped = await Context.fromNative(backend, context.native);
    expect([wrapped.native, wrapped.device.id]).toEqual([context.native, context.device.id]);
  });

  test(backend === 'cuda' ? 'OpenCL C is refused' : 'OpenCL C and a converted OpenCL program run', async () => {
    if (backend === 'cuda') return expect(context.loadKernels(OPENCL)).rejects.toThrow(UnimplementedError);
    await using ocl = await openOclEngine();
    const [[built], [converted]] = [
      await context.loadKernels(OPENCL),
      await context.convertKernels(await ocl.load(OPENCL)),
    ];
    const values = buffer(ramp());
    queue.parallelFor(built, [LENGTH], [values, 0.5]);
    queue.parallelFor(converted, [LENGTH], [values, 2]);
    expect(await values.read()).toEqual(ramp(1, 5));
  });

  test('misuse is refused before anything is enqueued', async () => {
    const values = buffer(ramp());
    let stale: Accessor;
    expect(() => queue.submit((handler) => (stale = handler.access(values)))).toThrow(
      /^group: expected it to give a command/,
    );
    expect(() => queue.memset(stale, 0, BYTES)).toThrow(/accessor of this command group/);
    expect(() => queue.submit((handler) => handler.memset(handler.access(values, 'read'), 0, BYTES))).toThrow(
      /is written/,
    );
    expect(() => queue.memcpy(new Float32Array(2), context.mallocDevice(BYTES), BYTES)).toThrow(/^destination: /);
    expect(() => queue.parallelFor(add, [LENGTH], [values, 1, 2, 0])).toThrow(InvalidArgumentError);
    expect(() => new SyclBuffer(context, { data: ramp(), dtype: 's32' })).toThrow(/^options.data: /);
    expect(await values.read()).toEqual(ramp());
    values.dispose();
    expect(() => queue.submit((handler) => handler.access(values))).toThrow(DisposedError);
  });
});

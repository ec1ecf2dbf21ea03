// Each check of the interpreter fires on a faulty kernel, and stays quiet on its nearest correct one.
import { BuildError, InvalidArgumentError } from '@tsdnn/core';
import { describe, expect, it } from 'vitest';
import { type GlobalBuffer, KernelBuilder, type Value } from '../src/index.js';
import { KernelFaultError, openInterpreterEngine } from '../src/interpreter/index.js';
import { type RunOptions, runKernel } from './run-kernel.js';

type Build = (k: KernelBuilder, data: GlobalBuffer, thread: Value) => void;

/** Runs groups of 4 threads on 16 integers, which every buffer is bound to. Gives the error, if there is one. */
async function attempt(build: Build, options: RunOptions = {}, changes = {}) {
  await using engine = await openInterpreterEngine({ schedule: 'work-group' });
  const k = new KernelBuilder('faulty', [4, 1, 1]);
  build(k, k.buffer('s32', 'write'), k.thread(0));
  const kernel = { ...k.finish([]), ...changes };
  const data = new Int32Array(16);
  return await runKernel(
    engine,
    kernel,
    kernel.buffers.map(() => data),
    options,
  ).catch((error) => error);
}

async function expectFault(check: string, message: string | RegExp, ...given: Parameters<typeof attempt>) {
  const error = await attempt(...given);
  expect(error).toBeInstanceOf(KernelFaultError);
  expect(error).toMatchObject({ check, message: expect.stringMatching(message) });
}

const expectClean = async (...given: Parameters<typeof attempt>) => expect(await attempt(...given)).toBeUndefined();

describe('bounds and alignment', () => {
  it('names the kernel, the operation, the buffer, the position, the group and the thread', async () => {
    const build: Build = (k, data, thread) => k.store(data, k.add(k.mul(k.group(1), 14), thread), 1);
    expect((await attempt(build, { groups: [1, 2] })).message).toBe(
      'kernel faulty: global0[16] is out of bounds: the buffer has 16 elements, ' +
        'at "store global0[%4], 1" in group (0, 1, 0), thread (2, 0, 0)',
    );
  });

  it('refuses positions before a buffer, even inside its storage', () =>
    expectFault('out-of-bounds', /global0\[-1\]/, (k, data) => k.load(data, -1), { offsets: [16] }));

  it('checks each lane that is on, and only those', async () => {
    const load =
      (count: number): Build =>
      (k, data) =>
        k.load(data, 0, { lanes: 4, mask: k.firstLanes(count, 4) });
    const gather: Build = (k, data) => k.gather(data, 1, k.mul(k.laneNumbers(4), 5));
    await expectFault('out-of-bounds', /global0\[16\]/, gather);
    const inLocal =
      (count: number): Build =>
      (k) =>
        k.store(k.local('f32', 3), 0, 1, { lanes: 4, mask: k.firstLanes(count, 4) });
    await expectFault('out-of-bounds', /local0\[3\]/, inLocal(4));
    await expectClean(inLocal(3));
    await expectClean(load(0), { offsets: [64] });
  });

  it('wants a vector aligned, in its position and in its buffer', async () => {
    await expectFault('misaligned', /global0\[2\].*multiple of 4/, (k, data) => k.load(data, 2, { lanes: 4 }));
    await expectFault('misaligned', /starts at byte 8/, (k, data) => k.load(data, 0, { lanes: 4 }), { offsets: [8] });
    await expectFault('misaligned', /starts at byte 2/, (k, data) => k.load(data, 0), { offsets: [2] });
    await expectClean((k, data) => k.load(data, 2, { lanes: 2 }), { offsets: [8] });
  });
});

describe('local memory', () => {
  /** Each thread writes its cell, reads its neighbour's, and writes its own again. */
  const exchange =
    (first: boolean, second: boolean): Build =>
    (k, _, thread) => {
      const cells = k.local('s32', 4);
      k.store(cells, thread, 1);
      if (first) k.barrier();
      k.load(cells, k.xor(thread, 1));
      if (second) k.barrier();
      k.store(cells, thread, 2);
    };

  it('finds a missing barrier before a read, and after one', async () => {
    await expectFault('race', /local0\[1\] is in a race with a write by .*thread \(1, 0, 0\)/, exchange(false, true));
    await expectFault('race', /local0\[0\] is in a race with a read by .*thread \(1, 0, 0\)/, exchange(true, false));
    await expectClean(exchange(true, true), { groups: [3] });
  });

  it('finds a read of what only an earlier group wrote', () => {
    const build: Build = (k, _, thread) => {
      const cells = k.local('f32', 4);
      k.if(k.eq(k.group(0), 0), () => k.store(cells, thread, 1));
      k.load(cells, thread);
    };
    return expectFault('uninitialized', /local0\[0\].*group \(1, 0, 0\)/, build, { groups: [2] });
  });

  it('finds a barrier that some threads miss', async () => {
    const inBranch: Build = (k, _, thread) => k.if(k.ne(thread, 2), () => k.barrier());
    await expectFault('divergent-barrier', /only 3 of 4.*thread \(2, 0, 0\)/, inBranch);
    await expectFault('divergent-barrier', /only 2 of 4/, (k, _, thread) => k.loop(thread, 6, 4, () => k.barrier()));
    await expectClean((k) => k.if(k.eq(k.group(0), 1), () => k.barrier()), { groups: [2] });
  });
});

describe('global memory', () => {
  it('lets threads store the same bits to one place, and nothing else', async () => {
    await expectClean((k, data) => k.store(data, 0, 5), { groups: [3] });
    await expectFault('race', /with a write/, (k, data, thread) => k.store(data, 0, k.convert(thread, 's32')));
    await expectFault('race', /with a write by another thread/, (k, data) => {
      k.store(data, 0, 5);
      k.load(data, 0);
    });
  });

  it('finds races between groups', () => {
    const build: Build = (k, data, thread) => k.store(data, thread, k.add(k.load(data, thread), 1));
    return expectFault('race', /by group \(0, 0, 0\).* in group \(1, 0, 0\)/, build, { groups: [2] });
  });

  it('does not let a barrier order global memory', () =>
    expectFault('race', /global0\[1\]/, (k, data, thread) => {
      k.store(data, thread, 1);
      k.barrier();
      k.load(data, k.xor(thread, 1));
    }));

  it('sees through buffers that share a storage', async () => {
    await expectFault('race', /global0\[0\].*with a read/, (k, data, thread) => {
      k.load(k.buffer('u8', 'read'), thread);
      k.store(data, thread, 1);
    });
    await expectFault('aliasing', /global1\[0\]/, (k, data, thread) => {
      k.store(data, thread, 1);
      k.load(k.buffer('s32', 'read'), thread);
    });
    await expectClean((k, data, thread) => k.store(data, thread, k.load(k.buffer('s32', 'read'), thread)));
  });
});

describe('integers', () => {
  it('holds arguments and launches to their declared bounds', async () => {
    await expectFault('out-of-range', /11 is outside the range 0..10/, (k) => k.scalar(0, 10), { scalars: [11] });
    await expectFault('out-of-range', /2 is outside the range 0..1/, (k) => k.group(0, 2), { groups: [3] });
  });

  it('finds an index that is wider than the kernel says', async () => {
    const square: Build = (k) => k.mul(k.scalar(), k.scalar());
    await expectFault('out-of-range', /32-bit/, square, { scalars: [2 ** 16, 2 ** 15] }, { indexBits: 32 });
    await expectFault('out-of-range', /64-bit/, square, { scalars: [2 ** 32, 2 ** 32] });
    await expectClean(square, { scalars: [2 ** 16, 2 ** 15] });
  });

  it.each([
    ['index', 'div', -1, 2],
    ['index', 'rem', 1, 0],
    ['index', 'div', 1, -2],
    ['s64', 'div', 1, 0],
    ['s64', 'rem', 1, -1],
  ] as const)('refuses the %s %s of %d by %d', (type, operation, ...scalars) => {
    const build: Build = (k) => k[operation](k.convert(k.scalar(), type), k.convert(k.scalar(), type));
    return expectFault('bad-division', `divides ${scalars[0]} by ${scalars[1]}`, build, { scalars });
  });
});

describe('loading', () => {
  const leak: Build = (k, data, thread) => {
    let inner: Value;
    k.if(k.lt(thread, 2), () => {
      inner = k.load(data, thread);
    });
    k.store(data, thread, inner);
  };

  it.each<[string, Build]>([
    ['is used outside the block', leak],
    ['expected 2 or 4', (k, data) => k.load(data, 0, { lanes: 8 })],
    ['div does not take s32, s32', (k, data) => k.div(k.load(data, 0), 3)],
    ['bitcast does not take index', (k, _, thread) => k.bitcast(thread, 'f32')],
    ['the immediate 32 is out of range', (k, data) => k.shiftLeft(k.load(data, 0), 32)],
    ['the immediate 3 is out of range', (k) => k.swapLanes(k.laneNumbers(4), 3)],
    ['a variable is the first operand', (k, _, thread) => k.read(thread)],
  ])('refuses a kernel where %s', async (message, build) => {
    const error = await attempt(build);
    expect(error).toBeInstanceOf(BuildError);
    expect(error.message).toContain(message);
  });

  it('refuses what only the other schedule has', async () => {
    await using engine = await openInterpreterEngine({ vectorBytes: 16 });
    const k = new KernelBuilder('extracts');
    k.extract(k.laneNumbers(4), 1);
    await expect(runKernel(engine, k.finish([]), [])).rejects.toThrow('the vector schedule has no such instruction');
  });
});

describe('the engine', () => {
  it('imitates the device that it is asked for', async () => {
    await using gpu = await openInterpreterEngine({ schedule: 'work-group' });
    await using cpu = await openInterpreterEngine({ schedule: 'vector', vectorBytes: 32, level2Bytes: 4096 });
    expect(gpu.capabilities).toMatchObject({
      codeFormat: 'ir',
      computeUnits: 132,
      subgroupSize: 32,
      slowCompilation: true,
    });
    expect(cpu.capabilities).toMatchObject({ vectorBytes: 32, vectorRegisters: 16, level2Bytes: 4096 });
  });

  it.each([
    { schedule: 'gpu' },
    { vectorBytes: 24 },
    { computeUnits: 0 },
    { subgroupSize: 32 },
    { slowCompilation: 1 },
    null,
  ])('refuses the options %j', (options) =>
    expect(openInterpreterEngine(options)).rejects.toThrow(InvalidArgumentError),
  );

  it('poisons fresh storage, and stays usable after a fault', async () => {
    await using engine = await openInterpreterEngine();
    const k = new KernelBuilder('faulty');
    k.store(k.buffer('f32', 'write'), 1, 0);
    await expect(runKernel(engine, k.finish(), [new Float32Array(1)])).rejects.toThrow(KernelFaultError);
    const bytes = await engine.stream.read({ storage: engine.allocate(8) }, 8);
    expect([...new Float32Array(bytes)]).toEqual([NaN, NaN]);
  });
});

// What the adapter asks of the operating system, as /proc shows it.
import { readdirSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import type { Engine, MemoryStorage } from '@tsdnn/core';
import { describe, expect, it } from 'vitest';
import { openCpuEngine } from '../src/index.js';

/** Stores three addresses in the first buffer: the code's, the second buffer's and the local memory's. */
const REPORT_ADDRESSES = Uint8Array.from([
  ...[0x48, 0x8b, 0x07], // mov rax, [rdi]
  ...[0x48, 0x8d, 0x0d, 0, 0, 0, 0], // lea rcx, [rip]
  ...[0x48, 0x89, 0x08], // mov [rax], rcx
  ...[0x48, 0x8b, 0x4f, 0x08], // mov rcx, [rdi + 8]
  ...[0x48, 0x89, 0x48, 0x08], // mov [rax + 8], rcx
  ...[0x4c, 0x89, 0x40, 0x10], // mov [rax + 16], r8
  0xc3, // ret
]);
const BREAKPOINT = 0xcc;
const LOCAL_BYTES = 192;
const HUGE_PAGE = 2 ** 21;

async function recordReport(engine: Engine, storage: MemoryStorage, estimatedMicroseconds?: number) {
  const [kernel] = await engine.load({
    format: 'x64',
    bytes: Uint8Array.of(BREAKPOINT, ...REPORT_ADDRESSES),
    kernels: [
      {
        name: 'report',
        buffers: ['write', 'read'],
        scalars: 0,
        groupSize: [1, 1, 1],
        localMemoryBytes: LOCAL_BYTES,
        entryOffset: 1,
      },
    ],
  });
  const output = { storage: engine.allocate(24) };
  const plan = engine.record({
    launches: [{ kernel, buffers: [output, { storage }], groups: [] }],
    estimatedMicroseconds,
  });
  kernel.dispose();
  return { plan, output };
}

async function findAddresses(engine: Engine, storage = engine.allocate(0)) {
  const { plan, output } = await recordReport(engine, storage);
  engine.stream.run(plan, { buffers: [] });
  const [code, buffer, local] = [...new BigUint64Array(await engine.stream.read(output, 24))].map(Number);
  return { code, buffer, local, plan };
}

function permissionsAt(address: number) {
  const mappings = readFileSync('/proc/self/maps', 'utf8').matchAll(/^(\w+)-(\w+) (...)/gm);
  return [...mappings].find(([, start, end]) => address >= Number(`0x${start}`) && address < Number(`0x${end}`))?.[3];
}

/** The state of each thread of a pool, and how often it has left a core. */
function inspectPoolThreads() {
  return readdirSync('/proc/self/task')
    .map((id) => readFileSync(`/proc/self/task/${id}/status`, 'utf8'))
    .filter((status) => status.startsWith('Name:\ttsdnn-cpu'))
    .map((status) => ({ state: /^State:\s(.)/m.exec(status)?.[1], switches: status.match(/ctxt_switches.*/g) }));
}

describe('memory', () => {
  it('never has code writable, and unmaps it with its last user', async () => {
    await using engine = await openCpuEngine();
    const { code, buffer, local, plan } = await findAddresses(engine);
    expect([code, buffer, local].map(permissionsAt)).toEqual(['r-x', 'rw-', 'rw-']);
    plan.dispose();
    expect(permissionsAt(code)).not.toBe('r-x');
  });

  it('aligns storages to cache lines, and large ones to huge pages', async () => {
    await using engine = await openCpuEngine({ guardPages: 'none' });
    for (const size of [1, 65, 100_003]) {
      const { buffer, local } = await findAddresses(engine, engine.allocate(size));
      expect([buffer % 64, local % 64]).toEqual([0, 0]);
    }
    expect((await findAddresses(engine, engine.allocate(5_000_000))).buffer % HUGE_PAGE).toBe(0);
  });

  it('joins freed neighbours, so that a larger storage fits in their place', async () => {
    await using engine = await openCpuEngine({ guardPages: 'none' });
    const storages = [1, 2, 3].map(() => engine.allocate(6400));
    const { buffer: start, plan } = await findAddresses(engine, storages[0]);
    for (const resource of [plan, storages[0], storages[2], storages[1]]) resource.dispose();
    expect((await findAddresses(engine, engine.allocate(3 * 6400))).buffer).toBe(start);
  });

  it('unmaps empty regions, unless they were needed again right after that', async () => {
    await using engine = await openCpuEngine({ guardPages: 'none' });
    const countKept = () => {
      // Four fill a region.
      const storages = Array.from({ length: 12 }, () => engine.allocate(2 * HUGE_PAGE));
      const addresses = storages.map((storage) => Number(Object.values(storage.getHandle())[0]));
      for (const storage of storages) storage.dispose();
      return addresses.filter((address) => permissionsAt(address) === 'rw-').length;
    };
    expect([countKept(), countKept()]).toEqual([4, 12]);
  });

  it('puts guard pages right after allocations, and NaN in them', async () => {
    await using engine = await openCpuEngine({ guardPages: 'after' });
    const storage = engine.allocate(640);
    const { buffer, local } = await findAddresses(engine, storage);
    const edges = [buffer + 639, buffer + 640, local + LOCAL_BYTES - 1, local + LOCAL_BYTES];
    expect(edges.map(permissionsAt)).toEqual(['rw-', '---', 'rw-', '---']);
    expect(new Float32Array(await engine.stream.read({ storage }, 640)).every(Number.isNaN)).toBe(true);
  });

  it('puts guard pages right before allocations', async () => {
    await using engine = await openCpuEngine({ guardPages: 'before' });
    const { buffer, local } = await findAddresses(engine, engine.allocate(640));
    expect([buffer - 1, buffer, local - 1, local].map(permissionsAt)).toEqual(['---', 'rw-', '---', 'rw-']);
  });
});

describe('the pool', () => {
  it('sleeps when idle, and is gone after disposal', async () => {
    const engine = await openCpuEngine({ threads: 3 });
    await findAddresses(engine);
    await expect
      .poll(() => inspectPoolThreads().map(({ state }) => state), { timeout: 30_000 })
      .toEqual(['S', 'S', 'S']);
    await setTimeout(10);
    const asleep = inspectPoolThreads();
    await setTimeout(50);
    expect(inspectPoolThreads()).toEqual(asleep);
    engine.dispose();
    await setTimeout(10);
    expect(inspectPoolThreads()).toEqual([]);
  });

  it('leaves no thread pinned after keeping them apart', async () => {
    await using engine = await openCpuEngine({ threads: 2 });
    const { plan } = await recordReport(engine, engine.allocate(0));
    for (let run = 0; run < 50; run++) await Promise.all([engine.stream.run(plan, { buffers: [] }), setTimeout(1)]);
    const allowedOf = (id: string) =>
      /^Cpus_allowed:.*/m.exec(readFileSync(`/proc/self/task/${id}/status`, 'utf8'))?.[0];
    await expect.poll(() => new Set(readdirSync('/proc/self/task').map(allowedOf)).size).toBe(1);
  });

  it('leaves a plan that proves short to the calling thread, but lets the event loop turn', async () => {
    await using engine = await openCpuEngine({ threads: 2 });
    const { plan } = await recordReport(engine, engine.allocate(0), 1000);
    const run = () => engine.stream.run(plan, { buffers: [] });
    // Only a run that was handed over has a completion to ask.
    const wasHandedOver = async (event = run()) => {
      await event;
      return Reflect.get(event, 'completion') !== undefined;
    };
    expect(await wasHandedOver()).toBe(true);
    await expect.poll(wasHandedOver).toBe(false);
    while (!(await wasHandedOver()));
  });

  it('takes the first command on a new huge page, once there is more than one region', async () => {
    await using engine = await openCpuEngine({ guardPages: 'none' });
    const handedOver: boolean[] = [];
    for (const size of [...Array(4).fill(2 * HUGE_PAGE), 64, 64]) {
      const binding = { storage: engine.allocate(size) };
      for (const byte of [1, 2]) {
        const event = engine.stream.fill(binding, byte, 64);
        await event;
        handedOver.push(Reflect.get(event, 'completion') !== undefined);
      }
    }
    expect(handedOver.map(Number).join('')).toBe('000000001000');
  });

  it('leaves a short plan to the calling thread', async () => {
    await using engine = await openCpuEngine({ threads: 2 });
    const { plan } = await recordReport(engine, engine.allocate(0), 150);
    expect(engine.stream.run(plan, { buffers: [] }).ended).toBe(true);
  });
});

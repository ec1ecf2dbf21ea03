// Another addon's context, queue, memory and events, with a primitive that computes in that memory.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { type DataHandle, DeviceError, type Engine, InvalidArgumentError, Memory } from '@tsdnn/core';
import { describeEltwise } from '@tsdnn/primitives';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { describeIfInstalled } from '../../../../tools/test/installed.js';
import { openOclEngine } from '../src/index.js';
import { index, memories } from './memories.js';

const BUILD_ADDON = fileURLToPath(new URL('../../native/bin/build-addon.mjs', import.meta.url));

/** The size of the addon's allocation. */
const BYTES = 1024;
const VALUES = Float32Array.from({ length: BYTES / 4 }, (_, at) => Math.sin(at) * at);

interface Foreign {
  open(device: bigint, memory: string): [context: bigint, queue: bigint, allocation: bigint];
  writeBehindGate(values: Float32Array): [event: bigint];
  openGate(): void;
  read(values: Float32Array, after: bigint): void;
  createEvent(): [event: bigint];
  failEvent(event: bigint): void;
  close(): void;
}

let foreign: Foreign;
let stranger: Engine;

it('refuses a context without its device', async () => {
  await expect(openOclEngine({ native: { context: 1n } })).rejects.toMatchObject({ argument: 'native.device' });
});

if (memories.length > 0) {
  describeIfInstalled('/usr/include/CL/cl_ext.h', 'opencl-c-headers', () => {
    beforeAll(async () => {
      const folder = mkdtempSync(join(tmpdir(), 'tsdnn-interop-'));
      execFileSync(process.execPath, [BUILD_ADDON, 'foreign', folder], { cwd: new URL('interop', import.meta.url) });
      foreign = createRequire(import.meta.url)(join(folder, 'foreign.node'));
      rmSync(folder, { recursive: true });
      stranger = await openOclEngine({ index });
    });
    afterAll(() => stranger.dispose());
    describe.each(memories)('foreign %s', describeSharing);
  });
}

function describeSharing(memory: (typeof memories)[number]) {
  let engine: Engine;
  let queue: bigint;
  let handle: DataHandle;

  beforeAll(async () => {
    const { device } = stranger.native;
    const [context, ownQueue, allocation] = foreign.open(device, memory);
    [queue, handle] = [ownQueue, memory === 'buffers' ? { buffer: allocation } : { pointer: allocation }];
    engine = await openOclEngine({ native: { device, context }, memory });
    expect(engine.native).toEqual({ ...stranger.native, context });
  });
  afterAll(async () => {
    await engine[Symbol.asyncDispose]();
    foreign.close();
  });

  it.each(['events', 'queue'])('is computed in, in the order of its %s', async (order) => {
    const layout = { shape: [VALUES.length] };
    using storage = engine.borrow(handle, BYTES);
    expect(storage.kind).toBe(memory === 'svm' ? 'unknown' : 'device');
    using tensor = Memory.borrow(storage, layout);
    using relu = await describeEltwise(engine, { algorithm: 'relu', src: layout }).compile();
    using stream = engine.createStream(order === 'queue' ? { native: queue } : { order: 'out-of-order' });

    const [written] = foreign.writeBehindGate(VALUES);
    const waitFor = order === 'events' ? [stream.importEvent(written)] : [];
    const computed = relu.execute({ src: tensor, dst: tensor }, { stream, waitFor });
    using done = await stream.exportEvent([computed]);
    await setTimeout(20);
    const endedEarly = computed.ended;
    foreign.openGate();
    const result = new Float32Array(VALUES.length).fill(Number.NaN);
    foreign.read(result, done.handle);
    expect(endedEarly).toBe(false);
    expect(result).toEqual(VALUES.map((value) => Math.max(value, 0)));
  });

  it("is copied to and from an engine's own memory, however that engine keeps it", async () => {
    await using other = await openOclEngine({
      native: engine.native,
      memory: memory === 'buffers' ? memories[0] : memory,
    });
    using borrowed = other.borrow(handle, BYTES);
    using own = other.allocate(BYTES, { contents: VALUES });
    other.stream.copy({ storage: borrowed }, { storage: own }, BYTES);
    using clone = borrowed.clone();
    expect(new Float32Array(await other.stream.read({ storage: clone }, BYTES))).toEqual(VALUES);
  });

  it('is refused by an engine of another context, and past its end', async () => {
    using event = await engine.stream.exportEvent();
    await expect(stranger.stream.importEvent(event.handle)).rejects.toThrow(InvalidArgumentError);
    expect(() => stranger.createStream({ native: queue })).toThrow(InvalidArgumentError);
    // OpenCL can tell nothing of an SVM pointer.
    if (memory === 'svm') return;
    expect(() => stranger.borrow(handle, BYTES)).toThrow(InvalidArgumentError);
    expect(() => engine.borrow(handle, 2 ** 20)).toThrow(`handle: expected room for ${2 ** 20} bytes`);
  });

  // It comes last, since OpenCL lets a driver give up the whole context after such a failure.
  it('rejects all that waits for an event that fails, on any stream', async () => {
    using storage = engine.allocate(4, { contents: 'zeros' });
    using stream = engine.createStream();
    using second = engine.createStream();
    await engine.stream.read({ storage }, 4);
    const [event] = foreign.createEvent();
    const imported = stream.importEvent(event);
    const dependents = [stream, second].map((waiting) => waiting.fill({ storage }, 1, 4, [imported]));
    foreign.failEvent(event);
    for (const dependent of dependents) await expect(dependent).rejects.toThrow(DeviceError);
    await expect(engine.stream.fill({ storage }, 1, 4, [imported])).rejects.toThrow(DeviceError);
  });
}

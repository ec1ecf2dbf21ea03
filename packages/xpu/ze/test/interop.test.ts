// Another addon's context, list, memory and events, with a primitive that computes in that memory.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Memory } from '@tsdnn/core';
import { describeEltwise } from '@tsdnn/primitives';
import { afterEach, beforeAll, beforeEach, describe, expect, it } from 'vitest';
import { describeIfInstalled } from '../../../../tools/test/installed.js';
import { openZeEngine } from '../src/index.js';
import { hasDriver } from './drivers.js';

const BUILD_ADDON = fileURLToPath(new URL('../../native/bin/build-addon.mjs', import.meta.url));

/** They fill the addon's allocation. */
const VALUES = Float32Array.from({ length: 256 }, (_, at) => Math.cos(at) * at);

/** Long enough for a command that does not wait to have run. */
const PAUSE_MILLISECONDS = 20;

interface Foreign {
  open(): Record<'driver' | 'device' | 'context' | 'list' | 'pointer', bigint>;
  writeBehindGate(values: Float32Array): bigint;
  readAfter(event: bigint): void;
  openGate(result: Float32Array): void;
  /** It ends the process if anything is left in the context. */
  close(): void;
}

function describeSharing() {
  let foreign: Foreign;
  let handles: ReturnType<Foreign['open']>;

  beforeAll(() => {
    const folder = mkdtempSync(join(tmpdir(), 'tsdnn-ze-interop-'));
    execFileSync(process.execPath, [BUILD_ADDON, 'foreign', folder], { cwd: new URL('interop', import.meta.url) });
    foreign = createRequire(import.meta.url)(join(folder, 'foreign.node'));
    rmSync(folder, { recursive: true });
  });
  beforeEach(() => {
    handles = foreign.open();
  });
  afterEach(() => foreign.close());

  it.each(['events', 'list'])('is computed in, in the order of its %s', async (order) => {
    const { driver, device, context, list, pointer } = handles;
    await using engine = await openZeEngine({ native: { device, context } });
    expect(engine.native).toEqual({ driver, device, context });
    const layout = { shape: [VALUES.length] };
    const tensor = Memory.borrow(engine.borrow({ pointer }, VALUES.byteLength), layout);
    const relu = await describeEltwise(engine, { algorithm: 'relu', src: layout }).compile();
    const stream = engine.createStream(order === 'list' ? { native: list } : {});

    const written = foreign.writeBehindGate(VALUES);
    const waitFor = order === 'events' ? [stream.importEvent(written)] : [];
    const computed = relu.execute({ src: tensor, dst: tensor }, { stream, waitFor });
    using done = await stream.exportEvent([computed]);
    foreign.readAfter(done.handle);
    await setTimeout(PAUSE_MILLISECONDS);
    const endedEarly = computed.ended;
    const result = new Float32Array(VALUES.length).fill(Number.NaN);
    foreign.openGate(result);
    expect(endedEarly).toBe(false);
    expect(result).toEqual(VALUES.map((value) => Math.max(value, 0)));
  });

  it('has its kind and size looked up', async () => {
    const { device, context, pointer } = handles;
    await using engine = await openZeEngine({ native: { device, context } });
    expect(engine.borrow({ pointer: pointer + 64n }, 64).kind).toBe('device');
    expect(() => engine.borrow({ pointer }, 2 ** 24)).toThrow(`handle: expected room for ${2 ** 24} bytes`);
  });
}

describe.runIf(hasDriver)('foreign memory', () => {
  describeIfInstalled('/usr/include/level_zero/ze_api.h', "Debian's libze-dev", describeSharing);
});

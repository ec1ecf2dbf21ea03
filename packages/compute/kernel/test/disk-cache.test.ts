// The cache on disk and cache blobs, on a device whose compiler is a stand-in. Each engine plays a new process.
import * as files from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BuildError, createEngine, type DeviceInfo, InvalidArgumentError } from '@tsdnn/core';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { dumpKernel, emit, KernelBuilder, KernelCache, loadKernels, saveKernels } from '../src/index.js';
import { openInterpreterEngine } from '../src/interpreter/index.js';

const imitated = await openInterpreterEngine({ schedule: 'work-group' });

let home: string;
let folder: string;

beforeEach(() => {
  home = files.mkdtempSync(join(tmpdir(), 'tsdnn-cache-'));
  folder = join(home, 'tsdnn', 'kernels');
  vi.stubEnv('XDG_CACHE_HOME', home);
  vi.stubEnv('TSDNN_CACHE_DIR', undefined);
});
afterEach(() => {
  vi.unstubAllEnvs();
  files.rmSync(home, { recursive: true });
});

type Changes = Partial<DeviceInfo> & { slowCompilation?: boolean; refusesBinaries?: boolean };

/** A kernel's binary is its source. */
function open({ slowCompilation = true, refusesBinaries = false, ...device }: Changes = {}) {
  return createEngine<{ storage: null; kernel: Uint8Array; plan: null; queue: null }>({
    name: 'slow',
    device: { ...imitated.device, ...device },
    capabilities: { ...imitated.capabilities, codeFormat: 'opencl-c', slowCompilation },
    async load(code) {
      if (code.format === 'binary' && refusesBinaries) throw new BuildError('not a binary of this driver', '');
      return code.kernels.map(() =>
        Buffer.from('source' in code ? code.source : (code as { bytes: Uint8Array }).bytes),
      );
    },
    binaryOf: async (kernel) => new Uint8Array(kernel),
    allocate: () => null,
    record: () => null,
    createQueue: () => null,
    submit: () => undefined,
  });
}

function storing(value: number) {
  const builder = new KernelBuilder('store_value');
  builder.store(builder.buffer('s32', 'write'), 0, value);
  return builder.finish();
}

/** Checks that each kernel is the right one, and returns how many were compiled. */
async function countCompilations(values: number[], changes?: Changes) {
  await using engine = open(changes);
  const cache = KernelCache.of(engine);
  for (const value of values) {
    const lease = cache.acquire(`${value}`, () => ({ kernel: storing(value), details: undefined }));
    expect(new TextDecoder().decode(await (await lease.kernel).binary())).toContain(`${value}`);
  }
  expect(cache.statistics.compilations + cache.statistics.restorations).toBe(values.length);
  return cache.statistics.compilations;
}

const entries = () => files.readdirSync(folder).map((name) => join(folder, name));

it('compiles only what no earlier process has, and keeps it private', async () => {
  expect([await countCompilations([1001, 1002]), await countCompilations([1001, 1002, 1003])]).toEqual([2, 1]);
  expect([folder, ...entries()].map((path) => files.statSync(path).mode & 0o777)).toEqual([0o700, 0o600, 0o600, 0o600]);
});

it.each([{ driver: 'newer' }, { name: 'another' }, { id: 'second' }, { refusesBinaries: true }])(
  'compiles again for %j',
  async (changes) => {
    expect([await countCompilations([1001]), await countCompilations([1001], changes)]).toEqual([1, 1]);
  },
);

it.each<[string, (entry: Buffer, other: Buffer) => Uint8Array]>([
  ['empty', () => Buffer.alloc(0)],
  ['cut short', (entry) => entry.subarray(0, -1)],
  ['changed in one bit', (entry) => entry.with(-9, entry[entry.length - 9] ^ 1)],
  ["another kernel's", (_, other) => other],
  ['no blob at all', () => Buffer.from('notes\r\n'.repeat(20))],
])('rebuilds an entry that is %s', async (_, damage) => {
  await countCompilations([1001, 1002]);
  const [first, second] = entries();
  files.writeFileSync(first, damage(files.readFileSync(first), files.readFileSync(second)));
  expect([await countCompilations([1001, 1002]), await countCompilations([1001, 1002])]).toEqual([1, 0]);
});

it('serves processes that write at once', async () => {
  await Promise.all([1, 2, 3, 4].map(() => countCompilations([1001, 1002])));
  expect([entries().length, await countCompilations([1001, 1002])]).toEqual([2, 0]);
});

it('stays within its limit, keeps what was used last, and leaves other files alone', async () => {
  await countCompilations([1001]);
  const limit = 4 * files.statSync(entries()[0]).size;
  vi.stubEnv('TSDNN_CACHE_BYTES', `${limit}`);
  files.writeFileSync(join(folder, 'notes.txt'), '');
  for (let value = 1002; value < 1010; value++) {
    for (const path of entries()) files.utimesSync(path, 0, files.statSync(path).mtimeMs / 1000 - 10);
    expect(await countCompilations([1001, value])).toBe(1);
    expect(entries().reduce((sum, path) => sum + files.statSync(path).size, 0)).toBeLessThanOrEqual(limit);
  }
  expect(await countCompilations([1002])).toBe(1);
  expect(files.readdirSync(folder)).toContain('notes.txt');
});

it('neither reads nor writes a folder that others can write', async () => {
  await countCompilations([1001]);
  files.chmodSync(folder, 0o777);
  expect([await countCompilations([1001, 1002]), entries().length]).toEqual([2, 1]);
});

it('does without a folder that it cannot make', async () => {
  files.writeFileSync(join(home, 'tsdnn'), '');
  expect([await countCompilations([1001]), await countCompilations([1001])]).toEqual([1, 1]);
});

it('can be moved and turned off, and is not used where compiling is fast', async () => {
  await countCompilations([1001], { slowCompilation: false });
  vi.stubEnv('TSDNN_CACHE_DIR', 'off');
  await countCompilations([1001]);
  vi.stubEnv('TSDNN_CACHE_DIR', join(home, 'elsewhere'));
  await countCompilations([1001]);
  expect(files.readdirSync(home)).toEqual(['elsewhere']);
  vi.stubEnv('TSDNN_CACHE_BYTES', '1 GB');
  await expect(countCompilations([1001])).rejects.toMatchObject({ argument: 'TSDNN_CACHE_BYTES' });
});

it("refuses another driver's blob, and what is no blob", async () => {
  await using engine = open();
  await using newer = open({ driver: 'newer' });
  const blob = await saveKernels(await engine.load(emit(storing(1001), engine.capabilities)));
  await expect(loadKernels(newer, blob)).rejects.toThrow(/^blob: expected a blob made for .* with newer/);
  await expect(loadKernels(engine, 'text' as never)).rejects.toThrow(InvalidArgumentError);
  await expect(saveKernels([])).rejects.toThrow(InvalidArgumentError);
});

it("dumps a kernel's binary", async () => {
  await using engine = open();
  const [kernel] = await engine.load(emit(storing(1001), engine.capabilities));
  const path = await dumpKernel(kernel, folder);
  expect([path, new Uint8Array(files.readFileSync(path))]).toEqual([entries()[0], await kernel.binary()]);
  await expect(dumpKernel(kernel, path)).rejects.toMatchObject({ argument: 'folder' });
});

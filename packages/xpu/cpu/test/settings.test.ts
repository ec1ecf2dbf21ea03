import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { InvalidArgumentError, UnavailableError } from '@tsdnn/core';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { type CpuEngineOptions, listCpuDevices, openCpuEngine } from '../src/index.js';

const flags = /^flags\s*:(.*)$/m.exec(readFileSync('/proc/cpuinfo', 'utf8'))?.[1].split(' ') ?? [];
const hasAvx512 = ['avx512f', 'avx512bw', 'avx512dq', 'avx512vl'].every((flag) => flags.includes(flag));
const present = (names) => Object.keys(names).filter((name) => flags.includes(names[name]));
const AVX2 = {
  features: ['avx2', 'f64', ...present({ f16: 'f16c', 'dot-bytes': 'avx_vnni' })],
  vectorBytes: 32,
  vectorRegisters: 16,
};
const AVX512 = {
  features: [
    'avx2',
    'avx512',
    'f64',
    ...present({ f16: 'f16c', 'dot-bytes': 'avx512_vnni', permutes: 'avx512f', 'dot-bfloats': 'avx512_bf16' }),
  ],
  vectorBytes: 64,
  vectorRegisters: 32,
};
const WIDEST = hasAvx512 ? AVX512 : AVX2;

async function capabilitiesOf(options?: CpuEngineOptions) {
  using engine = await openCpuEngine(options);
  expect(listCpuDevices()).toEqual([engine.device]);
  return engine.capabilities;
}

beforeEach(() => {
  vi.stubEnv('TSDNN_THREADS', '');
  vi.stubEnv('TSDNN_MAX_CPU_ISA', '');
});
afterEach(() => vi.unstubAllEnvs());

describe('settings', () => {
  it('default to what the machine has', async () => {
    const capabilities = await capabilitiesOf();
    expect(capabilities).toMatchObject(WIDEST);
    expect(capabilities.computeUnits).toBeLessThanOrEqual(availableParallelism() + 1);
  });

  it('come from the options before the environment', async () => {
    vi.stubEnv('TSDNN_THREADS', ' 3\r');
    vi.stubEnv('TSDNN_MAX_CPU_ISA', 'AVX2');
    expect(await capabilitiesOf()).toMatchObject({ ...AVX2, computeUnits: 3 });
    expect(await capabilitiesOf({ threads: 5, maxIsa: 'avx512' })).toMatchObject({ ...WIDEST, computeUnits: 5 });
  });

  it.each([
    ['threads', { threads: 0 }],
    ['threads', { threads: 1e6 }],
    ['threads', { threads: '2' }],
    ['maxIsa', { maxIsa: 'sse2' }],
    ['index', { index: -1 }],
    ['options', { thread: 2 }],
  ])('blame %s for %j', async (argument, options) => {
    const opening = openCpuEngine(options as never);
    await expect(opening).rejects.toThrow(InvalidArgumentError);
    await expect(opening).rejects.toMatchObject({ argument });
  });

  it.each(['TSDNN_THREADS', 'TSDNN_MAX_CPU_ISA', 'TSDNN_GUARD_PAGES'])('blame a bad %s', async (argument) => {
    vi.stubEnv(argument, 'many');
    await expect(openCpuEngine()).rejects.toMatchObject({ argument });
  });

  it('know one device', async () => {
    await expect(openCpuEngine({ index: 1 })).rejects.toThrow(UnavailableError);
  });
});

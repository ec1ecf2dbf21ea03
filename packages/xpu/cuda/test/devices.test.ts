// What needs no GPU.
import { execFileSync } from 'node:child_process';
import { describe, expect, it } from 'vitest';
import type { DeviceFacts } from '../src/addon.js';
import { describeDevices } from '../src/devices.js';
import { openCudaEngine } from '../src/index.js';

const FACTS: DeviceFacts = {
  device: 0,
  name: 'Device',
  uuid: Uint8Array.from({ length: 16 }, (_, at) => at * 17),
  driverVersion: 12_040,
  memoryBytes: 2 ** 34,
  majorVersion: 8,
  minorVersion: 6,
  computeUnits: 28,
  localMemoryBytes: 101_376,
  maxGroupSize: 1024,
  maxGroupsX: 2 ** 31 - 1,
  maxGroupsY: 65_535,
  maxGroupsZ: 65_534,
  warpSize: 32,
};

describe('devices', () => {
  it('are described from what the driver says', () => {
    expect(describeDevices([FACTS])).toMatchObject([
      {
        info: { engine: 'cuda:0', id: '00112233445566778899aabbccddeeff', kind: 'gpu', driver: 'CUDA 12.4' },
        capabilities: {
          codeFormat: 'ptx',
          features: ['sm_86', 'f64', 'wide-vectors', 'special-floats', 'async-copies'],
          maxGroups: [2 ** 31 - 1, 65_535, 65_534],
        },
      },
    ]);
  });

  it('get no newer instructions than a cap allows, and none that they lack', () => {
    const capped = (majorVersion: number, newest: 'sm_60' | 'sm_80') =>
      describeDevices([{ ...FACTS, majorVersion, minorVersion: 0 }], newest)[0].capabilities;
    expect(capped(9, 'sm_80')).toEqual(describeDevices([{ ...FACTS, minorVersion: 0 }])[0].capabilities);
    expect(capped(9, 'sm_60').matrixUnits).toEqual([]);
    expect(capped(7, 'sm_80').features).toContain('sm_70');
  });

  it.each([
    [9, 12_040, ['early-starts', 'bulk-copies'], 128],
    [9, 12_020, [], 32],
    [10, 13_000, ['early-starts'], 32],
  ])('of version %i have under the driver %i the features %j', (majorVersion, driverVersion, features, threads) => {
    const [{ capabilities }] = describeDevices([{ ...FACTS, majorVersion, minorVersion: 0, driverVersion }]);
    expect(capabilities.features.filter((feature) => /early|bulk/.test(feature))).toEqual(features);
    expect(capabilities.matrixUnits?.[0].threads).toBe(threads);
  });

  it('are numbered without those that are too old', () => {
    const devices = describeDevices([5, 6, 3, 9].map((majorVersion, device) => ({ ...FACTS, majorVersion, device })));
    expect(devices.map(({ info, device }) => [info.engine, device])).toEqual([
      ['cuda:0', 1],
      ['cuda:1', 3],
    ]);
  });

  it('are none without a GPU, and opening one says what it needs', () => {
    const script = `
      import { listCudaDevices, openCudaEngine } from '@tsdnn/cuda';
      const { code, message } = await openCudaEngine().catch((error) => error);
      console.log(JSON.stringify({ devices: listCudaDevices(), code, message }));`;
    const output = execFileSync(process.execPath, ['--input-type=module', '--eval', script], {
      cwd: new URL('..', import.meta.url),
      env: { ...process.env, CUDA_VISIBLE_DEVICES: '-1' },
    });
    const message = expect.stringContaining('needs an NVIDIA GPU');
    expect(JSON.parse(`${output}`)).toEqual({ devices: [], code: 'unavailable', message });
  });

  it.each([
    [{ index: 0.5 }, 'index'],
    [{ maxArchitecture: 'sm_70' }, 'maxArchitecture'],
    [{ threads: 2 }, 'options'],
    [{ native: { queue: 1n } }, 'native'],
    [{ native: { context: 1 } }, 'native.context'],
    [{ native: { context: 1n }, index: 0 }, 'index'],
  ])('refuse the options %o', async (options, argument) => {
    await expect(openCudaEngine(options as never)).rejects.toMatchObject({ argument });
  });
});

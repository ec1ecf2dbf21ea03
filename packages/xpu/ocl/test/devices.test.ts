// What needs no OpenCL driver.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { WARP_UNITS } from '@tsdnn/core';
import { describe, expect, it, onTestFinished } from 'vitest';
import type { DeviceFacts } from '../src/addon.js';
import { describeDevices } from '../src/devices.js';
import { openOclEngine } from '../src/index.js';

const FACTS: DeviceFacts = {
  kind: 'gpu',
  name: 'Device ',
  vendor: 'Vendor',
  platform: 'Platform',
  driverVersion: '1.0',
  extensions: 'cl_khr_fp64  cl_khr_icd ',
  memoryBytes: 2 ** 32,
  maxAllocationBytes: 2 ** 30,
  localMemoryBytes: 2 ** 15,
  alignmentBits: 4096,
  computeUnits: 4,
  maxGroupSize: 256,
  maxParameterBytes: 1024,
  warpSize: 0,
  nvidiaVersion: 0,
  subgroupSizes: [],
  preferredGroupMultiple: 0,
  handle: 1n,
  uuid: new Uint8Array(16),
  hasUsm: false,
  hasSvm: false,
};

describe('devices', () => {
  it("are numbered GPUs first, and otherwise in the driver's order", () => {
    const kinds = ['cpu', 'gpu', 'other', 'gpu'] as const;
    const devices = describeDevices(kinds.map((kind) => ({ ...FACTS, kind })));
    expect(devices.map(({ info, position }) => [info.engine, position])).toEqual([
      ['ocl:0', 1],
      ['ocl:1', 3],
      ['ocl:2', 2],
      ['ocl:3', 0],
    ]);
  });

  it.each([
    [
      {},
      {
        subgroupSize: 32,
        alignment: 512,
        maxKernelBuffers: 32,
        features: ['cl_khr_fp64', 'f64', 'cl_khr_icd', 'wide-vectors'],
      },
    ],
    [
      { extensions: '', warpSize: 32, nvidiaVersion: 90 },
      {
        swappingThreads: 32,
        features: ['wide-vectors', 'sm_90', 'special-floats', 'async-copies', 'ptx-binaries'],
        matrixUnits: WARP_UNITS,
      },
    ],
    [
      { extensions: 'cl_intel_subgroup_matrix_multiply_accumulate', subgroupSizes: [32, 16] },
      { matrixUnits: [['f16'], ['bf16'], ['s8', 'u8']].map((types) => ({ types, threads: 16, columns: 16 })) },
    ],
    [{ warpSize: 64, preferredGroupMultiple: 16 }, { subgroupSize: 64 }],
    [{ preferredGroupMultiple: 8 }, { subgroupSize: 8 }],
    [{ preferredGroupMultiple: 128 }, { subgroupSize: 32 }],
    [{ alignmentBits: 128 }, { alignment: 64 }],
  ])('with %j have %j', (facts, capabilities) => {
    expect(describeDevices([{ ...FACTS, ...facts }])[0].capabilities).toMatchObject(capabilities);
  });

  it('have ids of their own, from the UUID where there is one', () => {
    const uuid = Uint8Array.from({ length: 16 }, (_, index) => index);
    expect(describeDevices([FACTS, { ...FACTS, uuid }, FACTS]).map(({ info }) => info.id)).toEqual([
      'Platform: Device',
      '000102030405060708090a0b0c0d0e0f',
      'Platform: Device #2',
    ]);
  });

  it.each([
    [{}, ['buffers']],
    [{ hasSvm: true }, ['buffers', 'svm']],
    [{ hasUsm: true, hasSvm: true }, ['usm', 'buffers', 'svm']],
  ])('with %j offer %j', (facts, memories) => {
    expect(describeDevices([{ ...FACTS, ...facts }])[0].memories).toEqual(memories);
  });

  it('are none without a driver, and opening one says how to get it', () => {
    const noDrivers = mkdtempSync(join(tmpdir(), 'tsdnn-vendors-'));
    onTestFinished(() => rmSync(noDrivers, { recursive: true }));
    const script = `
      import { listOclDevices, openOclEngine } from '@tsdnn/ocl';
      const { code, message } = await openOclEngine().catch((error) => error);
      console.log(JSON.stringify({ devices: listOclDevices(), code, message }));`;
    const output = execFileSync(process.execPath, ['--input-type=module', '--eval', script], {
      cwd: new URL('..', import.meta.url),
      env: { ...process.env, OCL_ICD_VENDORS: noDrivers, OCL_ICD_FILENAMES: undefined },
    });
    const message = expect.stringContaining('tools/with-runtimes');
    expect(JSON.parse(`${output}`)).toEqual({ devices: [], code: 'unavailable', message });
  });

  it('refuse bad options', async () => {
    await expect(openOclEngine({ index: 0.5 })).rejects.toMatchObject({ argument: 'index' });
    await expect(openOclEngine({ threads: 2 } as never)).rejects.toMatchObject({ argument: 'options' });
  });
});

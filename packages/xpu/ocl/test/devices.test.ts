// What needs no OpenCL driver.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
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
  preferredGroupMultiple: 0,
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
    [{}, { subgroupSize: 32, alignment: 512, maxKernelBuffers: 32, features: ['cl_khr_fp64', 'cl_khr_icd'] }],
    [{ warpSize: 64, preferredGroupMultiple: 16 }, { subgroupSize: 64 }],
    [{ preferredGroupMultiple: 8 }, { subgroupSize: 8 }],
    [{ preferredGroupMultiple: 128 }, { subgroupSize: 32 }],
    [{ alignmentBits: 128 }, { alignment: 64 }],
  ])('with %j have %j', (facts, capabilities) => {
    expect(describeDevices([{ ...FACTS, ...facts }])[0].capabilities).toMatchObject(capabilities);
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

// What the adapter makes of a driver's answers, and of bad options. It needs no driver.
import { InvalidArgumentError } from '@tsdnn/core';
import { describe, expect, it } from 'vitest';
import type { DeviceFacts } from '../src/addon.js';
import { describeCapabilities, describeInfo } from '../src/devices.js';
import { openZeEngine } from '../src/index.js';

const FACTS: DeviceFacts = {
  handle: 1n,
  kind: 'gpu',
  name: 'Arc ',
  uuid: Uint8Array.from({ length: 16 }, (_, at) => 17 * at),
  vendorId: 0x8086,
  driverVersion: 0x1036012,
  memoryBytes: 2 ** 34,
  maxAllocationBytes: 2 ** 32 - 8192,
  alignment: 64,
  subslices: 32,
  localMemoryBytes: 65_536,
  maxGroupSize: 1024,
  maxGroups: [2 ** 32 - 1, 2 ** 32 - 1, 2 ** 32 - 1],
  subgroupSizes: [8, 16, 32],
  maxArgumentBytes: 2048,
  hasDoubles: false,
  hasMatrixUnits: false,
};

describe('a device', () => {
  it('is described by its UUID, vendor and driver', () => {
    expect(describeInfo(FACTS, 1)).toEqual({
      engine: 'ze:1',
      id: '00112233-4455-6677-8899-aabbccddeeff',
      kind: 'gpu',
      name: 'Arc',
      vendor: 'Intel',
      driver: 'Level Zero 0x1036012',
      memoryBytes: 2 ** 34,
    });
  });

  it('allocates no more at once than its driver allows', () => {
    expect(describeCapabilities(FACTS)).toMatchObject({ maxAllocationBytes: 2 ** 32 - 8192, maxKernelBuffers: 64 });
  });

  it('has matrix units in its smallest subgroups, if its driver says so', () => {
    expect(describeCapabilities(FACTS).matrixUnits).toEqual([]);
    expect(describeCapabilities({ ...FACTS, hasMatrixUnits: true }).matrixUnits?.[0]).toMatchObject({
      threads: 8,
      columns: 8,
    });
  });

  it.each([
    [[8, 16, 32], 16],
    [[32, 64], 64],
    [[], 1],
  ])('with the subgroup sizes %j has %i', (subgroupSizes, expected) => {
    expect(describeCapabilities({ ...FACTS, subgroupSizes }).subgroupSize).toBe(expected);
  });
});

it.each<[object, string]>([
  [{ index: -1 }, 'index'],
  [{ index: 0, native: { device: 1n, context: 1n } }, 'index'],
  [{ native: { context: 1n } }, 'native.device'],
  [{ native: { device: 1n, context: 5 } }, 'native.context'],
  [{ native: null }, 'native'],
])('refuses bad options, case %#', async (options, argument) => {
  await expect(openZeEngine(options)).rejects.toThrow(InvalidArgumentError);
  await expect(openZeEngine(options)).rejects.toMatchObject({ argument });
});

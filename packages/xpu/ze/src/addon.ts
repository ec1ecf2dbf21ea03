// What native/addon.cc exports.
import type { DeviceInfo } from '@tsdnn/core';
import { lazyAddon, type NativeDevice } from '@tsdnn/native';

/** A driver's answers about one device. */
export interface DeviceFacts {
  readonly handle: bigint;
  readonly kind: DeviceInfo['kind'];
  readonly name: string;
  readonly uuid: Uint8Array;
  /** As on the PCI bus. */
  readonly vendorId: number;
  /** It only ever grows. What its bits mean is up to the driver. */
  readonly driverVersion: number;
  readonly memoryBytes: number;
  readonly maxAllocationBytes: number;
  readonly alignment: number;
  /** The parts that each run whole groups, which Intel also calls Xe cores. */
  readonly subslices: number;
  readonly localMemoryBytes: number;
  readonly maxGroupSize: number;
  readonly maxGroups: readonly [number, number, number];
  readonly subgroupSizes: readonly number[];
  readonly maxArgumentBytes: number;
  readonly hasDoubles: boolean;
  /** Drivers from before 2024 do not tell. */
  readonly hasMatrixUnits: boolean;
}

interface ZeAddon {
  listDevices(): DeviceFacts[];
  /** `index` is in the list of `listDevices`. Without a `context`, it makes one. */
  open(index: number, loadThreads: number, context: bigint | undefined): NativeDevice;
}

export const loadAddon: () => ZeAddon = lazyAddon('ze', new URL('../build/ze.node', import.meta.url));

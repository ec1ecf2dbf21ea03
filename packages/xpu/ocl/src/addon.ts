// What native/addon.cc exports.
import type { DeviceInfo } from '@tsdnn/core';
import { lazyAddon, type NativeDevice } from '@tsdnn/native';

/** What storages are: Intel's unified shared memory, OpenCL 2.0's shared virtual memory, or buffers. */
export type OclMemory = 'usm' | 'svm' | 'buffers';

/** A driver's answers about one device. A number is 0 where it has none. */
export interface DeviceFacts {
  readonly kind: DeviceInfo['kind'];
  readonly name: string;
  readonly vendor: string;
  readonly platform: string;
  readonly driverVersion: string;
  /** Separated by spaces. */
  readonly extensions: string;
  readonly memoryBytes: number;
  readonly maxAllocationBytes: number;
  readonly localMemoryBytes: number;
  readonly alignmentBits: number;
  readonly computeUnits: number;
  readonly maxGroupSize: number;
  readonly maxParameterBytes: number;
  /** From NVIDIA's or AMD's extension. */
  readonly warpSize: number;
  /** From NVIDIA's extension: 90 for compute capability 9.0. */
  readonly nvidiaVersion: number;
  /** From Intel's extension. */
  readonly subgroupSizes: readonly number[];
  /** From OpenCL 3.0. */
  readonly preferredGroupMultiple: number;
  /** The `cl_device_id`. */
  readonly handle: bigint;
  /** Zeros if there is none. */
  readonly uuid: Uint8Array;
  readonly hasUsm: boolean;
  readonly hasSvm: boolean;
}

interface OclAddon {
  listDevices(): DeviceFacts[];
  /** `position` is in the list of `listDevices`. */
  open(position: number, memory: OclMemory, alignment: number, loadThreads: number, context?: bigint): NativeDevice;
}

export const loadAddon: () => OclAddon = lazyAddon('ocl', new URL('../build/ocl.node', import.meta.url));

// What native/addon.cc exports.
import { lazyAddon, type NativeDevice } from '@tsdnn/native';

/** The driver's answers about one device. */
export interface DeviceFacts {
  /** Its `CUdevice`. */
  readonly device: number;
  readonly name: string;
  readonly uuid: Uint8Array;
  /** Of CUDA: a thousand times the major version, and ten times the minor. */
  readonly driverVersion: number;
  readonly memoryBytes: number;
  /** Of the compute capability. */
  readonly majorVersion: number;
  readonly minorVersion: number;
  readonly computeUnits: number;
  readonly localMemoryBytes: number;
  readonly maxGroupSize: number;
  readonly maxGroupsX: number;
  readonly maxGroupsY: number;
  readonly maxGroupsZ: number;
  readonly warpSize: number;
}

interface CudaAddon {
  listDevices(): DeviceFacts[];
  /** The device of a `CUcontext`. */
  findDevice(context: bigint): number;
  /** Without `context`, it opens the device's primary one. */
  open(device: number, loadThreads: number, context?: bigint): NativeDevice;
}

export const loadAddon: () => CudaAddon = lazyAddon('cuda', new URL('../build/cuda.node', import.meta.url));

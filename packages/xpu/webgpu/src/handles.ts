// What the backend's storages, kernels, plans and queues are.
import type { GpuKernel } from './pipelines.js';
import type { GpuPlan } from './plan.js';
import type { Stopwatch } from './stopwatch.js';

export interface GpuStorage {
  readonly buffer: GPUBuffer;
  readonly isBorrowed: boolean;
}

/** A device has one queue, which all of these stand for. */
export interface GpuQueue {
  readonly isTimed: boolean;
  /** Of its last command. */
  stopwatch?: Stopwatch;
}

export interface GpuHandles {
  readonly storage: GpuStorage;
  readonly kernel: GpuKernel;
  readonly plan: GpuPlan;
  readonly queue: GpuQueue;
}

// The contract between an adapter and everything above it. An adapter knows nothing of neural networks.
import type { Resource } from '../resource.js';
import type { Capabilities, DeviceInfo } from './device.js';
import type { Kernel, KernelCode } from './kernel.js';
import type { Plan, PlanDescription } from './plan.js';
import type { MemoryStorage } from './storage.js';
import type { Stream } from './stream.js';

/**
 * One open device. An idle engine uses no CPU time and does not keep the process alive. Disposing it disposes all
 * that it made, after the work in flight; `await using` also waits for that work.
 */
export interface Engine extends Resource {
  /** The adapter's name, such as `cpu` or `ocl`. For people: code reads `capabilities`. */
  readonly name: string;
  readonly device: DeviceInfo;
  readonly capabilities: Capabilities;
  /** Used wherever no other stream is given. */
  readonly stream: Stream;
  createStream(): Stream;
  /** `byteLength` may be 0. */
  allocate(byteLength: number): MemoryStorage;
  /** Gives a kernel for each signature, in order. A driver's compiler runs off the JavaScript thread. */
  load(code: KernelCode): Promise<Kernel[]>;
  record(description: PlanDescription): Plan;
}

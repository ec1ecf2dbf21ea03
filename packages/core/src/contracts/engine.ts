// The contract between an adapter and everything above it. An adapter knows nothing of neural networks.
import type { Resource } from '../resource.js';
import type { Capabilities, DeviceInfo } from './device.js';
import type { Kernel, KernelCode } from './kernel.js';
import type { Plan, PlanDescription } from './plan.js';
import type { AllocateOptions, DataHandle, MemoryKind, MemoryStorage } from './storage.js';
import type { Stream, StreamOptions } from './stream.js';

/**
 * One open device. An idle engine uses no CPU time and does not keep the process alive. Disposing it disposes all
 * that it made, after the work in flight; `await using` also waits for that work.
 */
export interface Engine extends Resource {
  /** The adapter's name, such as `cpu` or `ocl`. For people: code reads `capabilities`. */
  readonly name: string;
  readonly device: DeviceInfo;
  readonly capabilities: Capabilities;
  /** What `allocate` can make. The first is the default. */
  readonly memoryKinds: readonly MemoryKind[];
  /** What `load` takes. The first is `capabilities.codeFormat`. */
  readonly codeFormats: readonly KernelCode['format'][];
  /** Whether a kernel's binary is the work of the driver's compiler, and not just its code. */
  readonly hasBinaries: boolean;
  /** The driver's own objects, such as `device` and `context`. They are valid while the engine lives. */
  readonly native: Readonly<Record<string, bigint>>;
  /** Used wherever no other stream is given. It is in order. */
  readonly stream: Stream;
  createStream(options?: StreamOptions): Stream;
  /** `byteLength` may be 0. */
  allocate(byteLength: number, options?: AllocateOptions): MemoryStorage;
  /**
   * A storage over native code's memory, which must outlive it, its sub-storages and the commands that use them.
   * Memory of this engine's own is kept alive.
   */
  borrow(handle: DataHandle, byteLength: number): MemoryStorage;
  /** Memory for native code. It lives until `freeRaw` or the engine's end, and while a storage borrows it. */
  allocateRaw(byteLength: number, kind?: MemoryKind): DataHandle;
  freeRaw(handle: DataHandle): void;
  /** Gives a kernel for each signature, in order. A driver's compiler runs off the JavaScript thread. */
  load(code: KernelCode): Promise<Kernel[]>;
  record(description: PlanDescription): Plan;
}

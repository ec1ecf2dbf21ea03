// What an adapter implements. `createEngine` makes an Engine of it, and does the checks and the bookkeeping:
// a backend sees only live handles of its own, ranges inside their storages, and commands that are ready to run.
import type { Capabilities, CodeFormat, DeviceInfo } from '../contracts/device.js';
import type { KernelCode } from '../contracts/kernel.js';
import type { Quantity } from '../contracts/plan.js';
import type { DataHandle, MemoryKind } from '../contracts/storage.js';

/** A backend's own types for the things that it makes. They are opaque to everything else. */
export interface Handles {
  readonly storage: unknown;
  readonly kernel: unknown;
  readonly plan: unknown;
  readonly queue: unknown;
}

export interface BackendBinding<Own extends Handles = Handles> {
  readonly storage: Own['storage'];
  readonly offset: number;
}

export type BackendBuffer<Own extends Handles = Handles> = (
  | { readonly slot: number }
  | { readonly storage: Own['storage'] }
) & { readonly offset: Quantity };

export interface BackendLaunch<Own extends Handles = Handles> {
  readonly kernel: Own['kernel'];
  readonly buffers: readonly BackendBuffer<Own>[];
  readonly scalars: readonly Quantity[];
  /** Along x, y and z. Any of them may be 0. */
  readonly groups: readonly Quantity[];
  /** The signature's, unless that has `parameters`. */
  readonly groupSize: readonly [number, number, number];
}

export interface BackendPlan<Own extends Handles = Handles> {
  readonly launches: readonly BackendLaunch<Own>[];
  /** Each run binds exactly this many buffers and sizes. */
  readonly slotCount: number;
  readonly sizeCount: number;
  /** Infinity if unknown. */
  readonly estimatedMicroseconds: number;
}

/** Any range may be empty. */
export type Command<Own extends Handles = Handles> =
  /** `bytes` may change as soon as `submit` returns. */
  | { readonly kind: 'write'; readonly destination: BackendBinding<Own>; readonly bytes: Uint8Array }
  /** Nothing else touches `bytes` until the command has ended. */
  | { readonly kind: 'read'; readonly source: BackendBinding<Own>; readonly bytes: Uint8Array }
  | {
      readonly kind: 'copy';
      readonly destination: BackendBinding<Own>;
      readonly source: BackendBinding<Own>;
      readonly byteLength: number;
    }
  | {
      readonly kind: 'fill';
      readonly destination: BackendBinding<Own>;
      readonly byte: number;
      readonly byteLength: number;
    }
  | {
      readonly kind: 'run';
      readonly plan: Own['plan'];
      readonly buffers: readonly BackendBinding<Own>[];
      readonly sizes: readonly number[];
    };

/** A command in flight. It is not used after its queue is freed. */
export interface Completion {
  /** It never blocks. */
  hasEnded(): boolean;
  /**
   * Settles when the command ends, and keeps the process alive until then. A rejection means that the queue is lost:
   * its later commands, and those that follow them, fail too.
   */
  wait(): Promise<void>;
  /** What `wait` rejects with, once the command has ended. It fails the commands that depend on it from then on. */
  error?(): unknown;
}

/** Maps storages of the kinds `host` and `shared` without a copy. */
export interface HostAccess<Own extends Handles = Handles> {
  /** The memory itself. The buffer keeps it allocated, even past `free` and `close`. The range is not empty. */
  view(start: BackendBinding<Own>, byteLength: number): ArrayBuffer;
  detach(view: ArrayBuffer): void;
}

/** The device's clock. */
export interface Timer<Own extends Handles = Handles> {
  /** A queue that times its commands. It gets one at a time. */
  createQueue(): Own['queue'];
  /** The microseconds of its last command, which has ended: one for each launch of a run, or one for a transfer. */
  lastTimes(queue: Own['queue']): number[];
}

export interface MemoryInterop<Own extends Handles = Handles> {
  handleOf(storage: Own['storage']): DataHandle;
  /** `handle` is aligned and has no offset. It throws if it can tell that the memory is wrong or too short. */
  borrow(handle: DataHandle, byteLength: number): { storage: Own['storage']; kind: MemoryKind };
}

export interface QueueInterop<Own extends Handles = Handles> {
  /** What `Engine.native` shows. */
  readonly handles: Readonly<Record<string, bigint>>;
  handleOf(queue: Own['queue']): bigint;
  wrap(handle: bigint): Own['queue'];
  /** Submits a command that waits for native code's event. */
  importEvent(queue: Own['queue'], handle: bigint): Completion | undefined;
  /** Submits an empty command. `event` goes to `free` in the end, and `handle` is valid until then. */
  exportEvent(queue: Own['queue']): { event: unknown; handle: bigint; completion: Completion | undefined };
}

export interface Backend<Own extends Handles = Handles> {
  readonly name: string;
  readonly device: DeviceInfo;
  readonly capabilities: Capabilities;
  /** What `allocate` can make, the default first. Default: `device` alone. */
  readonly memoryKinds?: readonly MemoryKind[];
  /** What `load` takes besides `capabilities.codeFormat` and, if there is `binaryOf`, `binary`. */
  readonly otherFormats?: readonly CodeFormat[];
  /** Without it, a mapping is a copy. */
  readonly hostAccess?: HostAccess<Own>;
  /** Without it, the host's clock times each launch by itself. */
  readonly timer?: Timer<Own>;
  readonly memoryInterop?: MemoryInterop<Own>;
  readonly queueInterop?: QueueInterop<Own>;
  allocate(byteLength: number, kind: MemoryKind): Own['storage'];
  /** Takes what it needs of `code` before it returns. Its `defines` are in the source by now. */
  load(code: KernelCode): Promise<Own['kernel'][]>;
  /** The kernel's module, in a form that loads faster than its code. */
  binaryOf?(kernel: Own['kernel']): Promise<Uint8Array>;
  record(plan: BackendPlan<Own>): Own['plan'];
  createQueue(): Own['queue'];
  /**
   * Runs `command` after the queue's earlier ones. Returns nothing if it has ended by then.
   * If this throws, the command's event fails and the queue goes on. A run may come again as the same object.
   */
  submit(queue: Own['queue'], command: Command<Own>): Completion | undefined;
  /**
   * Makes the later commands of `queue` wait for all that `leader` has been given so far.
   * Leave it out if all commands run in the order of their submission, whatever their queue.
   */
  follow?(queue: Own['queue'], leader: Own['queue']): void;
  /**
   * Called once for each handle: for a queue when it is idle, and for a storage or kernel after the plans that name it.
   * Commands in flight may still use a storage, kernel or plan, and the backend keeps it for them.
   */
  free?(handle: Own[keyof Handles]): void;
  /** Called once, when all commands have ended and all handles are freed. */
  close?(): void;
}

/** The value of `quantity` in a run that binds `sizes`. */
export function resolveQuantity(quantity: Quantity, sizes: readonly number[]): number {
  return typeof quantity === 'number' ? quantity : sizes[quantity.size];
}

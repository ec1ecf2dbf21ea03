// What an adapter implements. `createEngine` makes an Engine of it, and does the checks and the bookkeeping:
// a backend sees only live handles of its own, ranges inside their storages, and commands that are ready to run.
import type { Capabilities, DeviceInfo } from '../contracts/device.js';
import type { KernelCode } from '../contracts/kernel.js';
import type { Quantity } from '../contracts/plan.js';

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
}

export interface Backend<Own extends Handles = Handles> {
  readonly name: string;
  readonly device: DeviceInfo;
  readonly capabilities: Capabilities;
  allocate(byteLength: number): Own['storage'];
  /** Takes what it needs of `code` before it returns. */
  load(code: KernelCode): Promise<Own['kernel'][]>;
  record(plan: BackendPlan<Own>): Own['plan'];
  createQueue(): Own['queue'];
  /**
   * Runs `command` after the queue's earlier ones. Returns nothing if it has ended by then.
   * If this throws, the command's event fails and the queue goes on.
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

// An addon's open device. include/tsdnn/session.h is the other side.
import type { BackendPlan, CodeFormat, DataHandle, KernelSignature, MemoryKind } from '@tsdnn/core';

export interface NativeHandles {
  readonly storage: number;
  readonly kernel: number;
  readonly plan: number;
  readonly queue: number;
}

/** Numbers a command in flight. */
export type Ticket = number;

/** The ticket of a command that ended as it was submitted. */
export const ENDED: Ticket = 0;

/** An addon names a kind by its position here. */
export const MEMORY_KINDS: readonly MemoryKind[] = ['host', 'device', 'shared', 'unknown'];

export interface NativeTraits {
  readonly memoryKinds: readonly number[];
  readonly otherFormats: readonly CodeFormat[];
  readonly hasBinaries: boolean;
  readonly hasTimer: boolean;
  readonly handles: Readonly<Record<string, bigint>>;
}

/** A parameter that is passed by value is given as its size. */
export type NativeSignature = Omit<KernelSignature, 'parameters'> & { readonly parameters?: readonly unknown[] };

export interface NativeDevice {
  describe(): NativeTraits;
  allocate(byteLength: number, kind: number): number;
  borrow(handle: bigint, isBuffer: boolean, byteLength: number): number;
  kindOf(storage: number): number;
  dataHandleOf(storage: number): DataHandle;
  view(storage: number, offset: number, byteLength: number): ArrayBuffer;
  /** It works after `close` too. */
  detach(view: ArrayBuffer): void;
  load(format: string, body: string | Uint8Array, kernels: readonly NativeSignature[]): Promise<number[]>;
  binaryOf(kernel: number): Promise<Uint8Array>;
  record(plan: BackendPlan<NativeHandles>): number;
  createQueue(): number;
  createTimedQueue(): number;
  wrapQueue(handle: bigint): number;
  queueHandleOf(queue: number): bigint;
  lastTimes(queue: number): number[];
  importEvent(queue: number, handle: bigint): Ticket;
  exportEvent(queue: number): { ticket: Ticket; event: number; handle: bigint };
  free(handle: number): void;
  write(queue: number, storage: number, offset: number, bytes: Uint8Array): Ticket;
  read(queue: number, storage: number, offset: number, bytes: Uint8Array): Ticket;
  copy(queue: number, to: number, toOffset: number, from: number, fromOffset: number, byteLength: number): Ticket;
  fill(queue: number, storage: number, offset: number, byte: number, byteLength: number): Ticket;
  /** The block has the queue, the plan, the counts of buffers and sizes, each storage and offset, and the sizes. */
  run(block: Float64Array): Ticket;
  follow(queue: number, leader: number): void;
  hasEnded(queue: number, ticket: Ticket): boolean;
  errorOf(queue: number, ticket: Ticket): Error | undefined;
  wait(queue: number, ticket: Ticket): Promise<void>;
  /** Blocks until no thread is inside a driver. Loads that have not started never will. */
  prepareForExit(): void;
  /** Stops the device's threads. Later calls of the other methods throw. */
  close(): void;
}

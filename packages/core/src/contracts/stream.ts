// Queues of work. Everything that enqueues takes events to wait for and returns an event.
import type { Resource } from '../resource.js';
import type { Engine } from './engine.js';
import type { Kernel, KernelArgument, ThreadRange } from './kernel.js';
import type { BoundPlan, Plan, PlanArguments } from './plan.js';
import type { Binding } from './storage.js';

/**
 * The end of one command. Await it for the result or the error. An event that nobody awaits costs no callback and
 * raises no unhandled rejection; its error reaches the commands that wait for it, and the stream's `finish`.
 */
export interface Event<Result = void> extends PromiseLike<Result> {
  /** Whether the command has ended, well or badly. It never blocks. */
  readonly ended: boolean;
}

/**
 * Events of the same engine are waited for on the device; any other event or promise on the host. If one fails, the
 * command does not run and fails with the same error, and the stream goes on.
 */
export type Dependencies = readonly PromiseLike<unknown>[];

export interface EnqueueOptions {
  /** Default: the engine's stream. */
  readonly stream?: Stream;
  readonly waitFor?: Dependencies;
}

/** Commands run in the order of the calls, or else each as soon as what it waits for has ended. */
export type StreamOrder = 'in-order' | 'out-of-order';

export interface StreamOptions {
  /** Default: `in-order`. */
  readonly order?: StreamOrder;
  /** Native code's in-order queue, in the engine's context, for the stream to use. It must outlive the stream's work. */
  readonly native?: bigint;
}

export interface CommandTiming {
  readonly kind: 'write' | 'read' | 'copy' | 'fill' | 'run';
  /** The host's clock serves where the device has none. Its times include the way to the device and back. */
  readonly clock: 'device' | 'host';
  /** For a run, the sum over its launches. */
  readonly microseconds: number;
  readonly launches: readonly { readonly kernel: string; readonly microseconds: number }[];
}

/** A driver's event, for native code to wait for. */
export interface NativeEvent extends Resource {
  /** It is valid until this is disposed. */
  readonly handle: bigint;
}

/**
 * No method blocks, and each one throws on a bad argument before it enqueues anything. Disposing a stream lets its
 * commands finish.
 */
export interface Stream extends Resource {
  readonly engine: Engine;
  readonly order: StreamOrder;
  /** The caller may change `data` as soon as this returns. */
  write(destination: Binding, data: ArrayBufferView, waitFor?: Dependencies): Event;
  /** The result belongs to the caller, and holds the bytes as they were when the command's turn came. */
  read(source: Binding, byteLength: number, waitFor?: Dependencies): Event<ArrayBuffer>;
  /** The two ranges must not overlap. */
  copy(destination: Binding, source: Binding, byteLength: number, waitFor?: Dependencies): Event;
  /** Repeats a byte, or the bytes of a typed array, whose size must then divide `byteLength`. */
  fill(destination: Binding, pattern: number | ArrayBufferView, byteLength: number, waitFor?: Dependencies): Event;
  /** Checks that each buffer starts inside its storage. How far a kernel reaches is for its generator to check. */
  run(plan: Plan, planArguments: PlanArguments, waitFor?: Dependencies): Event;
  /** The same without those checks, which makes it the quickest way to repeat a tiny run. */
  runBound(bound: BoundPlan, waitFor?: Dependencies): Event;
  /** One launch, with checked arguments. The range is whole groups, and each binding has the engine's alignment. */
  parallelFor(
    kernel: Kernel,
    range: ThreadRange,
    kernelArguments: readonly KernelArgument[],
    waitFor?: Dependencies,
  ): Event;
  /** Times the commands that the stream gets until `enqueue` has settled. They run one at a time. */
  profile(enqueue: () => unknown): Promise<CommandTiming[]>;
  /** The driver's queue behind an in-order stream. It is valid while the stream lives. */
  getHandle(): bigint;
  /** A command that waits on the device for native code's event, which must stay valid until the command has ended. */
  importEvent(handle: bigint): Event;
  /** An empty command, as a driver's event. It resolves when the driver has the command, without waiting for it. */
  exportEvent(waitFor?: Dependencies): Promise<NativeEvent>;
  /** Waits for the commands so far, and rejects with the first error since the last `finish` that nobody awaited. */
  finish(): Promise<void>;
}

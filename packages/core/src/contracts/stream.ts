// Queues of work. Everything that enqueues takes events to wait for and returns an event.
import type { Resource } from '../resource.js';
import type { Engine } from './engine.js';
import type { Plan, PlanArguments } from './plan.js';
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

/**
 * Commands run in the order of the calls. No method blocks, and each one throws on a bad argument before it enqueues
 * anything. Disposing a stream lets its commands finish.
 */
export interface Stream extends Resource {
  readonly engine: Engine;
  /** The caller may change `data` as soon as this returns. */
  write(destination: Binding, data: ArrayBufferView, waitFor?: Dependencies): Event;
  /** The result belongs to the caller, and holds the bytes as they were when the command's turn came. */
  read(source: Binding, byteLength: number, waitFor?: Dependencies): Event<ArrayBuffer>;
  /** The two ranges must not overlap. */
  copy(destination: Binding, source: Binding, byteLength: number, waitFor?: Dependencies): Event;
  /** Sets every byte of the range to `byte`. */
  fill(destination: Binding, byte: number, byteLength: number, waitFor?: Dependencies): Event;
  /** Checks that each buffer starts inside its storage. How far a kernel reaches is for its generator to check. */
  run(plan: Plan, planArguments: PlanArguments, waitFor?: Dependencies): Event;
  /** Waits for the commands so far, and rejects with the first error since the last `finish` that nobody awaited. */
  finish(): Promise<void>;
}

// The entry point `@tsdnn/kernel/interpreter`. It is apart from the main one so as to stay out of users' bundles.
import { createEngine, type Engine } from '@tsdnn/core';
import { InterpreterBackend } from './backend.js';
import { type InterpreterOptions, imitateCapabilities } from './capabilities.js';

export type { InterpreterOptions, VectorOptions, WorkGroupOptions } from './capabilities.js';
export { type Check, KernelFaultError } from './group.js';

/**
 * Opens an engine that runs the IR itself and checks every rule of it. A broken rule fails the run's event with a
 * `KernelFaultError`, or `load` with a `BuildError`. Runs block the calling thread.
 */
export async function openInterpreterEngine(options: InterpreterOptions = {}): Promise<Engine> {
  return createEngine(new InterpreterBackend(imitateCapabilities(options)));
}

// Brings the memory of one engine to another, by way of the host.
import { type Dependencies, type Engine, Memory, type Stream } from '@tsdnn/core';

/** The bytes arrive after the commands that wait for them were enqueued, so they need a stream of their own. */
const arrivals = new WeakMap<Engine, Stream>();

/**
 * Calls `use` with a copy of `memory` on `engine`, and what to wait for before reading it. The source is read in the
 * order of its own engine's stream, after `waitFor`.
 */
export function withLocalCopy<Result>(
  engine: Engine,
  memory: Memory,
  waitFor: Dependencies | undefined,
  use: (copy: Memory, waitFor: Dependencies) => Result,
): Result {
  const { descriptor } = memory;
  const stream = arrivals.get(engine) ?? engine.createStream();
  arrivals.set(engine, stream);
  const bytes = memory.engine.stream.read(memory, descriptor.byteLength, waitFor);
  const copy = Memory.adopt(engine.allocate(descriptor.byteLength), descriptor);
  const arrived = Promise.resolve(bytes).then((data) => stream.write(copy, new Uint8Array(data)));
  const release = (): void => copy.dispose();
  arrived.then(release, release);
  return use(copy, [arrived]);
}

// Fills with a pattern of several bytes on any backend: one small write, and then copies that double it.
import type { Binding } from '../contracts/storage.js';
import type { Dependencies, Event, Stream } from '../contracts/stream.js';
import { InvalidArgumentError } from '../errors.js';

/** A write of this size costs about what one more command would. */
const SEED_BYTES = 2 ** 16;

export function fillPattern(
  stream: Stream,
  destination: Binding,
  pattern: Uint8Array,
  byteLength: number,
  waitFor: Dependencies | undefined,
): Event {
  if (byteLength % pattern.length !== 0) {
    throw new InvalidArgumentError(
      'pattern',
      `expected a size that divides ${byteLength}, got ${pattern.length} bytes`,
    );
  }
  const seed = new Uint8Array(Math.min(byteLength, Math.ceil(SEED_BYTES / pattern.length) * pattern.length));
  for (let at = 0; at < seed.length; at += pattern.length) seed.set(pattern, at);
  const { storage, offset = 0 } = destination;
  let last = stream.write(destination, seed, waitFor);
  for (let filled = seed.length; filled < byteLength; filled *= 2) {
    last = stream.copy({ storage, offset: offset + filled }, destination, Math.min(filled, byteLength - filled), [
      last,
    ]);
  }
  return last;
}

// What to do when the memories of one run share bytes.
import { type Binding, type EnqueueOptions, type Event, InvalidArgumentError, type Memory } from '@tsdnn/core';

/** How a primitive uses its arguments. The numbers are positions among them. */
export interface Usage {
  readonly names: readonly string[];
  readonly outputs: readonly number[];
  /** Whether a source may be the very elements of the first output. Any other overlap costs a copy. */
  readonly worksInPlace: boolean;
}

/** The positions of the sources that an output would overwrite too early. Outputs that overlap are refused. */
export function findOverwritten({ names, outputs, worksInPlace }: Usage, memories: readonly Memory[]): number[] {
  const overwritten: number[] = [];
  for (const output of outputs) {
    const written = memories[output].descriptor;
    for (let slot = 0; slot < memories.length; slot++) {
      const shift = slot === output ? undefined : memories[slot].storage.offsetFrom(memories[output].storage);
      if (shift === undefined) continue;
      const other = memories[slot].descriptor;
      if (other.elementCount === 0 || written.elementCount === 0) continue;
      if (shift + other.byteOffset >= written.byteLength || written.byteOffset >= shift + other.byteLength) continue;
      if (outputs.includes(slot)) {
        throw new InvalidArgumentError(
          names[slot],
          `expected memory that does not overlap the output ${names[output]}`,
        );
      }
      const isInPlace = worksInPlace && output === outputs[0] && shift === 0 && other.equals(written);
      if (!isInPlace && !overwritten.includes(slot)) overwritten.push(slot);
    }
  }
  return overwritten;
}

/** Calls `run` with copies in place of the memories at `slots`, and the options under which it sees them filled. */
export function withSnapshots(
  memories: readonly Memory[],
  slots: readonly number[],
  { stream, waitFor }: EnqueueOptions & Required<Pick<EnqueueOptions, 'stream'>>,
  run: (bindings: readonly Binding[], options: EnqueueOptions) => Event,
): Event {
  const bindings: Binding[] = [...memories];
  const copies: Event[] = [];
  try {
    for (const slot of slots) {
      const { engine, descriptor } = memories[slot];
      bindings[slot] = { storage: engine.allocate(descriptor.byteLength) };
      copies.push(stream.copy(bindings[slot], memories[slot], descriptor.byteLength, waitFor));
    }
    return run(bindings, { stream, waitFor: copies });
  } finally {
    for (const slot of slots) if (bindings[slot] !== memories[slot]) bindings[slot].storage.dispose();
  }
}

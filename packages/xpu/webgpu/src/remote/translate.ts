// Copies commands and plans with other handles. The copies hold nothing but the contract's fields, so they can be sent.
import type { BackendBinding, BackendPlan, Command, Handles } from '@tsdnn/core';

export type Translation<From extends Handles, To extends Handles> = <Kind extends keyof Handles>(
  handle: From[Kind],
) => To[Kind];

export function translatePlan<From extends Handles, To extends Handles>(
  { launches, slotCount, sizeCount, estimatedMicroseconds }: BackendPlan<From>,
  translate: Translation<From, To>,
): BackendPlan<To> {
  return {
    launches: launches.map(({ kernel, buffers, scalars, groups, groupSize }) => ({
      kernel: translate<'kernel'>(kernel),
      buffers: buffers.map(({ offset, ...place }) =>
        'slot' in place ? { slot: place.slot, offset } : { storage: translate<'storage'>(place.storage), offset },
      ),
      scalars,
      groups,
      groupSize,
    })),
    slotCount,
    sizeCount,
    estimatedMicroseconds,
  };
}

/** A read gets `readInto` in place of its own bytes. */
export function translateCommand<From extends Handles, To extends Handles>(
  command: Command<From>,
  translate: Translation<From, To>,
  readInto: Uint8Array,
): Command<To> {
  const bind = ({ storage, offset }: BackendBinding<From>): BackendBinding<To> => ({
    storage: translate<'storage'>(storage),
    offset,
  });
  switch (command.kind) {
    case 'write':
      return { kind: 'write', destination: bind(command.destination), bytes: command.bytes };
    case 'read':
      return { kind: 'read', source: bind(command.source), bytes: readInto };
    case 'copy': {
      const { source, destination, byteLength } = command;
      return { kind: 'copy', source: bind(source), destination: bind(destination), byteLength };
    }
    case 'fill':
      return {
        kind: 'fill',
        destination: bind(command.destination),
        byte: command.byte,
        byteLength: command.byteLength,
      };
    case 'run':
      return {
        kind: 'run',
        plan: translate<'plan'>(command.plan),
        buffers: command.buffers.map(bind),
        sizes: command.sizes,
      };
  }
}

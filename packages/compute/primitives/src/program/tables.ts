// Uploads the tables that the host made for a program.
import type { Engine, MemoryStorage } from '@tsdnn/core';
import type { ProgramBuffer } from '../problem/view.js';
import type { Program, Step } from './program.js';

/** `record` gets the steps with constants in place of the tables. Its plan is then all that keeps them alive. */
export function withTables(engine: Engine, steps: readonly Step[], record: (steps: Step[]) => Program): Program {
  const storages = new Map<ProgramBuffer, MemoryStorage>();
  const upload = (buffer: ProgramBuffer): ProgramBuffer => {
    if (buffer.kind !== 'table') return buffer;
    const storage = storages.get(buffer) ?? engine.allocate(buffer.data.byteLength, { contents: buffer.data });
    storages.set(buffer, storage);
    return { kind: 'constant', storage, byteLength: storage.byteLength };
  };
  try {
    return record(steps.map((step) => ({ ...step, buffers: step.buffers.map(upload) })));
  } finally {
    for (const storage of storages.values()) storage.dispose();
  }
}

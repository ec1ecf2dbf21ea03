// Who reads and writes each buffer of a program, for the passes that join its kernels.
import { accessesOf } from '../problem/pipeline.js';
import type { Problem } from '../problem/problem.js';
import type { ProgramBuffer } from '../problem/view.js';
import type { ProgramBuilder } from './program-builder.js';

/** The problems in their order, with nothing in the place of any other kind of work. */
export function findUsers(program: ProgramBuilder): (buffer: ProgramBuffer) => readonly (Problem | undefined)[] {
  const users = new Map<ProgramBuffer, (Problem | undefined)[]>();
  for (const { work, origin } of program.entries) {
    const { sources, targets } = accessesOf(work);
    for (const { buffer } of [...sources, ...targets]) {
      const known = users.get(buffer) ?? [];
      if (!origin || known.at(-1) !== origin) known.push(origin);
      users.set(buffer, known);
    }
  }

  return (buffer) => users.get(buffer) ?? [];
}

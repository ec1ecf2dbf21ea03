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

/** The problems that are one kernel each, in order. One that was split has temporaries, which might not fit local memory. */
export function findUnsplit({ entries }: ProgramBuilder): Set<Problem> {
  const isAlone = (at: number): boolean =>
    [at - 1, at + 1].every((next) => entries[next]?.origin !== entries[at].origin);
  return new Set(entries.flatMap(({ origin }, at) => (origin && isAlone(at) ? [origin] : [])));
}

/** The one problem that writes a temporary in its only store, and the one that reads it, if both are `unsplit`. */
export function soleUsers(
  buffer: ProgramBuffer,
  usersOf: ReturnType<typeof findUsers>,
  unsplit: ReadonlySet<Problem>,
): [writer?: Problem, reader?: Problem] {
  const [writer, reader, ...others] = usersOf(buffer);
  const isPrivate = buffer.kind === 'temporary' && others.length === 0 && writer?.stores.length === 1;
  return isPrivate && reader && unsplit.has(writer) && unsplit.has(reader) ? [writer, reader] : [];
}

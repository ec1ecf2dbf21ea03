// The candidates of a problem, and the programs in which tuning times them.
import type { Schedule } from '../families/schedule.js';
import type { Access } from '../problem/access.js';
import { keyOf } from '../problem/key.js';
import { type Problem, rewriteProblem, sourcesOf } from '../problem/problem.js';
import { Rewriter } from '../problem/rewriter.js';
import { simplify } from '../problem/simplify.js';
import { withStorableValues } from '../problem/stored-values.js';
import type { ProgramBuffer } from '../problem/view.js';
import type { Program } from './program.js';
import type { Candidates } from './tuning.js';

/** Enough runs of the shortest kernel to outweigh the wait for them. */
const REPEATS = 24;

/** What a trial needs of a `ProgramBuilder`. */
interface TrialBuilder {
  argument(name: string, byteLength: ProgramBuffer['byteLength']): ProgramBuffer;
  add(problem: Problem): void;
  addLoop(count: number, values: readonly number[], addBody: () => void): void;
  compile(): Promise<Program>;
}

class BufferRewriter extends Rewriter {
  constructor(private readonly buffers: ReadonlyMap<ProgramBuffer, ProgramBuffer>) {
    super((same) => same);
  }

  override access(access: Access): Access {
    return { ...super.access(access), buffer: this.buffers.get(access.buffer) as ProgramBuffer };
  }
}

/** A problem with lookups has none, since a trial has no real indices. */
export function candidatesOf(problem: Problem, schedule: Schedule): Candidates {
  if (problem.family !== 'contract' || sourcesOf(problem).some(({ lookups }) => lookups.length > 0)) return [];
  const choices = schedule.choicesFor?.(simplify(withStorableValues(problem))) ?? [];
  return choices.map((choice) => ({ ...problem, choice }));
}

/** `builder` is empty. The problem's own buffers stay untouched: they may be the user's, or not filled yet. */
export async function compileTrial(builder: TrialBuilder, problem: Problem): Promise<Program> {
  const standIns = keyOf(problem).buffers.map(
    (buffer) => [buffer, builder.argument('trial', buffer.byteLength)] as const,
  );
  const trial = rewriteProblem(problem, problem.axes, new BufferRewriter(new Map(standIns)));
  builder.addLoop(REPEATS, [...new Array(REPEATS).keys()], () => builder.add(trial));
  return builder.compile();
}

// The log that TSDNN_VERBOSE switches on. Each line ends in the arguments with which `tsdnn bench` runs its problem.
import { checkChoice, type Engine, type Event, type Memory, type Stream } from '@tsdnn/core';

const SETTING = 'TSDNN_VERBOSE';

type Operation = 'create' | 'exec';

/** The values are oneDNN's. */
const LEVELS: Readonly<Record<string, readonly Operation[]>> = {
  none: [],
  profile_create: ['create'],
  profile_exec: ['exec'],
  profile: ['create', 'exec'],
  all: ['create', 'exec'],
  0: [],
  1: ['exec'],
  2: ['create', 'exec'],
};

/** What the setting asks for now. Nothing, if the log is off. */
export function loggedOperations(): Operation[] | undefined {
  const setting = globalThis.process?.env?.[SETTING];
  if (!setting) return undefined;
  const levels = setting.split(',').map((level) => checkChoice(SETTING, level.trim(), Object.keys(LEVELS)));
  const operations = levels.flatMap((level) => LEVELS[level]);
  return operations.length > 0 ? operations : undefined;
}

export interface LoggedProblem {
  readonly engine: Engine;
  readonly primitive: string;
  readonly implementation: string;
  readonly benchArguments: string;
  readonly describingMilliseconds: number;
}

/** When the last logged execution on each stream ended. The next one's time does not include its wait for that. */
const lastEnds = new WeakMap<Stream, number>();

export class VerboseLog {
  constructor(
    private readonly operations: readonly Operation[],
    private readonly problem: LoggedProblem,
  ) {}

  /** Gives what to call when the primitive is compiled. */
  startCreating(isCached: boolean): () => void {
    const start = performance.now() - this.problem.describingMilliseconds;
    return () => {
      if (this.operations.includes('create')) this.print(`create:cache_${isCached ? 'hit' : 'miss'}`, start);
    };
  }

  /** The line comes when the execution has ended. `memory` is any of its arguments. */
  timeExecution(stream: Stream, memory: Memory, enqueue: () => Event): Event {
    if (!this.operations.includes('exec')) return enqueue();
    const start = performance.now();
    const event = enqueue();
    const report = (): void => {
      this.print('exec', Math.max(start, lastEnds.get(stream) ?? 0));
      lastEnds.set(stream, performance.now());
    };
    // Awaiting the event itself would keep its error from the stream's `finish`.
    if (event.ended) report();
    else stream.read(memory, 0, [event]).then(report, report);
    return event;
  }

  private print(operation: string, start: number): void {
    const { engine, primitive, implementation, benchArguments } = this.problem;
    const milliseconds = (performance.now() - start).toFixed(4);
    const fields = [
      'tsdnn_verbose',
      'v1',
      'primitive',
      operation,
      engine.name,
      primitive,
      implementation,
      milliseconds,
    ];
    console.log(`${fields.join()} ${benchArguments}`);
  }
}

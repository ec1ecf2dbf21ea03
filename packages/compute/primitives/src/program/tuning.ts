// Measured tuning: times the cost model's few best ways to run a problem, where the user has asked for it.
import { checkEngine, type Engine } from '@tsdnn/core';
import { ValueCache } from '@tsdnn/kernel/lean';
import { keyOf } from '../problem/key.js';
import type { Problem } from '../problem/problem.js';
import type { Program } from './program.js';

/** The least of so many timings counts, since noise only adds. In the first two, an engine may still prepare its replay. */
const ROUNDS = 8;

/** A candidate must take at most this part of the cost model's own choice's time, so that noise decides nothing. */
const CLEAR_GAIN = 0.98;

/** Repeated, this byte is a small, normal number in every float type. Zeros would draw less power, and run faster. */
const FILLER = 0x2c;

/** Equal problems that differ only in their `choice`. The first is the cost model's own. */
export type Candidates = readonly Problem[];

/** Compiles a program that runs the problem a few times. Its arguments stand in for all the problem's buffers. */
export type TrialMaker = (problem: Problem) => Promise<Program>;

const tuners = new WeakMap<Engine, Tuner>();

/** What is compiled for `engine` from now on is tuned by measurement. It changes nothing on a CPU. */
export function enableTuning(engine: Engine): void {
  if (!tuners.has(checkEngine('engine', engine))) tuners.set(engine, new Tuner(engine));
}

export class Tuner {
  /** By question, the position of the fastest candidate. */
  private readonly winners = new Map<string, number>();
  private readonly disk: ValueCache | undefined;
  /** Compilations take turns, so that none is timed while another runs its own trials. */
  private backlog: Promise<unknown> = Promise.resolve();

  constructor(private readonly engine: Engine) {
    this.disk = ValueCache.for(engine, [import.meta.url]);
  }

  static of(engine: Engine): Tuner | undefined {
    return tuners.get(engine);
  }

  /** The position of the fastest in each list. Only those that have no record are measured. */
  choose(lists: readonly Candidates[], makeTrial: TrialMaker): Promise<number[]> {
    const task = this.backlog.then(async () => {
      const questions = lists.map(([first]) => `tuning ${keyOf(first).text}`);
      const open = new Map<string, Candidates>();
      for (const [at, question] of questions.entries()) {
        const known = this.winners.get(question) ?? (await this.disk?.read<number>(question));
        if (known === undefined) open.set(question, lists[at]);
        else this.winners.set(question, known);
      }
      await this.measure(open, makeTrial);
      return questions.map((question) => this.winners.get(question) as number);
    });
    this.backlog = task.catch(() => undefined);
    return task;
  }

  /** All are compiled first, since generating code would hold up the clock's thread. */
  private async measure(open: ReadonlyMap<string, Candidates>, makeTrial: TrialMaker): Promise<void> {
    // A candidate that the driver refuses has lost. If it is the cost model's own, the real compilation says why.
    const compile = (problem: Problem): Promise<Program | undefined> => makeTrial(problem).catch(() => undefined);
    const compiled = await Promise.all([...open.values()].map((candidates) => Promise.all(candidates.map(compile))));
    try {
      for (const [at, question] of [...open.keys()].entries()) {
        const winner = winnerOf(await this.time(compiled[at]));
        this.winners.set(question, winner);
        await this.disk?.write(question, winner);
      }
    } finally {
      for (const program of compiled.flat()) program?.dispose();
    }
  }

  private async time(programs: readonly (Program | undefined)[]): Promise<number[]> {
    const { stream } = this.engine;
    const times = programs.map(() => Infinity);
    const buffers = (programs.find(Boolean)?.typicalRun().argumentBytes ?? []).map((byteLength) => ({
      storage: this.engine.allocate(byteLength),
    }));
    try {
      await Promise.all(buffers.map((buffer) => stream.fill(buffer, FILLER, buffer.storage.byteLength)));
      for (let round = 0; round < ROUNDS; round++) {
        for (const [at, program] of programs.entries()) {
          if (!program) continue;
          const start = performance.now();
          await program.run(buffers, program.typicalRun().sizes);
          times[at] = Math.min(times[at], performance.now() - start);
        }
      }
      return times;
    } finally {
      for (const { storage } of buffers) storage.dispose();
    }
  }
}

function winnerOf(times: readonly number[]): number {
  const least = Math.min(...times);
  return least < CLEAR_GAIN * times[0] ? times.indexOf(least) : 0;
}

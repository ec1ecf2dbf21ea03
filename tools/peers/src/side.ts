// One side of a race: a child process that answers requests, so that no two libraries share threads or caches.
//
// A request is a line on its standard input: `load DESCRIPTION` or `run COUNT`. The answer is a line on descriptor 3,
// where a library's own printing cannot get into it: `ok TEXT` or `error TEXT`. `run` answers the milliseconds a run.
import { type ChildProcess, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';

export const ANSWER_DESCRIPTOR = 3;

/** A side that takes longer to end is killed, since a GPU driver's threads can keep a process alive. */
const EXIT_MILLISECONDS = 10_000;

export interface Program {
  /** What tables and messages call it. */
  readonly name: string;
  readonly command: string;
  readonly args: readonly string[];
  /** Added to this process's environment. */
  readonly env?: Readonly<Record<string, string>>;
}

/** What a side does, whether seen from the race or from inside its process. */
export interface Server {
  /** Replaces the side's problem. `description` is one line. */
  load(description: string): Promise<string>;
  /** Gives the milliseconds a run. */
  runBatch(count: number): Promise<number>;
}

/** A side cannot run one problem. The race goes on to the next. */
export class DeclinedError extends Error {}

/** A side's process has gone. */
export class EndedError extends Error {}

export class Side implements Server, AsyncDisposable {
  readonly name: string;
  private readonly child: ChildProcess;
  private readonly answers: AsyncIterator<string>;
  /** Says how the process ended. */
  private readonly ending: Promise<string>;

  constructor({ name, command, args, env }: Program) {
    this.name = name;
    // What it prints goes to standard error, which keeps --json clean.
    this.child = spawn(command, args, { env: { ...process.env, ...env }, stdio: ['pipe', 2, 2, 'pipe'] });
    this.ending = new Promise((resolve) => {
      this.child.on('error', (error) => resolve(`could not start: ${error.message}`));
      this.child.on('exit', (status, signal) => resolve(`ended with ${signal ?? `status ${status}`}`));
    });
    // Writing to a process that has died fails, and `request` reports the death itself.
    this.child.stdin?.on('error', () => {});
    this.answers = createInterface(this.child.stdio[ANSWER_DESCRIPTOR] as Readable)[Symbol.asyncIterator]();
  }

  load(description: string): Promise<string> {
    return this.request(`load ${description}`);
  }

  async runBatch(count: number): Promise<number> {
    const answer = await this.request(`run ${count}`);
    if (Number(answer) > 0) return Number(answer);
    throw new Error(`${this.name} answered ${JSON.stringify(answer)}; expected a time`);
  }

  /** A side ends when its input does. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.child.stdin?.end();
    const timer = setTimeout(() => this.child.kill('SIGKILL'), EXIT_MILLISECONDS);
    await this.ending;
    clearTimeout(timer);
  }

  protected async request(line: string): Promise<string> {
    this.child.stdin?.write(`${line}\n`);
    const { done, value } = await this.answers.next();
    if (done) throw new EndedError(`${this.name} ${await this.ending}`);
    const text = value.slice(value.indexOf(' ') + 1);
    if (value.startsWith('ok ')) return text;
    throw new DeclinedError(`${this.name}: ${text}`);
  }
}

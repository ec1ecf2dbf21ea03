// Times a command that has the stream to itself: by the device's clock if the backend has one, or else by the host's.
import type { CommandTiming } from '../contracts/stream.js';
import type { Command } from './backend.js';
import type { OpenBackend } from './open-backend.js';
import type { CheckedPlan } from './plan.js';
import { Queue } from './queue.js';

const MICROSECONDS_PER_MILLISECOND = 1000;

/** The commands of one call of `Stream.profile`, which run on a queue of their own. */
export class Profiler {
  readonly timings: CommandTiming[] = [];
  readonly #queue: Queue;

  constructor(private readonly open: OpenBackend) {
    const { backend } = open;
    this.#queue = new Queue(open, backend.timer ? backend.timer.createQueue() : backend.createQueue());
  }

  /** Resolves when the command has ended. `plan` is that of a run. */
  async time(command: Command, leader: Queue, plan: CheckedPlan | undefined): Promise<void> {
    const { timer } = this.open.backend;
    // Native code may have put work of its own on the stream's queue.
    this.#queue.follow(leader);
    let times: readonly number[];
    if (timer) {
      await this.#queue.wait(this.#queue.submit(command));
      times = timer.lastTimes(this.#queue.handle);
    } else {
      times =
        command.kind === 'run' && plan ? await this.#timeLaunches(command, plan) : [await this.#timeOnHost(command)];
    }
    this.timings.push({
      kind: command.kind,
      clock: timer ? 'device' : 'host',
      microseconds: times.reduce((sum, time) => sum + time, 0),
      launches: plan?.kernelNames.map((kernel, index) => ({ kernel, microseconds: times[index] })) ?? [],
    });
  }

  close(): void {
    this.#queue.retire();
  }

  async #timeLaunches(run: Command & { kind: 'run' }, { backendPlan }: CheckedPlan): Promise<number[]> {
    const { backend } = this.open;
    const times: number[] = [];
    for (const launch of backendPlan.launches) {
      const plan = backend.record({ ...backendPlan, launches: [launch] });
      try {
        times.push(await this.#timeOnHost({ ...run, plan }));
      } finally {
        backend.free?.(plan);
      }
    }
    return times;
  }

  async #timeOnHost(command: Command): Promise<number> {
    const start = performance.now();
    const completion = this.#queue.submit(command);
    if (completion) await this.#queue.wait(completion);
    return (performance.now() - start) * MICROSECONDS_PER_MILLISECOND;
  }
}

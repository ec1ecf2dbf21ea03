// Keeps several clients busy on the engines, and meanwhile watches the process.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setImmediate } from 'node:timers/promises';
import { createRandom } from '@tsdnn/reference';
import { openEngine } from 'tsdnn';
import { Workload } from './workload.js';

/** The soak is reported in this many equal periods. */
export const PERIODS = 10;

const CLIENTS = 4;
/** Engines take turns, since several pools and software GPUs at once would only measure the lack of cores. */
const TURN_MILLISECONDS = 500;
const TIMER_MILLISECONDS = 1;
const MEMORY_SAMPLE_MILLISECONDS = 100;

export interface Period {
  /** By engine. */
  readonly actions: Readonly<Record<string, number>>;
  readonly peakBytes: number;
  readonly longestDelayMilliseconds: number;
}

/** Rejects at the first wrong outcome. It never calls the garbage collector, as no user would. */
export async function soak(
  engineNames: readonly string[],
  seconds: number,
  seed: number,
  onPeriod: (period: Period) => void,
): Promise<void> {
  const random = createRandom(seed);
  const workloads: Workload[] = [];
  for (const name of engineNames) workloads.push(await Workload.create(await openEngine(name), random));

  let actions: Record<string, number> = {};
  let peakBytes = 0;
  let periodsLeft = PERIODS;
  const delays = monitorEventLoopDelay({ resolution: TIMER_MILLISECONDS });
  const sampleMemory = (): void => {
    peakBytes = Math.max(peakBytes, process.memoryUsage.rss());
  };
  const endPeriod = (): void => {
    sampleMemory();
    if (periodsLeft-- > 0)
      onPeriod({ actions, peakBytes, longestDelayMilliseconds: delays.max / 1e6 - TIMER_MILLISECONDS });
    [actions, peakBytes] = [{}, 0];
    delays.reset();
  };
  const serve = async (): Promise<void> => {
    while (periodsLeft > 0) {
      // Each request comes in a turn of its own, as on a server.
      await setImmediate();
      const { engine, actions: byName } =
        workloads[Math.floor(performance.now() / TURN_MILLISECONDS) % workloads.length];
      const choices = Object.entries(byName);
      const [name, action] = choices[Math.floor(random() * choices.length)];
      await action().catch((cause) => {
        throw new Error(`"${name}" went wrong on ${engine.name}`, { cause });
      });
      actions[engine.name] = (actions[engine.name] ?? 0) + 1;
    }
  };

  const timers = [
    setInterval(sampleMemory, MEMORY_SAMPLE_MILLISECONDS),
    setInterval(endPeriod, (1000 * seconds) / PERIODS),
  ];
  delays.enable();
  try {
    await Promise.all(Array.from({ length: CLIENTS }, serve));
  } finally {
    periodsLeft = 0;
    delays.disable();
    for (const timer of timers) clearInterval(timer);
    for (const { engine } of workloads) engine.dispose();
  }
}

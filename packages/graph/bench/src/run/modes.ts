// What --mode asks of a primitive or a graph once it has its memory: one run, a check, a timing, or both.
import type { Engine, Memory } from '@tsdnn/core';
import type { CommonValues } from '../input/common-options.js';
import type { Performance } from '../report/perf-template.js';
import { checkBitwise, type Verdict } from './check.js';
import { ColdCopies } from './cold-cache.js';
import type { Outcome } from './outcome.js';
import { type Timing, timeRuns } from './timing.js';

/** benchdnn's time limit in its fast mode. */
const FAST_MILLISECONDS = 10;

export interface Runnable {
  readonly memories: Readonly<Record<string, Memory>>;
  readonly outputs: readonly string[];
  readonly engine: Engine;
  /** The names of the weights, or of a graph's constants. */
  readonly weights: readonly string[];
  /** Whether the first run with some weights does more than the later ones. */
  readonly packsWeights: boolean;
  /** Enqueues `count` runs and waits for them all. Gives the milliseconds that one took. */
  runBatch(count: number, cold?: ColdCopies): Promise<number>;
}

type Costs = Omit<Performance, 'timing' | 'inputBytes' | 'outputBytes'>;

export function isChecked({ mode }: CommonValues): boolean {
  return mode === 'C' || mode === 'CP' || mode === 'B';
}

/** `check` compares a first run with the reference. `costs` are for the performance line. */
export async function runInMode(
  common: CommonValues,
  workload: Runnable,
  check: () => Promise<Verdict>,
  costs: Costs,
): Promise<Outcome> {
  const { mode } = common;
  if (mode === 'R') {
    await workload.runBatch(1);
    return { status: 'EXECUTED' };
  }

  let verdict: Verdict | undefined;
  if (isChecked(common)) {
    verdict = await (mode === 'B' ? checkBitwise(workload) : check());
    if (verdict.errors > 0) return { status: 'FAILED', verdict };
    if (mode !== 'CP') return { status: 'PASSED', verdict };
  }

  const timing = await time(common, workload);
  const { memories, outputs } = workload;
  const bytesOf = (names: readonly string[]): number =>
    names.reduce((sum, name) => sum + memories[name].descriptor.byteLength, 0);
  const outputBytes = bytesOf(outputs);
  const inputBytes = bytesOf(Object.keys(memories)) - outputBytes;
  return {
    status: verdict ? 'PASSED' : 'EXECUTED',
    verdict,
    performance: { ...costs, timing, inputBytes, outputBytes },
  };
}

async function time(common: CommonValues, workload: Runnable): Promise<Timing> {
  const { engine, memories, weights } = workload;
  const chosen = common['cold-cache'] === 'wei' ? weights.map((name) => memories[name]) : Object.values(memories);
  using cold = ['wei', 'all'].includes(common['cold-cache'])
    ? new ColdCopies(memories, chosen, engine.capabilities)
    : undefined;
  if (cold && workload.packsWeights) await workload.runBatch(cold.period, cold);
  return await timeRuns((count) => workload.runBatch(count, cold), {
    milliseconds: common.mode === 'F' ? FAST_MILLISECONDS : common['max-ms-per-prb'],
    runs: common['fix-times-per-prb'],
  });
}

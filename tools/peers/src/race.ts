// The one timing method of every race. Only one side runs at a time.
import { BATCH_MILLISECONDS, sample, summarize, warmUp } from '@tsdnn/bench';
import type { Side } from './side.js';

export interface RaceSettings {
  readonly rounds: number;
  /** Timed, for each side in each round. */
  readonly roundMs: number;
  /** For each side, once a problem. */
  readonly warmUpMs: number;
  /** Untimed, at the start of each turn. */
  readonly settleMs?: number;
}

/** A turn starts with untimed runs, until the other side's threads have stopped spinning and the caches are its own. */
const SETTLE_MILLISECONDS = 100;

/** Even a short turn has this many batches to take the median of. */
const LEAST_BATCHES = 5;

/** The median milliseconds a run of each side's loaded problem. */
export async function race(sides: readonly Pick<Side, 'runBatch'>[], settings: RaceSettings): Promise<number[]> {
  const batchMilliseconds = Math.min(BATCH_MILLISECONDS, settings.roundMs / LEAST_BATCHES);
  const lanes = [];
  for (const side of sides) {
    const runBatch = (count: number): Promise<number> => side.runBatch(count);
    lanes.push({
      runBatch,
      size: await warmUp(runBatch, settings.warmUpMs, batchMilliseconds),
      samples: [] as number[][],
    });
  }
  for (let round = 0; round < settings.rounds; round++) {
    // Going first in turn cancels a steady drift in the machine's speed.
    for (const { runBatch, size, samples } of round % 2 === 0 ? lanes : lanes.toReversed()) {
      // Beside a run that fills a batch, a short settling counts for nothing.
      if (size > 1 || settings.settleMs === undefined) {
        await sample(runBatch, size, Math.min(settings.settleMs ?? SETTLE_MILLISECONDS, settings.roundMs / 2));
      }
      samples.push(await sample(runBatch, size, settings.roundMs));
    }
  }
  return lanes.map(({ samples }) => summarize(samples.flat()).median);
}

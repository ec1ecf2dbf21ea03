// Times work from a hundred nanoseconds to seconds. Runs are enqueued in batches, so that the cost of waiting for an
// asynchronous engine, and of reading the clock, is shared among them.

/** Does `count` runs, and gives the milliseconds that one took. */
export type RunBatch = (count: number) => Promise<number>;

/** A wait costs up to 0.1 ms, which is then 1% of a batch. */
export const BATCH_MILLISECONDS = 10;

/** Bounds the memory that enqueued runs hold. At 100 ns a run it is still a whole batch. */
const MAX_BATCH_SIZE = 100_000;

/** A batch grows by no more than this at a time, in case a short one was timed at nearly nothing. */
const MAX_GROWTH = 8;

/** benchdnn's least number of measurements. */
const MIN_SAMPLES = 5;

/** Warming up takes this share of the time limit more, up to the half second in which clocks and compilers settle. */
const WARM_UP_SHARE = 0.2;
const MAX_WARM_UP_MILLISECONDS = 500;

/** In milliseconds a run, over the batches. */
export interface Timing {
  readonly min: number;
  readonly mean: number;
  readonly median: number;
  readonly max: number;
}

export interface TimeLimit {
  readonly milliseconds: number;
  /** If above 0, the exact number of timed runs, however long they take. */
  readonly runs?: number;
}

export async function timeRuns(runBatch: RunBatch, { milliseconds, runs = 0 }: TimeLimit): Promise<Timing> {
  const warmUpTime = Math.min(milliseconds * WARM_UP_SHARE, MAX_WARM_UP_MILLISECONDS);
  const size = await warmUp(runBatch, warmUpTime, Math.min(milliseconds / MIN_SAMPLES, BATCH_MILLISECONDS));
  if (runs === 0) return summarize(await sample(runBatch, size, milliseconds, MIN_SAMPLES));

  // Batches of nearly equal size, since a small last one would carry a whole wait.
  const samples: number[] = [];
  for (let left = runs, batches = Math.ceil(runs / size); batches > 0; batches--) {
    const count = Math.ceil(left / batches);
    samples.push(await runBatch(count));
    left -= count;
  }
  return summarize(samples);
}

/** Runs for at least `milliseconds`, and gives the number of runs that fill a batch. */
export async function warmUp(
  runBatch: RunBatch,
  milliseconds: number,
  batchMilliseconds: number = BATCH_MILLISECONDS,
): Promise<number> {
  // The first run may fault pages in or finish a compilation, so it says nothing about the others.
  await runBatch(1);
  for (let size = 1, elapsed = 0; ; ) {
    const perRun = await runBatch(size);
    elapsed += perRun * size;
    const next = Math.min(Math.ceil(batchMilliseconds / perRun), size * MAX_GROWTH, MAX_BATCH_SIZE);
    if (elapsed >= milliseconds && next < 2 * size) return next;
    size = next;
  }
}

/** Times batches of `size` runs until they add up to `milliseconds`. */
export async function sample(runBatch: RunBatch, size: number, milliseconds: number, least = 1): Promise<number[]> {
  const samples: number[] = [];
  for (let elapsed = 0; elapsed < milliseconds || samples.length < least; ) {
    const perRun = await runBatch(size);
    samples.push(perRun);
    elapsed += perRun * size;
  }
  return samples;
}

export function summarize(samples: readonly number[]): Timing {
  const sorted = samples.toSorted((first, second) => first - second);
  const last = sorted.length - 1;
  return {
    min: sorted[0],
    mean: sorted.reduce((sum, value) => sum + value) / sorted.length,
    median: (sorted[Math.floor(last / 2)] + sorted[Math.ceil(last / 2)]) / 2,
    max: sorted[last],
  };
}

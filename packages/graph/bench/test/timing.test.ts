// The timer, against a simulated engine on which every wait costs 0.1 ms.
import { expect, test } from 'vitest';
import { summarize, timeRuns } from '../src/index.js';

function simulate(milliseconds) {
  const counts = [];
  const runBatch = async (count) => {
    const coldStart = counts.length === 0 ? 50 : 0;
    counts.push(count);
    return (coldStart + 0.1 + count * milliseconds) / count;
  };
  return { counts, runBatch };
}

test.each([1e-4, 1e-2, 1, 100])('a run of %d ms is timed to within 2%, in about the time allowed', async (truth) => {
  const { counts, runBatch } = simulate(truth);
  const { min, max } = await timeRuns(runBatch, { milliseconds: 1000 });
  expect(min).toBeGreaterThan(truth);
  expect(max).toBeLessThan(truth * 1.02);
  expect(counts.reduce((sum, count) => sum + count) * truth).toBeLessThan(1500);
});

test('a run longer than the limit is still timed five times, after its warm-up', async () => {
  const { counts, runBatch } = simulate(100);
  await timeRuns(runBatch, { milliseconds: 10 });
  expect(counts).toEqual(Array(2 + 5).fill(1));
});

test('a fixed number of runs is split into even batches', async () => {
  const { counts, runBatch } = simulate(1);
  await timeRuns(runBatch, { milliseconds: 100, runs: 22 });
  expect(counts.slice(-3)).toEqual([8, 7, 7]);
});

test('summarize', () => {
  expect(summarize([10, 1, 2, 3])).toEqual({ min: 1, mean: 4, median: 2.5, max: 10 });
});

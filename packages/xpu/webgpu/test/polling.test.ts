// How often Dawn gets to poll. It needs no driver.
import { setImmediate, setTimeout } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { pollSlowly, turnLength } from '../src/polling.js';

/** For a wait of `length` milliseconds. */
function simulate(length: number, expected: number) {
  let [elapsed, polls] = [0, 0];
  for (; elapsed < length; polls++) elapsed += turnLength(elapsed, expected);
  return { polls, lateness: elapsed - length };
}

it.each([0.1, 0.4, 3, 50])('notices the end of %f ms at once if it is expected, with few polls', (length) => {
  const { polls, lateness } = simulate(length, length);
  expect(lateness).toBeLessThan(0.02);
  expect(polls).toBeLessThan(10 + 2 * length);
});

it('never takes more than twice as long over a wait that it does not expect, or 0.5 ms longer', () => {
  const lengths = [0.1, 0.25, 1, 7, 100];
  for (const length of lengths) {
    for (const expected of lengths) expect(simulate(length, expected).lateness).toBeLessThan(Math.min(length, 0.501));
  }
});

it('passes outcomes on, and then stops turning the event loop', async () => {
  const error = new Error('lost');
  const waits = [setTimeout(3, 'done'), setTimeout(1).then(() => Promise.reject(error))].map(pollSlowly);
  expect(await Promise.allSettled(waits)).toMatchObject([{ value: 'done' }, { reason: error }]);
  await setImmediate();
  await setTimeout(1);
  expect(process.getActiveResourcesInfo()).not.toContain('Immediate');
});

// Long work must leave turns for the timers.
import { stat } from 'node:fs/promises';
import { expect, it } from 'vitest';
import { paced } from '../src/program/pacing.js';

const LONGER_THAN_A_SLICE = 10;

it('runs a timer between two long pieces, also when the first follows a read of a file', async () => {
  const order: string[] = [];
  await stat(new URL(import.meta.url));
  await paced(() => {
    setTimeout(() => order.push('timer'));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, LONGER_THAN_A_SLICE);
  });
  expect(await paced(() => [...order, 'piece'])).toEqual(['timer', 'piece']);
});

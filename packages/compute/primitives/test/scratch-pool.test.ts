// When runs may share an arena of scratch memory.
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import { expect, test } from 'vitest';
import { ScratchPool } from '../src/program/scratch-pool.js';

test('another stream gets an arena only when every run that used it has ended', async () => {
  await using engine = await openInterpreterEngine({ schedule: 'vector' });
  const pool = ScratchPool.join(engine);
  const lend = (stream: typeof engine.stream, ended: boolean) => {
    const scratch = pool.find(stream, [64]);
    const run = { arena: scratch.arenas[0], ended, then: Promise.prototype.then };
    scratch.lendUntil(stream, run);
    return run;
  };
  const running = lend(engine.stream, false);
  const failedAtOnce = lend(engine.stream, true);
  expect(failedAtOnce.arena).toBe(running.arena);
  expect(lend(engine.createStream(), false).arena).not.toBe(running.arena);
  running.ended = true;
  expect(lend(engine.createStream(), false).arena).toBe(running.arena);
});

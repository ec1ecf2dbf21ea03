// The event loop is kept turning only while a wait is both pending and young.
import { afterEach, expect, it, vi } from 'vitest';
import { stayAwake } from '../src/awake.js';

afterEach(() => vi.useRealTimers());

async function turnsLeft(): Promise<number> {
  await vi.runOnlyPendingTimersAsync();
  return vi.getTimerCount();
}

it.each(['resolves', 'rejects', 'takes long'])('lets the loop sleep once the wait %s', async (outcome) => {
  vi.useFakeTimers({ toFake: ['setImmediate'] });
  using now = vi.spyOn(performance, 'now').mockReturnValue(0);
  const ends: Record<string, () => void> = { 'takes long': () => now.mockReturnValue(2) };
  stayAwake(new Promise((resolves, rejects) => Object.assign(ends, { resolves, rejects })));
  expect([await turnsLeft(), await turnsLeft()]).toEqual([1, 1]);
  ends[outcome]();
  expect(await turnsLeft()).toBe(0);
  ends.resolves();
});

// The benchmark of replays runs, and its own check of the kernels' effect passes.
import { expect, it } from 'vitest';
import { timeReplay } from '../src/replay.js';

it('times each case of a replay', async () => {
  const lines: string[] = [];
  const settings = { engine: 'cpu', launches: 7, warmUpMs: 1, timedMs: 1 };
  expect(await timeReplay(settings, (line) => lines.push(line))).toBe(0);
  expect(lines).toEqual([
    expect.stringContaining('7 tiny kernels on cpu:0'),
    expect.stringMatching(/^[\d.]+ ms a run .* the same buffer$/),
    expect.stringMatching(/^[\d.]+ ms a run .* another buffer each time$/),
  ]);
});

// The protocol, the order of a race, and its results.
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { race } from '../src/race.js';
import { Results, TIME_COLUMNS } from '../src/results.js';
import { DeclinedError, Side } from '../src/side.js';

const settings = { engine: 'cpu', threads: 1, rounds: 4, roundMs: 100, warmUpMs: 500 };

test('sides take turns, so that a drift in speed cancels', async () => {
  const turns = [];
  let clock = 0;
  const side = (name, milliseconds) => ({
    async runBatch(count) {
      if (turns.at(-1) !== name) turns.push(name);
      const time = milliseconds * (1 + clock / 10_000);
      clock += time * count;
      return time;
    },
  });
  const [ours, peer] = await race([side('a', 1), side('b', 2)], settings);
  expect(turns.join('')).toBe('abababa');
  expect(peer / ours).toBeCloseTo(2, 1);
});

describe('a side', () => {
  const node = (...args) => new Side({ name: 'child', command: process.execPath, args });

  test('of tsdnn loads and runs a problem, and outlives one that it declines', async () => {
    const main = fileURLToPath(new URL('../src/main.ts', import.meta.url));
    const args = ['serve', 'tsdnn-primitive', JSON.stringify(settings)];
    await using side = node('--conditions=@tsdnn/source', '--import', 'tsx', main, ...args);
    await expect(side.load('["--matmul", "2x3:4x5"]')).rejects.toThrow(DeclinedError);
    expect(await side.load('["--matmul", "2x3:3x5"]')).not.toBe('');
    expect(await side.runBatch(3)).toBeGreaterThan(0);
  });

  test('that dies or cannot start says so', async () => {
    await using dying = node('--eval', 'process.exit(7)');
    await expect(dying.load('x')).rejects.toThrow('child ended with status 7');
    await using absent = new Side({ name: 'absent', command: 'tsdnn-no-such-program', args: [] });
    await expect(absent.load('x')).rejects.toThrow('absent could not start');
  });
});

describe('results', () => {
  async function collect(json) {
    const lines = [];
    const results = new Results('peer', TIME_COLUMNS, { ...settings, json }, (line) => lines.push(line));
    await results.add('first', async () => ({ ours: { milliseconds: 1 }, peer: { milliseconds: 8 } }));
    await results.add('second', async () => ({ ours: { milliseconds: 4 }, peer: { milliseconds: 2 } }));
    await results.add('third', () => Promise.reject(new DeclinedError('peer: no')));
    return { status: results.close(), lines: lines.map((line) => line.trim().replace(/ +/g, ' ')) };
  }

  test('as a table', async () => {
    const { status, lines } = await collect(false);
    expect(lines.slice(2)).toEqual([
      '1.000 8.000 8.000 first',
      '4.000 2.000 0.5000 second',
      '- - - third FAILED: peer: no',
      "Peer's time over ours, in 2 of 3: geometric mean 2.000, lowest 0.5000",
    ]);
    expect(status).toBe(1);
  });

  test('as JSON', async () => {
    expect(JSON.parse((await collect(true)).lines.join(''))).toMatchObject({
      rows: [{ ratio: 8 }, { ratio: 0.5 }, { failure: 'peer: no' }],
      geometricMean: expect.closeTo(2),
    });
  });
});

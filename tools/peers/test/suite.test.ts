// Suites: the choice of problems, and the verdicts.
import { expect, test } from 'vitest';
import { readCases } from '../src/races/primitives.js';
import { TIME_COLUMNS } from '../src/results.js';
import { distinct } from '../src/suite/products.js';
import { runSuite, sampled } from '../src/suite/suite.js';
import { lowestAtLeast, meanAtLeast } from '../src/suite/targets.js';

const settings = { engine: 'cpu', threads: 1, rounds: 1, roundMs: 1, warmUpMs: 1, seed: 1 };

const section = (name, ratios) => ({
  name,
  peer: 'peer',
  columns: TIME_COLUMNS,
  targets: [meanAtLeast(1.5), lowestAtLeast(0.8)],
  async race(results) {
    for (const ratio of ratios) {
      await results.add('row', async () => ratio && { ours: { milliseconds: 1 }, peer: { milliseconds: ratio } });
    }
  },
});

test('a suite fails by a missed target, in the sections that are chosen', async () => {
  const sections = [section('quick', [1, undefined, 4]), section('uneven', [8, 0.5])];
  const lines = [];
  expect(await runSuite(sections, settings, (line) => lines.push(line.trim().replace(/ +/g, ' ')))).toBe(1);
  expect(lines.slice(-4)).toEqual([
    '2.000 1.5 met quick: geometric mean',
    '1.000 0.8 met quick: lowest',
    '2.000 1.5 met uneven: geometric mean',
    '0.5000 0.8 MISSED uneven: lowest',
  ]);
  expect(await runSuite(sections, { ...settings, only: /quick/ }, () => {})).toBe(0);
  await expect(runSuite(sections, { ...settings, only: /other/ })).rejects.toThrow('quick, uneven');
});

test('a sample depends on its seed alone', () => {
  const items = [...Array(100).keys()];
  const [first, again, other] = [1, 1, 2].map((seed) => sampled(items, { ...settings, sample: 10, seed }));
  expect(first).toHaveLength(10);
  expect(again).toEqual(first);
  expect(other).not.toEqual(first);
  expect(sampled(items, settings)).toEqual(items);
});

test('a layer that two networks share is raced once', () => {
  const layers = ['g1ic8ih4oc8kh1n"first"', 'ic8ih4oc8kh1n"second*2"', 'g2ic8ih4oc8kh1', 'ic8ih4oc16kh1'];
  expect(distinct(readCases(['--conv', ...layers]))).toHaveLength(3);
});

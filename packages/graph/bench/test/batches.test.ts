// The package's own batches: that they are complete, and that a spread of them passes on every engine.
import { dataTypes } from '@tsdnn/core';
import * as primitives from '@tsdnn/primitives';
import { expect, test } from 'vitest';
import { testEngines } from '../../../../tools/test/engines.js';
import { parseCases, runBench } from '../src/index.js';

const problemsOf = (...args) => [...parseCases(args)].map(({ problem }) => problem);
const distinct = (values) => [...new Set(values)].sort();

const OPERATIONS = Object.keys(primitives).flatMap((name) => {
  const [, initial, rest] = /^describe(.)(.*)/.exec(name) ?? [];
  return initial ? initial.toLowerCase() + rest : [];
});

test.each([['--batch=test_all'], ['--spread=1 --batch=test_all'], ['--batch=perf_all']])(
  '%s has every operation',
  (line) => {
    expect(distinct(problemsOf(...line.split(' ')).map(({ operation }) => operation))).toEqual(distinct(OPERATIONS));
  },
);

test('the batches have every type that oneDNN computes with', () => {
  const types = problemsOf('--batch=test_all').flatMap(({ tensors }) =>
    Object.values(tensors).map(({ dtype }) => dtype),
  );
  expect(distinct(types)).toEqual(distinct(dataTypes.filter((dtype) => dtype !== 's64' && dtype !== 'boolean')));
});

test('a spread has the size that was asked for, and follows its seed', () => {
  const spread = (value) =>
    [...parseCases([`--spread=${value}`, '--batch=test_sum'])].map(({ reproducer }) => reproducer);
  expect(spread('20')).toHaveLength(20);
  expect(spread('20:1')).toEqual(spread('20'));
  expect(spread('20:2')).not.toEqual(spread('20'));
});

/** Where a kernel takes long to compile, every so many problems of the spread. */
const SLOW_STRIDE = 12;

test.each(testEngines)('a spread passes on $name', { timeout: 120_000 }, async ({ name, open }) => {
  const cases = [...parseCases([`--spread=1:${name.length}`, '--batch=test_all'])];
  const chosen = name.startsWith('cpu') ? cases : cases.filter((_, index) => index % SLOW_STRIDE === 0);
  const lines: string[] = [];
  const args = chosen.flatMap(({ reproducer }) => reproducer);
  const status = await runBench(args, { openEngine: open, write: (line) => lines.push(line) });
  expect(lines.filter((line) => !/^\d+(:PASSED|:SKIPPED| skipped)|^tests:/.test(line))).toEqual([]);
  expect(status).toBe(0);
});

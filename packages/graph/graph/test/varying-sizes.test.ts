// Plans for sizes that change with every run.
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import { randomTensor } from '@tsdnn/reference';
import { expect, it, vi } from 'vitest';
import { Graph } from '../src/index.js';
import { PlanCache } from '../src/run/plan-cache.js';

it('serves the steps of a growing cache with one plan, and round sizes with their own', async () => {
  await using engine = await openInterpreterEngine();
  const graph = new Graph();
  const longer = graph.op('pad', [graph.input('past', ['past']), [0, 1]]);
  graph.output('present', graph.op('add', [longer, graph.input('mask', ['total'])]));
  graph.output('negated', graph.op('mul', [graph.input('other', ['other']), -1]));
  using executable = await graph.compile(engine, { varyingSizes: true });
  const plans = vi.spyOn(PlanCache.prototype, 'compile');
  const step = async (length: number, otherLength = 1) => {
    const [past, mask, other] = [length, length + 1, otherLength].map((size) => randomTensor([size], { seed: size }));
    const { present } = await executable.run({ past, mask, other });
    expect(present.data).toEqual(mask.data.map((value, at) => value + (past.data[at] ?? 0)));
  };
  for (const length of [9, 10, 16, 31, 200]) await step(length);
  expect(plans).toHaveBeenCalledTimes(1);
  for (const otherLength of [33, 34, 64, 128]) await step(1, otherLength);
  expect(plans).toHaveBeenCalledTimes(4);
});

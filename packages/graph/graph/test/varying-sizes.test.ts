// Plans for sizes that change with every run.
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import { randomTensor } from '@tsdnn/reference';
import { afterAll, afterEach, expect, it, vi } from 'vitest';
import { Graph } from '../src/index.js';
import { PlanCache } from '../src/run/plan-cache.js';

const engine = await openInterpreterEngine();
const plans = vi.spyOn(PlanCache.prototype, 'compile');
afterEach(() => plans.mockClear());
afterAll(() => engine.dispose());

const vector = (size: number) => randomTensor([size], { seed: size });

it('serves the steps of a growing cache with one plan', async () => {
  const graph = new Graph();
  const longer = graph.op('pad', [graph.input('past', ['past']), [0, 1]]);
  graph.output('present', graph.op('add', [longer, graph.input('mask', ['total'])]));
  using executable = await graph.compile(engine, { varyingSizes: true });
  for (const length of [9, 10, 16, 31, 200]) {
    const [past, mask] = [length, length + 1].map(vector);
    const { present } = await executable.run({ past, mask });
    expect(present.data).toEqual(mask.data.map((value, at) => value + (past.data[at] ?? 0)));
  }
  expect(plans).toHaveBeenCalledTimes(1);
});

it('gives each long power of two a plan of its own', async () => {
  const graph = new Graph();
  graph.output('y', graph.op('abs', [graph.input('x', ['length'])]));
  using executable = await graph.compile(engine, { varyingSizes: true });
  for (const x of [33, 256, 64, 128, 256].map(vector)) {
    expect((await executable.run({ x })).y.data).toEqual(x.data.map(Math.abs));
  }
  expect(plans).toHaveBeenCalledTimes(3);
});

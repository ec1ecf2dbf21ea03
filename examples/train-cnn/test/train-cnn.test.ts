// The loss falls, and takes the same course on every engine under test.
import { expect, test } from 'vitest';
import { type TestEngine, testEngines } from '../../../tools/test/engines.js';
import { train } from '../src/train.js';

const STEPS = 60;

async function lossesOn({ open }: TestEngine) {
  await using engine = await open();
  const losses: number[] = [];
  for await (const { loss } of train(engine, STEPS)) losses.push(loss);
  return losses;
}

let first: Promise<number[]> | undefined;

test.each(testEngines)('the loss falls on $name as on the first engine', async (engine) => {
  first ??= lossesOn(testEngines[0]);
  const [expected, losses] = [await first, await lossesOn(engine)];
  expect(losses[0]).toBeGreaterThan(1);
  expect(Math.max(...losses.slice(-5))).toBeLessThan(losses[0] / 2);
  // Rounding can tip a relu or a maximum, after which the runs drift a little further apart.
  const differences = losses.map((loss, step) => Math.abs(loss - expected[step]));
  expect(Math.max(...differences.slice(0, 3))).toBeLessThan(1e-5);
  expect(Math.max(...differences)).toBeLessThan(5e-3);
});

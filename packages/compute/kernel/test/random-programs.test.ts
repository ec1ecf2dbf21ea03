// Random kernels give the same results with and without the passes, on the interpreter and on real engines.
import type { Engine } from '@tsdnn/core';
import { expect, it } from 'vitest';
import { interpreterEngines, testEngines } from '../../../../tools/test/engines.js';
import { PASSES } from '../src/index.js';
import { openInterpreterEngine } from '../src/interpreter/index.js';
import { randomKernel } from './random-kernel.js';
import { describeOnEngines, vectorLanes } from './run-kernel.js';

const SEEDS = 30;

function optionsFor(engine: Engine, seed: number) {
  const lanes = vectorLanes(engine);
  return { seed, lanes: lanes[seed % lanes.length], threads: engine.capabilities.schedule === 'vector' ? 1 : 5 };
}

describeOnEngines((engine) => {
  const pipelines = [...PASSES.map((pass) => [pass.name, [pass]] as const), ['the whole pipeline', PASSES] as const];
  it.each(pipelines)('%s keeps results', async (_, passes) => {
    for (let seed = 0; seed < SEEDS; seed++) {
      const options = optionsFor(engine(), seed);
      const expected = await randomKernel({ ...options, passes: [] }).run(engine());
      expect(await randomKernel({ ...options, passes }).run(engine()), `seed ${seed}`).toEqual(expected);
    }
  });
}, interpreterEngines.slice(1));

describeOnEngines((engine) => {
  it('agrees with the interpreter', async () => {
    const { capabilities } = engine();
    await using interpreter = await openInterpreterEngine(
      capabilities.schedule === 'vector'
        ? { vectorBytes: capabilities.vectorBytes }
        : { schedule: 'work-group', hasFeatures: capabilities.features.includes('wide-vectors') },
    );
    for (let seed = 0; seed < SEEDS; seed++) {
      const { run } = randomKernel({ ...optionsFor(engine(), seed), passes: seed % 3 ? PASSES : [] });
      expect(await run(engine()), `seed ${seed}`).toEqual(await run(interpreter));
    }
  });
}, testEngines);

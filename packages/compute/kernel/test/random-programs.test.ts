// Random kernels give the same results with and without the passes, on the interpreter and on real engines.
import type { Engine, TypedArray } from '@tsdnn/core';
import { expect, it } from 'vitest';
import { interpreterEngines, testEngines } from '../../../../tools/test/engines.js';
import { SCALE, SEED } from '../../../../tools/test/suites.js';
import { PASSES } from '../src/index.js';
import { openInterpreterEngine } from '../src/interpreter/index.js';
import { randomKernel } from './random-kernel.js';
import { describeOnEngines, vectorLanes } from './run-kernel.js';
import { describeOnInstructionSets } from './x64-engines.js';

const seeds = (count: number) => Array.from({ length: count * SCALE }, (_, at) => SEED + at);

function optionsFor(engine: Engine, seed: number, isPortable: boolean) {
  const lanes = vectorLanes(engine);
  const threads = engine.capabilities.schedule === 'vector' ? 1 : 5;
  return { seed, lanes: lanes[seed % lanes.length], threads, isPortable };
}

function expectSame(actual: TypedArray[], expected: TypedArray[], seed: number) {
  const differences = actual.map((array, buffer) =>
    array.findIndex((item, at) => !Object.is(item, expected[buffer][at])),
  );
  expect(differences, `seed ${seed}`).toEqual(actual.map(() => -1));
}

async function compareWithInterpreter(engine: Engine, count: number, isPortable: boolean) {
  const { capabilities } = engine;
  await using interpreter = await openInterpreterEngine(
    capabilities.schedule === 'vector'
      ? { vectorBytes: capabilities.vectorBytes }
      : { schedule: 'work-group', hasFeatures: capabilities.features.includes('wide-vectors') },
  );
  for (const seed of seeds(count)) {
    const { run } = randomKernel(optionsFor(engine, seed, isPortable), seed % 3 ? PASSES : []);
    expectSame(await run(engine), await run(interpreter), seed);
  }
}

describeOnEngines((engine) => {
  const pipelines = [...PASSES.map((pass) => [pass.name, [pass]] as const), ['the whole pipeline', PASSES] as const];
  it.each(pipelines)('%s keeps results', async (_, passes) => {
    for (const seed of seeds(15)) {
      const options = optionsFor(engine(), seed, engine().capabilities.schedule !== 'vector');
      const expected = await randomKernel(options, []).run(engine());
      expectSame(await randomKernel(options, passes).run(engine()), expected, seed);
    }
  });
}, interpreterEngines.slice(1));

describeOnEngines((engine) => {
  it('agrees with the interpreter', () => compareWithInterpreter(engine(), 16, true));
}, testEngines);

describeOnInstructionSets((engine) => {
  it('agrees with it on any floats and far offsets too', () => compareWithInterpreter(engine(), 100, false));
});

// Random kernels give the same bits on the processor as in the interpreter.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { openInterpreterEngine } from '../src/interpreter/index.js';
import { runKernel, vectorLanes } from './run-kernel.js';
import { describeOnInstructionSets } from './x64-engines.js';
import { crowdedKernel } from './x64-random-kernel.js';

/** Set TSDNN_TEST_SCALE and TSDNN_TEST_SEED for a longer search. */
const RUNS = 100 * Number(process.env.TSDNN_TEST_SCALE ?? 1);
const SEED = Number(process.env.TSDNN_TEST_SEED ?? 1);

describeOnInstructionSets((engine) => {
  it('runs random kernels as the interpreter does', async () => {
    const [lanes] = vectorLanes(engine());
    await using interpreter = await openInterpreterEngine({ vectorBytes: lanes * 4 });
    const property = fc.asyncProperty(fc.infiniteStream(fc.nat(), { noHistory: true }), async (numbers) => {
      const { kernel, scalars, createArrays } = crowdedKernel(() => numbers.next().value, lanes);
      const [expected, actual] = [createArrays(), createArrays()];
      await runKernel(interpreter, kernel, expected, { scalars });
      await runKernel(engine(), kernel, actual, { scalars });
      const differences = actual.map((array, buffer) =>
        array.findIndex((item, at) => !Object.is(item, expected[buffer][at])),
      );
      expect(differences).toEqual(actual.map(() => -1));
    });
    await fc.assert(property, { numRuns: RUNS, seed: SEED, unbiased: true, endOnFailure: true });
  });
});

// Seeded random graphs, fused and unfused, against the f64 references.
import { expect, it } from 'vitest';
import { SCALE, SEED } from '../../../../tools/test/suites.js';
import { RandomGraph } from './random-graph.js';
import { gpuInterpreter, onEngines, testEngines } from './support.js';

const GRAPHS: Record<string, number> = { cpu: 60, interpreter: 30 };
const GRAPHS_WHERE_COMPILING_IS_SLOW = 3;
const OPS = 10;

onEngines([...testEngines, gpuInterpreter], (engine, name) => {
  const count = Math.ceil(SCALE * (GRAPHS[name.split('/')[0]] ?? GRAPHS_WHERE_COMPILING_IS_SLOW));
  const seeds = Array.from({ length: count }, (_, at) => SEED * 1e6 + name.length * 1e4 + at);

  it.each(seeds)('gives the right values for seed %i', async (seed) => {
    const { graph, inputs, expected } = new RandomGraph(seed, OPS);
    for (const fuse of [true, false]) {
      using executable = await graph.compile(engine(), { fuse });
      const outputs = await executable.run(inputs);
      for (const [output, { shape, data }] of Object.entries(expected)) {
        expect(outputs[output].shape).toEqual(shape);
        const errors = Array.from(
          data,
          (value, at) => Math.abs(value - Number(outputs[output].data[at])) / (1 + Math.abs(value)),
        );
        expect(Math.max(...errors), `${output}, fuse: ${fuse}`).toBeLessThan(1e-4);
      }
    }
  });
});

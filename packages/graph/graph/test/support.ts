// What the graph tests share: engines with poisoned, guarded memory, and small graphs in a few lines.
import type { Engine, HostTensor } from '@tsdnn/core';
import { randomTensor, relativeL2, type Tensor } from '@tsdnn/reference';
import { expect } from 'vitest';
import { interpreterEngines, testEngines } from '../../../../tools/test/engines.js';
import { type Executable, Graph, type Inputs, type Value } from '../src/index.js';

export { onEngines, useEngine } from '../../../../tools/test/suites.js';
export { interpreterEngines, testEngines };

export const [vectorInterpreter, , gpuInterpreter] = interpreterEngines;

let lastSeed = 0;

export function random(shape: readonly number[], min = -1, max = 1): HostTensor<Float32Array> {
  return randomTensor(shape, { seed: ++lastSeed, min, max });
}

export const randomConstant = (graph: Graph, ...shape: number[]) => graph.constant(random(shape));

export function transposed({ shape: [rows, columns], data }: Tensor): Tensor {
  const moved = Float64Array.from(data, (_, at) => data[(at % rows) * columns + Math.floor(at / rows)]);
  return { shape: [columns, rows], data: moved };
}

export function integers(shape: readonly number[], values: readonly number[]): HostTensor<BigInt64Array> {
  return { shape, data: BigInt64Array.from(values, BigInt) };
}

/** A graph with one input `x` and one output `y`. */
export function graphOf(shape: readonly (number | string)[], build: (graph: Graph, x: Value) => Value): Graph {
  const graph = new Graph();
  graph.output('y', build(graph, graph.input('x', shape)));
  return graph;
}

export function expectClose(actual: HostTensor, expected: Tensor | HostTensor, limit = 1e-5) {
  expect(actual.shape).toEqual(expected.shape);
  expect(relativeL2(actual.data as Float32Array, expected.data as Float32Array)).toBeLessThanOrEqual(limit);
}

/** The families of a run's kernels, such as `contract reduce map`. */
export async function familiesOf(executable: Executable, inputs: Inputs): Promise<string> {
  return (await executable.kernels(inputs)).map(({ name }) => name.split('_')[0]).join(' ');
}

/** Compares the output `y` with that of the unfused graph, and gives the families of the fused one. */
export async function checkFusion(engine: Engine, graph: Graph, inputs: Inputs): Promise<string> {
  using fused = await graph.compile(engine);
  using plain = await graph.compile(engine, { fuse: false });
  expectClose((await fused.run(inputs)).y, (await plain.run(inputs)).y);
  return await familiesOf(fused, inputs);
}

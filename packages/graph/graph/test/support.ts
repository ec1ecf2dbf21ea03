// What the graph tests share: engines with poisoned, guarded memory, and small graphs in a few lines.
import type { Engine, HostTensor } from '@tsdnn/core';
import { randomTensor, relativeL2, type Tensor } from '@tsdnn/reference';
import { afterAll, beforeAll, describe, expect } from 'vitest';
import { interpreterEngines, type TestEngine, testEngines } from '../../../../tools/test/engines.js';
import { Graph, type Value } from '../src/index.js';

export { interpreterEngines, testEngines };

export const [vectorInterpreter, , gpuInterpreter] = interpreterEngines;

export function useEngine({ open }: TestEngine): () => Engine {
  let engine: Engine;
  beforeAll(async () => {
    process.env.TSDNN_GUARD_PAGES = 'after';
    engine = await open();
  });
  afterAll(() => engine.dispose());
  return () => engine;
}

export function onEngines(engines: readonly TestEngine[], define: (engine: () => Engine, name: string) => void) {
  describe.each(engines)('$name', (one) => define(useEngine(one), one.name));
}

let lastSeed = 0;

export function random(shape: readonly number[], min = -1, max = 1): HostTensor<Float32Array> {
  return randomTensor(shape, { seed: ++lastSeed, min, max });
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

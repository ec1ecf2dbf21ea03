// On a CPU, epilogues share one copy of a source whose vectors they would otherwise gather.
import * as reference from '@tsdnn/reference';
import { expect, it } from 'vitest';
import { Graph } from '../src/index.js';
import { expectClose, familiesOf, onEngines, random, testEngines, transposed, vectorInterpreter } from './support.js';

onEngines([vectorInterpreter, ...testEngines], (engine, name) => {
  it('adds a transposed bias to two products', async () => {
    const [x, bias, weights] = [random([67, 70]), random([70, 67]), random([70, 70])];
    const graph = new Graph();
    const turned = graph.op('transpose', [graph.input('bias', bias.shape)]);
    const layer = (src) => graph.op('add', [graph.op('matmul', [src, graph.constant(weights)]), turned]);
    graph.output('y', layer(layer(graph.input('x', x.shape))));
    using compiled = await graph.compile(engine());

    const added = transposed(bias).data;
    const exactLayer = (src) => {
      const { shape, data } = reference.evaluate(reference.matmul({ src, weights }));
      return { shape, data: data.map((sum, at) => sum + added[at]) };
    };
    expectClose((await compiled.run({ x, bias })).y, exactLayer(exactLayer(x)));
    if (name === vectorInterpreter.name) expect(await familiesOf(compiled, { x, bias })).toBe('map contract contract');
  });
});

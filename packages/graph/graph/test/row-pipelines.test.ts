// On a CPU, a contraction shares a pipeline with the kernel that makes its rows. The result is that of separate kernels.
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import { expect, it } from 'vitest';
import type { Graph, Value } from '../src/index.js';
import { checkFusion, graphOf, onEngines, random, testEngines, randomConstant as weights } from './support.js';

const pairing = { name: 'interpreter', open: () => openInterpreterEngine({ separateAdders: true }) };

type Step = (graph: Graph, x: Value, channels: number) => Value;

const depthwise =
  (taps: number, stride = 1): Step =>
  (graph, x, channels) =>
    graph.op('convolution', [x, weights(graph, channels, 1, taps, taps), weights(graph, channels)], {
      groups: channels,
      strides: [stride, stride],
      padding: [taps >> 1, taps >> 1],
    });
const pooled: Step = (graph, x) => graph.op('pooling', [x], { algorithm: 'max', kernel: [2, 3], strides: [2, 1] });
const activated: Step = (graph, x) => graph.op('tanh', [x]);

onEngines([pairing, ...testEngines], (engine, name) => {
  it.each<[string, number[], Step, [outputs: number, taps: number], string]>([
    ['a depthwise convolution', [1, 12, 9, 35], depthwise(3), [70, 1], 'pipeline'],
    ['strides, and several pictures', [4, 15, 13, 40], depthwise(5, 2), [50, 1], 'pipeline'],
    ['pooling', [1, 16, 12, 48], pooled, [64, 1], 'pipeline'],
    ['an activation', [2, 6, 7, 50], activated, [70, 1], 'pipeline'],
    ['a depthwise convolution and pairs', [1, 12, 9, 170], depthwise(3), [250, 1], 'pipeline'],
    ['no rows that neighbours read too', [1, 12, 9, 20], activated, [40, 2], 'map contract'],
    ['no lines that threads cannot share evenly', [1, 7, 13, 35], depthwise(3), [70, 1], 'reduce contract'],
  ])('takes %s', async (_, shape, step, [outputs, taps], families) => {
    const graph = graphOf(shape, (own, x) => {
      const rows = step(own, own.op('transpose', [x], { order: [0, 3, 1, 2] }), shape[3]);
      const mixed = own.op('convolution', [rows, weights(own, outputs, shape[3], taps, taps)]);
      return own.op('transpose', [mixed], { order: [0, 2, 3, 1] });
    });
    const found = await checkFusion(engine(), graph, { x: random(shape) });
    if (name === pairing.name) expect(found).toBe(families);
  });

  it.each([1, 2])('takes all groups of a convolution line by line, with stride %i', async (stride) => {
    const shape = [2, 16, 40, 48];
    const graph = graphOf(shape, (own, x) => {
      const picture = own.op('transpose', [x], { order: [0, 3, 1, 2] });
      const options = { groups: 3, strides: [stride, stride], padding: [1, 1] };
      const mixed = own.op('convolution', [picture, weights(own, 48, 16, 3, 3), weights(own, 48)], options);
      return own.op('transpose', [mixed], { order: [0, 2, 3, 1] });
    });
    const found = await checkFusion(engine(), graph, { x: random(shape) });
    if (name === pairing.name) expect(found).toMatch(/^pipeline/);
  });
});

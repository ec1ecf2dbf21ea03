// On a CPU, a contraction shares a pipeline with the windows that read it. The interpreter's small caches make it so here.
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import * as reference from '@tsdnn/reference';
import { expect, it } from 'vitest';
import { expectClose, graphOf, onEngines, random, testEngines } from './support.js';

const small = {
  name: 'interpreter',
  open: () => openInterpreterEngine({ separateAdders: true, level2Bytes: 2 ** 16, level3Bytes: 2 ** 16 }),
};

interface Layer {
  /** Without it, the layer is max pooling. */
  readonly weights?: number[];
  readonly kernel?: number[];
  readonly groups?: number;
  readonly strides?: number[];
  readonly padding?: number[];
  readonly dilations?: number[];
}

const expand = (inputs: number, outputs: number): Layer => ({ weights: [outputs, inputs, 1, 1] });
const grouped = (channels: number, width: number, taps: number, stride: number): Layer => ({
  weights: [channels, width, taps, taps],
  groups: channels / width,
  strides: [stride, stride],
  padding: [taps >> 1, taps >> 1],
});

/** Each convolution has a bias and a relu, so that rows in the padding would not be zeros. Gives the kernels' names. */
async function check(engine, shape: number[], layers: Layer[]) {
  const x = random(shape);
  let expected: reference.Tensor = x;
  const graph = graphOf(shape, (own, input) => {
    let value = input;
    for (const { weights: sizes, ...window } of layers) {
      if (!sizes) {
        const options = { algorithm: 'max', kernel: [], ...window } as const;
        value = own.op('pooling', [value], options);
        expected = reference.evaluate(reference.pooling({ src: expected, ...options }));
        continue;
      }
      const [weights, bias] = [random(sizes), random(sizes.slice(0, 1))];
      const { groups = 1, ...others } = window;
      value = own.op('relu', [own.op('convolution', [value, own.constant(weights), own.constant(bias)], window)]);
      const byGroup = { ...weights, shape: [groups, sizes[0] / groups, ...sizes.slice(1)] };
      const sums = reference.convolution({ src: expected, weights: byGroup, bias, ...others });
      expected = reference.evaluate(reference.withPostOps(sums, [{ kind: 'eltwise', algorithm: 'relu' }]));
    }
    return value;
  });
  using compiled = await graph.compile(engine);
  expectClose((await compiled.run({ x })).y, expected);
  return (await compiled.kernels({ x })).map(({ name }) => name);
}

const stem: Layer = { weights: [40, 3, 3, 3], strides: [2, 2], padding: [1, 1] };

onEngines([small], (engine) => {
  it.each<[string, number[], Layer[]]>([
    [
      'a depthwise convolution, in bands and parts of the channels',
      [1, 6, 23, 18],
      [expand(6, 96), grouped(96, 1, 3, 2)],
    ],
    ['several pictures, and 5x5 windows', [4, 5, 12, 7], [expand(5, 70), grouped(70, 1, 5, 1)]],
    ['windows that slide', [1, 5, 79, 12], [expand(5, 32), grouped(32, 1, 3, 1)]],
    ['a dilation', [2, 5, 15, 9], [expand(5, 64), { ...grouped(64, 1, 3, 1), dilations: [2, 2] }]],
    ['a grouped convolution', [2, 8, 30, 16], [expand(8, 64), grouped(64, 16, 3, 2)]],
    ['pooling without padding', [1, 3, 66, 33], [stem, { kernel: [3, 3], strides: [2, 2] }]],
    ['pooling with padding', [2, 3, 41, 30], [stem, { kernel: [3, 2], strides: [2, 2], padding: [1, 1] }]],
  ])('takes %s', async (_, shape, layers) => {
    const names = await check(engine(), shape, layers);
    expect(names.filter((name) => !name.startsWith('map'))).toEqual(['pipeline']);
  });
});

onEngines(testEngines, (engine) => {
  it('gives the same for a tensor that outgrows real caches', async () => {
    await check(engine(), [1, 5, 101, 90], [expand(5, 96), grouped(96, 1, 3, 2)]);
  });
});

// Narrow floats and quantisation, fused and unfused, against the references; and the kernels that fusion leaves.
import * as reference from '@tsdnn/reference';
import { expect, it } from 'vitest';
import { Graph } from '../src/index.js';
import { gpuInterpreter, onEngines, testEngines, useEngine, vectorInterpreter } from './support.js';
import { check, type Item, type TypedGraph } from './typed-graph.js';

const WHOLE = [1, 1, 1, 1];

/** Each with the relative L2 error that its roundings allow. */
const CASES: Record<string, [number, (typed: TypedGraph) => Item]> = {
  'a bf16 perceptron': [
    1e-2,
    (t) =>
      t.matmul(
        t.relu(t.matmul(t.tensor([7, 33], 'bf16'), t.tensor([33, 20], 'bf16', true))),
        t.tensor([20, 18], 'bf16', true),
      ),
  ],
  'f16 attention': [
    2e-3,
    (t) =>
      t.matmul(
        t.softmax(t.matmul(t.tensor([9, 8], 'f16'), t.transposed(t.tensor([20, 8], 'f16')))),
        t.tensor([20, 8], 'f16'),
      ),
  ],
  'f8 weights under f32': [1e-6, (t) => t.matmul(t.tensor([3, 16], 'f32'), t.tensor([16, 20], 'f8_e4m3', true))],
  'f8 weights under many rows': [1e-6, (t) => t.matmul(t.tensor([30, 16], 'f32'), t.tensor([16, 20], 'f8_e5m2', true))],
  'an f16 convolution in groups, with many rows': [
    2e-3,
    (t) => t.convolution(t.tensor([1, 20, 6, 7], 'f16'), t.tensor([34, 10, 3, 3], 'f16', true), [1, 1], 2),
  ],
  'an f16 convolution that suits Winograd’s method': [
    2e-3,
    (t) => t.relu(t.convolution(t.tensor([1, 32, 16, 16], 'f16'), t.tensor([32, 32, 3, 3], 'f16', true), [1, 1])),
  ],
  'an integer convolution': [
    2e-3,
    (t) => {
      const [src, weights] = [
        t.dequantized([2, 8, 5, 4], 'u8', WHOLE),
        t.dequantized([20, 8, 3, 3], 's8', [20, 1, 1, 1], true),
      ];
      return t.quantized(t.relu(t.convolution(src, weights, [1, 1])), 'u8', 0.03, 3);
    },
  ],
  'an integer depthwise convolution': [
    1e-6,
    (t) =>
      t.convolution(
        t.dequantized([1, 6, 5, 4], 's8', WHOLE),
        t.dequantized([6, 1, 3, 3], 's8', [6, 1, 1, 1], true),
        [1, 1],
        6,
      ),
  ],
  'an integer product with transposed weights': [
    1e-6,
    (t) =>
      t.matmul(t.dequantized([7, 22], 's8', [1, 1]), t.transposed(t.dequantized([19, 22], 's8', [19, 1], true, false))),
  ],
  '4-bit weights in groups': [
    1e-6,
    (t) => t.matmul(t.tensor([2, 48], 'f32'), t.dequantized([48, 20], 'u4', [3, 20], true)),
  ],
  '4-bit weights under many rows': [
    1e-6,
    (t) => t.relu(t.matmul(t.tensor([290, 16], 'f32'), t.dequantized([16, 128], 's4', [2, 128], true))),
  ],
  '4-bit weights in groups of columns': [
    1e-6,
    (t) => t.matmul(t.tensor([2, 3, 8], 'f32'), t.dequantized([8, 48], 'u4', [8, 3], true)),
  ],
  'compressed keys and values': [
    1e-5,
    (t) => {
      const scores = t.matmul(t.tensor([5, 16], 'f32'), t.transposed(t.dequantized([12, 16], 's4', [12, 2])));
      return t.matmul(t.softmax(scores), t.dequantized([12, 16], 'u8', [12, 2]));
    },
  ],
  'groups on two axes, without a contraction': [1e-6, (t) => t.relu(t.dequantized([6, 8], 's4', [2, 4]))],
  'quantisation to 4 bits, which saturates': [0, (t) => t.quantized(t.tensor([3, 6], 'f32'), 's4', 2 ** -4, 1)],
  'a rounding between two kernels’ worth of work': [
    0,
    (t) => {
      const { value, expected } = t.quantized(t.tensor([40], 'f32'), 'f8_e5m2', 2 ** -3);
      return { value: t.graph.op('dequantize', [value, 1]), expected };
    },
  ],
  'pooling of quantised elements': [
    1e-6,
    (t) => {
      const src = t.dequantized([1, 6, 5, 4], 's8', [1, 6, 1, 1]);
      const options = { algorithm: 'avg_exclude_padding', kernel: [3, 3], padding: [1, 1] } as const;
      const expected = reference.evaluate(reference.pooling({ ...options, src: src.expected }));
      return { value: t.graph.op('pooling', [src.value], options), expected };
    },
  ],
};

onEngines([...testEngines, gpuInterpreter], (engine, name) => {
  const modes = /^(cpu|interpreter)/.test(name) ? [true, false] : [true];
  it.each(Object.keys(CASES))('computes %s', async (title) => {
    for (const fuse of modes) await check(engine(), ...CASES[title], { fuse });
  });
});

const engine = useEngine(vectorInterpreter);

it.each([
  ['a bf16 perceptron', 'contract contract'],
  ['f8 weights under f32', 'contract'],
  ['4-bit weights in groups', 'contract'],
  ['4-bit weights under many rows', 'pipeline'],
  ['4-bit weights in groups of columns', 'contract'],
  ['a rounding between two kernels’ worth of work', 'map'],
  ['pooling of quantised elements', 'reduce map'],
])('leaves few kernels for %s', async (title, families) => {
  expect(await check(engine(), ...CASES[title])).toBe(families);
});

it('makes one kernel of each layer of a quantised network', async () => {
  const build = (t: TypedGraph) => {
    const weights = () => t.dequantized([16, 16], 's8', [1, 16], true, false);
    const layer = ({ value, expected }: Item) => {
      const data = Float64Array.from(expected.data, (element) => element / 64);
      const src = { value: t.graph.op('dequantize', [value, 1 / 64]), expected: { ...expected, data } };
      return t.quantized(t.relu(t.matmul(src, weights())), 'u8', 1 / 64);
    };
    return layer(layer(t.tensor([8, 16], 'u8')));
  };
  expect(await check(engine(), 2e-3, build)).toBe('contract contract');
});

it('sums integers exactly', async () => {
  const build = (t: TypedGraph) => {
    const [src, weights] = [
      t.tensor([2, 2000], 'u8', false, { min: 200 }),
      t.tensor([2000, 3], 's8', true, { min: 100 }),
    ].map(({ value, expected }) => ({ value: t.graph.op('dequantize', [value, 1]), expected }));
    return t.quantized(t.matmul(src, weights), 's32', 1);
  };
  await check(engine(), 0, build);
});

it('rounds factors to bf16 only where fpmath allows it', async () => {
  const build = (t: TypedGraph) => t.matmul(t.relu(t.tensor([8, 32], 'f32')), t.tensor([32, 16], 'f32', true));
  await check(engine(), 1e-6, build);
  await check(engine(), 1e-2, build, { fpmath: 'bf16' });
  await expect(check(engine(), 1e-4, build, { fpmath: 'bf16' })).rejects.toThrow(/less than/);
});

it('refuses scales that do not divide their tensor', async () => {
  const graph = new Graph();
  graph.output('y', graph.op('dequantize', [graph.input('x', [2, 6], 's8'), [1, 2, 3, 4]]));
  await expect(graph.compile(engine())).rejects.toThrow(
    /scales: expected one element, or sizes that divide those of 2x6/,
  );
});

it('needs no zero point for bytes that start at -128', async () => {
  const build = (t: TypedGraph) => {
    const { value, expected } = t.tensor([8, 16], 'f32', false, { min: -1, max: 5 });
    const parameters = [1 / 64, t.graph.constant({ shape: [], data: Int8Array.of(-128) })];
    const bytes = t.graph.op('quantize', [value, ...parameters], { dtype: 's8', roundFirst: true });
    const data = Float64Array.from(expected.data, (element) => reference.roundTo('u8', element * 64) / 64);
    const src = { value: t.graph.op('dequantize', [bytes, ...parameters]), expected: { ...expected, data } };
    return t.matmul(src, t.dequantized([16, 16], 's8', [1, 16], true, false));
  };
  expect(await check(engine(), 1e-6, build)).toBe('map contract');
});

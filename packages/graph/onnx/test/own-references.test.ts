// The ops that ONNX Runtime cannot judge: its noise is another, its long transforms are too inexact, and it refuses
// some of what ONNX specifies.
import type { Engine, HostTensor } from '@tsdnn/core';
import { relativeL2 } from '@tsdnn/reference';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { compilesQuickly, testEngines } from '../../../../tools/test/engines.js';
import { loadOnnx } from '../src/index.js';
import { bytesOf, feedsOf, type OpCase, one } from './op-cases.js';
import { floats, integers, longs, modelBytes, nodeProto } from './support.js';

const meanOf = (values: Float32Array) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Of one signal, by the definition. */
function spectrumOf({ shape: [, length, parts], data }: HostTensor<Float32Array>): Float64Array {
  const sums = new Float64Array(2 * length);
  for (let bin = 0; bin < length; bin++) {
    for (let at = 0; at < length; at++) {
      const [real, imaginary] = [data[at * parts], parts === 2 ? data[2 * at + 1] : 0];
      const angle = (-2 * Math.PI * bin * at) / length;
      sums[2 * bin] += real * Math.cos(angle) - imaginary * Math.sin(angle);
      sums[2 * bin + 1] += real * Math.sin(angle) + imaginary * Math.cos(angle);
    }
  }
  return sums;
}

describe.each(testEngines.filter(compilesQuickly))('$name', ({ open }) => {
  let engine: Engine;
  beforeAll(async () => {
    engine = await open();
  });
  afterAll(() => engine.dispose());

  async function resultOf(opCase: OpCase): Promise<Float32Array> {
    using model = await loadOnnx(bytesOf(opCase), { engine });
    return (await model.run(feedsOf(opCase))).y0.data as Float32Array;
  }

  it.each([
    ['a product of two factors', 600, 1],
    ['a prime', 521, 1],
    ['twice a prime', 1042, 2],
  ])('transforms a signal whose length is %s', async (_, length, parts) => {
    const signal = floats([1, length, parts]);
    expect(relativeL2(await resultOf(one('DFT', [signal])), spectrumOf(signal))).toBeLessThan(2e-6);
  });

  it('draws uniform noise, the same for the same seed', async () => {
    const draw = (seed: number) =>
      resultOf(one('RandomUniform', [], { shape: [50, 101], low: { float: -3 }, seed: { float: seed } }));
    const [first, again, other] = [await draw(1), await draw(1), await draw(2)];
    expect(again).toEqual(first);
    expect(other).not.toEqual(first);
    const quarters = [-3, -2, -1, 0].map((low) => first.filter((value) => Math.floor(value) === low).length);
    for (const count of quarters) expect(count / first.length).toBeCloseTo(0.25, 1);
  });

  it('draws normal noise in the shape of its input', async () => {
    const settings = { mean: { float: 5 }, scale: { float: 2 }, dtype: 1 };
    const noise = await resultOf(one('RandomNormalLike', [integers([200, 201], 's8')], settings));
    const moments = [1, 2, 4].map((power) => meanOf(noise.map((value) => ((value - 5) / 2) ** power)));
    expect(moments).toEqual([expect.closeTo(0, 1), expect.closeTo(1, 1), expect.closeTo(3, 0)]);
  });

  it('draws independent noise for nodes without a seed', async () => {
    const node = ['a', 'b'].map((name) => nodeProto('RandomNormal', [], [name], { shape: [9000] }));
    const bytes = modelBytes({ node: [...node, nodeProto('Mul', ['a', 'b'], ['y'])], output: [{ name: 'y' }] });
    using model = await loadOnnx(bytes, { engine });
    expect(meanOf((await model.run({})).y.data as Float32Array)).toBeCloseTo(0, 1);
  });

  it.each([
    ['reflect', [1, 2, 3], [2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3]],
    ['reflect', [7], [7, 7, 7, 7, 7, 7, 7, 7, 7, 7]],
    ['wrap', [1, 2, 3], [2, 3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1]],
  ])('pads by more than the size with %s', async (mode, values, expected) => {
    const x = { shape: [values.length], data: Float32Array.from(values) };
    expect([...(await resultOf(one('Pad', [x, longs([5, 4])], { mode }, 19)))]).toEqual(expected);
  });

  it('broadcasts a mask of one key in opset 23, which leaves attention as it was', async () => {
    const factors = [0, 1, 2].map(() => floats([1, 2, 3, 4]));
    const [masked, plain] = [[...factors, floats([3, 1])], factors].map((inputs) => one('Attention', inputs, {}, 23));
    expect(relativeL2(await resultOf(masked), await resultOf(plain))).toBeLessThan(1e-6);
  });
});

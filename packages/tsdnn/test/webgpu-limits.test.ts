// Problems past WebGPU's default limits on bindings and on the groups of a launch. Every engine must get them right.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { testEngines } from '../../../tools/test/engines.js';
import { describeBinary, describeEltwise, type Engine } from '../src/index.js';

describe.each(testEngines)('$name', ({ open }) => {
  let engine: Engine;
  beforeAll(async () => {
    engine = await open();
  });
  afterAll(() => engine?.dispose());

  test('a primitive takes 32 post-ops, each with a tensor', async () => {
    const shape = [3, 16];
    const tensors = Array.from({ length: 34 }, (_, at) => ({
      shape,
      data: Float32Array.from({ length: 48 }, (_, position) => (at + 1) ** 2 * (position - 9.5)),
    }));
    const [src0, src1, ...others] = tensors;
    const postOps = others.map(() => ({ kind: 'binary', algorithm: 'add', src1: { shape } }));
    using sum = await describeBinary(engine, { algorithm: 'add', src0: { shape }, src1: { shape }, postOps }).compile();
    const terms = Object.fromEntries(others.map((tensor, at) => [`postOp${at}`, tensor]));
    const expected = src0.data.map((_, at) => tensors.reduce((total, { data }) => total + data[at], 0));
    expect((await sum.run({ src0, src1, ...terms })).data).toEqual(expected);
  });

  test('an odd length that needs more than 65,535 groups is mapped to its end', async () => {
    const shape = [2 ** 23 + 4099];
    const data = new Float32Array(shape[0]).map((_, at) => (at % 1021) / 200 - 2.5);
    using tanh = await describeEltwise(engine, { algorithm: 'tanh', src: { shape } }).compile();
    const result = (await tanh.run({ src: { shape, data } })).data;
    expect(result.findIndex((value, at) => !(Math.abs(value - Math.tanh(data[at])) < 1e-6))).toBe(-1);
  });
});

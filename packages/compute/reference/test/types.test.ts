// Data types and attributes, against values worked out by hand and against other implementations.
import { f16round } from '@petamoriken/float16';
import { bitsOf, dataTypes } from '@tsdnn/core';
import { expect, test } from 'vitest';
import {
  compare,
  decode,
  dequantize,
  dynamicScales,
  encode,
  evaluate,
  exactly,
  isFairMask,
  quantize,
  randomValues,
  roundTo,
  storedAs,
  withDropout,
  withPostOps,
} from '../src/index.js';

const vector = (...data) => ({ shape: [data.length], data });
const valuesOf = (reference) => [...evaluate(reference).data];
const accepted = (reference, ...candidates) => candidates.filter((x) => compare(vector(x), reference).errors === 0);
const about = (value, tolerance) => ({ shape: [1], at: () => ({ value, tolerance }) });

test.each([
  ['bf16', [1, -2, 1 + 2 ** -8, 1 + 3 * 2 ** -8, 1e39], [0x3f80, 0xc000, 0x3f80, 0x3f82, 0x7f80]],
  ['f16', [1, 65519, 65520, 2 ** -24, 2 ** -25], [0x3c00, 0x7bff, 0x7c00, 1, 0]],
  ['f8_e5m2', [1, -57344, 61440, 2 ** -16, NaN], [0x3c, 0xfb, 0x7c, 1, 0x7f]],
  ['f8_e4m3', [1, 464, 465, 2 ** -9, -0], [0x38, 0x7e, 0x7f, 1, 0x80]],
  ['e8m0', [1, 3.9, 0, NaN], [127, 128, 0, 255]],
  ['f4_e2m1', [0.5, -6, 2.5, 100, 0.25], [0xf1, 0x74, 0]],
  ['s4', [-1, 7.5, -9, 2.5], [0x7f, 0x28]],
  ['u8', [-1, 0.5, 1.5, 300], [0, 0, 2, 255]],
  ['s64', [-3], [-3n]],
])('%s is encoded as its standard says', (dtype, values, bits) => {
  expect([...encode(dtype, values)]).toEqual(bits);
});

test.each(dataTypes.filter((dtype) => bitsOf(dtype) <= 16 && dtype !== 'boolean'))('every %s comes back', (dtype) => {
  const all = encode(dtype, Array(2 ** Math.max(bitsOf(dtype), 9)).fill(0)).map((_, bits) => bits);
  const values = decode(dtype, all);
  expect(decode(dtype, encode(dtype, values)).findIndex((value, at) => !Object.is(value, values[at]))).toBe(-1);
});

test('f16 rounds as the library does', () => {
  const values = [...randomValues([2000], 'f64', { seed: 1, min: -18, max: 12 }).data].map(Math.exp);
  expect(values.map((value) => roundTo('f16', value))).toEqual(values.map(f16round));
});

test('random integers fill their type', () => {
  expect(new Set(randomValues([4000], 's8', { seed: 1 }).data).size).toBe(256);
});

test('a stored result is exact but for ties', () => {
  expect(accepted(storedAs(about(2.4, 1e-6), 's8'), 1, 2, 3)).toEqual([2]);
  expect(accepted(storedAs(about(2.5, 1e-6), 's8'), 1, 2, 3, 4)).toEqual([2, 3]);
  expect(accepted(storedAs(about(2.5, 0), 's8'), 2, 3)).toEqual([2]);
  expect(accepted(storedAs(about(300, 1), 's8'), 44, 126, 127)).toEqual([127]);
  expect(accepted(storedAs(about(7e4, 1), 'f16'), 65504, Infinity)).toEqual([Infinity]);
  expect(accepted(storedAs(about(NaN, 0), 'u8'), 0, 255)).toEqual([0, 255]);
  expect(accepted(storedAs(about(NaN, 0), 'bf16'), 0, NaN)).toEqual([NaN]);
});

test('stochastic rounding may take either neighbour', () => {
  const reference = storedAs(about(1.1, 1e-6), 'f8_e5m2', { rounding: 'stochastic' });
  expect(accepted(reference, 0.875, 1, 1.25, 1.5)).toEqual([1, 1.25]);
});

test('scales and zero points follow their masks and groups', () => {
  const tensor = { shape: [4, 2], data: [1, 2, 3, 4, 5, 6, 7, 8] };
  const quantization = {
    scales: { mask: 3, groups: [2, 1], data: [1, 10, 100, 1000] },
    zeroPoints: { mask: 2, data: [1, 0] },
  };
  const real = dequantize(tensor, quantization);
  expect([...real.data]).toEqual([0, 20, 2, 40, 400, 6000, 600, 8000]);
  expect(valuesOf(quantize(exactly(real), quantization))).toEqual(tensor.data);
});

test('computed scales bring each group into the range of the destination', () => {
  const result = exactly(vector(1, -24, 0.75, 0.1));
  const options = { mask: 1, groups: [2], dstType: 'f4_e2m1' };
  expect(valuesOf(dynamicScales(result, { ...options, mode: 'dynamic_mx', dtype: 'e8m0' }))).toEqual([4, 0.125]);
  expect(valuesOf(dynamicScales(result, { ...options, mode: 'dynamic_fp', dtype: 'f8_e4m3' }))).toEqual([4, 0.125]);
});

test('dropout follows its mask, which must be fair', () => {
  expect(valuesOf(withDropout(exactly(vector(3, 6)), { probability: 0.25, mask: vector(0, 1) }))).toEqual([0, 8]);
  const mask = randomValues([1000], 'boolean', { seed: 1 });
  expect([0.5, 0.25].map((probability) => isFairMask({ probability, mask }))).toEqual([true, false]);
});

test('select, a sum with a zero point, and depthwise', () => {
  const postOps = [
    { kind: 'select', src1: vector(0), src2: vector(1, 0, 1) },
    { kind: 'sum', scale: 2, zeroPoint: 1, dst: vector(1, 2, 1) },
    { kind: 'depthwise', weights: { shape: [1, 1, 1, 3], data: [1, 10, 100] }, stride: 2, padding: 1 },
  ];
  expect(valuesOf(withPostOps(exactly({ shape: [1, 1, 3], data: [1, 5, 3] }), postOps))).toEqual([210, 32]);
});

// Conversions between data types, and the primitives that only load and store them.
import { bitsOf, type DataType } from '@tsdnn/core';
import * as reference from '@tsdnn/reference';
import { expect, test } from 'vitest';
import {
  describeBinary,
  describeEltwise,
  describeLayerNorm,
  describePooling,
  describeReduction,
  describeReorder,
  describeSoftmax,
} from '../src/index.js';
import { cases } from './arbitraries.js';
import { onEveryEngine } from './check.js';
import { BYTES, checkTyped, FLOATS, NIBBLES, quantization, runTyped, tensorOf } from './check-typed.js';

const TYPES: DataType[] = [...FLOATS, ...BYTES, ...NIBBLES, 's32'];
const NARROW: DataType[] = [...TYPES.filter((dtype) => bitsOf(dtype) < 32), 'e8m0'];
const LEAST_NORMAL = 2 ** -126;

/** Every value of a small type, and of a 16-bit one those with the least and greatest fractions and some between. */
function valuesOf(dtype: DataType) {
  const { fromStored } = reference.formatOf(dtype);
  const codes = [...Array(2 ** bitsOf(dtype)).keys()].filter((code) => code < 256 || (code + 2) % 128 < 4);
  return codes.map((code) => fromStored(dtype === 's8' ? code - 128 : code));
}

/** Each value, the ties on both sides of it, and the f32 next to those. */
function hardCases(dtype: DataType) {
  const { spacing } = reference.formatOf(dtype);
  const near = (dtype === 's32' ? [0, 3, 2 ** 23, 2 ** 31 - 128, -(2 ** 31)] : valuesOf(dtype)).flatMap((value) =>
    [0, 0.5, -0.5].map((step) => value + (Number.isFinite(value) ? step * spacing(value) : 0)),
  );
  const all = [
    ...near.flatMap((x) => [x, x * (1 + 2 ** -23), x * (1 - 2 ** -23)]),
    NaN,
    Infinity,
    -Infinity,
    3e38,
    -1e30,
    1e-30,
  ];
  return all.map(Math.fround).filter((x) => x === 0 || !(Math.abs(x) < LEAST_NORMAL));
}

const copy = ({ src }) => reference.exactly(src);
const scaledCopy = ({ src }) => reference.withScaledSources(copy({ src }), [src]);

const reorders = cases((draw) => {
  const shape = draw.shape(draw.integer(1, 4), 5000);
  const tags = shape.length === 2 ? ['ab', 'ba', 'BA16b4a', 'BA16b2a', 'BA16b8a'] : ['x'];
  const src = { ...draw.layout(shape, tags), dtype: draw.pick(TYPES) };
  const dst = { ...draw.layout(shape, tags), dtype: draw.chance(0.3) ? src.dtype : draw.pick(TYPES) };
  return { src, dst, ...(draw.chance(0.5) && quantization(draw, { src: [src, [0]], dst: [dst, [0]] })) };
});

const others = cases((draw) => {
  const shape = [draw.integer(1, 2), draw.size(40), draw.integer(2, 9), draw.integer(2, 20)];
  const typed = (of = shape) => ({
    ...draw.layout(of, ['abx', 'axb']),
    dtype: draw.pick([...FLOATS, ...BYTES, 's32']),
  });
  const [src, dst] = [typed(), typed()];
  const pooled = [...shape.slice(0, 2), shape[2] - 1, shape[3] - 1];
  return draw.pick([
    [
      describeEltwise,
      reference.eltwise,
      { algorithm: draw.pick(['relu', 'linear']), alpha: draw.pick([0, 0.5]), src, dst },
    ],
    [
      describeBinary,
      reference.binary,
      { algorithm: draw.pick(['add', 'mul', 'max', 'ge']), src0: src, src1: typed(draw.squeezed(shape)), dst },
    ],
    [
      describePooling,
      reference.pooling,
      {
        algorithm: draw.pick(['max', 'avg_exclude_padding']),
        kernel: [2, 2],
        strides: [1, 1],
        src,
        dst: typed(pooled),
      },
    ],
    [describeSoftmax, reference.softmax, { axis: draw.pick([1, 3]), src: { ...src, dtype: draw.pick(FLOATS) }, dst }],
    [describeLayerNorm, reference.layerNorm, { epsilon: 0.1, src, dst }],
    [
      describeReduction,
      reference.reduction,
      { algorithm: draw.pick(['sum', 'max']), src, dst: typed(shape.with(draw.integer(1, 3), 1)) },
    ],
  ]);
});

onEveryEngine(({ engine, forAll, isBroad }) => {
  const convert = async (from: DataType, to: DataType, values: number[]) => {
    const shape = [values.length];
    const described = describeReorder(engine(), { src: { shape, dtype: from }, dst: { dtype: to } });
    return [...(await runTyped(described, { src: tensorOf(shape, values) })).dst.data];
  };

  test.each(NARROW)('reads every kind of %s exactly', async (dtype) => {
    expect(await convert(dtype, 'f32', valuesOf(dtype))).toEqual(valuesOf(dtype));
  });

  test.each([...NARROW, 's32'] as const)('rounds to the nearest %s, with ties to even', async (dtype) => {
    const values = hardCases(dtype).filter((x) => dtype !== 'e8m0' || x > 0);
    expect(await convert('f32', dtype, values)).toEqual(values.map((x) => reference.roundTo(dtype, x)));
  });

  test.each([2, 4, 8])('copies a run of %d elements of 4 bits', async (length) => {
    const values = [1, -2, 3, -4, 5, -6, 7, -8].slice(0, length);
    expect(await convert('s4', 's4', values)).toEqual(values);
  });

  test('keeps every bit of an s32', async () => {
    const values = [2 ** 31 - 1, -(2 ** 31), 2 ** 24 + 1, -(2 ** 30) - 3, 46341, -7, 2 ** 24];
    expect(await convert('s32', 's32', values)).toEqual(values);
    const [src0, src1] = [
      [values.length, 1],
      [1, values.length],
    ].map((shape) => ({ shape, dtype: 's32' }) as const);
    const exact = {
      add: (a, b) => a + b,
      sub: (a, b) => a - b,
      mul: (a, b) => a * b,
      max: Math.max,
      gt: (a, b) => +(a > b),
    };
    for (const [algorithm, compute] of Object.entries(exact)) {
      const described = describeBinary(engine(), { algorithm, src0, src1, dst: { dtype: 's32' } });
      const { dst } = await runTyped(described, {
        src0: tensorOf(src0.shape, values),
        src1: tensorOf(src1.shape, values),
      });
      expect([...dst.data]).toEqual(values.flatMap((a) => values.map((b) => reference.roundTo('s32', compute(a, b)))));
    }
  });

  test('reorders between any types and layouts, with scales and zero points', () =>
    forAll(isBroad ? 45 : 15, reorders, async (options) => {
      await checkTyped(engine(), describeReorder, options.scales ? scaledCopy : copy, options);
    }));

  test('the other primitives take mixed types', () =>
    forAll(isBroad ? 24 : 8, others, async ([describePrimitive, compute, options]) => {
      await checkTyped(engine(), describePrimitive, compute, options);
    }));
});

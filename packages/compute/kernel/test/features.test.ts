// The optional parts of the IR. An engine that has one computes it exactly, and the interpreter refuses it elsewhere.

import type { Engine } from '@tsdnn/core';
import { expect, it } from 'vitest';
import { interpreterEngines, testEngines } from '../../../../tools/test/engines.js';
import { openGuarded, withCapabilities } from '../../../../tools/test/suites.js';
import { KernelBuilder, laneList } from '../src/index.js';
import { openInterpreterEngine } from '../src/interpreter/index.js';
import { poisoned, runKernel, vectorLanes } from './run-kernel.js';

const COUNT = 64;
const words = (seed) => Int32Array.from({ length: COUNT }, (_, at) => Math.imul(at + seed, 0x9e3779b1));

/** The bits of an f16, its value, and another f32 that rounds to it. */
const HALVES = [
  [0x3c00, 1, 1 + 2 ** -11],
  [0x3c02, 1 + 2 ** -9, 1 + 3 * 2 ** -11],
  [0xfbff, -65504, -65519],
  [0x7c00, Infinity, 65520],
  [0x0001, 2 ** -24, 1.25 * 2 ** -25],
  [0x8000, -0, -(2 ** -25)],
  [0x0400, 2 ** -14, 2 ** -14 - 2 ** -25],
];

function dotKernel(operation, lanes, features: string[] = []) {
  const k = new KernelBuilder('dot', undefined, features);
  const [a, b] = [k.buffer('s32', 'read'), k.buffer('s32', 'read')];
  const sums = k.buffer(operation === 'dotBfloats' ? 'f32' : 's32', 'write');
  k.loop(0, COUNT, lanes, (at) => {
    const [left, right, sum] = [a, b, sums].map((buffer) => k.load(buffer, at, { lanes }));
    k.store(sums, at, k.dot(operation, left, right, sum));
  });
  return k.finish();
}

const engines = await withCapabilities([...interpreterEngines, ...testEngines]);

/** Declares a test for each engine that has `feature`. `widths` are the lanes that its values may have. */
function itWith(feature: string, title: string, check: (engine: Engine, widths: number[]) => Promise<void>) {
  const able = engines.filter(({ capabilities }) => capabilities.features.includes(feature));
  it.each(able)(`$name, with ${feature}, ${title}`, async (one) => {
    await using engine = await openGuarded(one);
    await check(engine, [1, ...vectorLanes(engine)]);
  });
}

itWith('dot-bytes', 'sums products of bytes without saturating', async (engine, widths) => {
  for (const lanes of widths) {
    const [a, b, sums] = [words(1).fill(-1, 0, 2), words(100).fill(0x7f7f7f7f, 0, 1), words(7)];
    const [left, right] = [new Uint8Array(a.buffer), new Int8Array(b.buffer)];
    const expected = sums.map((sum, at) => laneList(4).reduce((s, j) => s + left[4 * at + j] * right[4 * at + j], sum));
    await runKernel(engine, dotKernel('dotBytes', lanes), [a, b, sums]);
    expect(sums).toEqual(expected);
  }
});

async function checkShorts(engine: Engine, widths: number[], features: string[]) {
  for (const lanes of widths) {
    const [a, b, sums] = [words(1).fill(0x80008000, 0, 1), words(100).fill(0x80008000, 0, 1), words(7)];
    const [left, right] = [new Int16Array(a.buffer), new Int16Array(b.buffer)];
    const expected = sums.map((sum, at) => sum + left[2 * at] * right[2 * at] + left[2 * at + 1] * right[2 * at + 1]);
    await runKernel(engine, dotKernel('dotShorts', lanes, features), [a, b, sums]);
    expect(sums).toEqual(expected);
  }
}

itWith('dot-bytes', 'sums products of 16-bit integers, and wraps around', (engine, widths) =>
  checkShorts(engine, widths, ['dot-bytes']),
);

it.each(engines.filter(({ capabilities }) => capabilities.schedule === 'vector'))(
  '$name sums products of 16-bit integers without any feature',
  async (one) => {
    await using engine = await openGuarded(one);
    await checkShorts(engine, vectorLanes(engine), []);
  },
);

itWith('dot-bfloats', 'rounds to bf16, into words and under a mask into halves', async (engine, widths) => {
  const values = [1 + 2 ** -8, 1 + 3 * 2 ** -8, -3.4e38, -(2 ** -130), Number.NaN];
  const expected = laneList(COUNT).map((at) => [0x3f80, 0x3f82, 0xff80, 0x8000, 0x7fc0][at % values.length]);
  for (const lanes of widths) {
    const k = new KernelBuilder('round');
    const [source, ...targets] = [k.buffer('f32', 'read'), ...['s32', 'u16', 'u16'].map((of) => k.buffer(of, 'write'))];
    k.loop(0, COUNT, lanes, (at) => {
      const rounded = k.roundBfloat(k.load(source, at, { lanes }));
      const masks = [undefined, undefined, k.firstLanes(k.sub(COUNT - 3, at), lanes)];
      for (const [which, target] of targets.entries()) k.store(target, at, rounded, { mask: masks[which] });
    });
    const results = [new Int32Array(COUNT), new Uint16Array(COUNT), new Uint16Array(COUNT).fill(7)];
    await runKernel(engine, k.finish(), [Float32Array.from(expected, (_, at) => values[at % 5]), ...results]);
    expect(results.map((result) => [...result])).toEqual([expected, expected, [...expected.slice(0, -3), 7, 7, 7]]);
  }
});

itWith('permutes', 'looks numbers up by the low bits of an index', async (engine, widths) => {
  const tables = [laneList(16).map((at) => at * at - 0.5), laneList(16).map((at) => 2 ** -at)];
  for (const lanes of widths) {
    const k = new KernelBuilder('tables');
    const [source, ...targets] = [k.buffer('s32', 'read'), k.buffer('f32', 'write'), k.buffer('f32', 'write')];
    k.loop(0, COUNT, lanes, (at) => {
      const index = k.load(source, at, { lanes });
      for (const [which, target] of targets.entries()) k.store(target, at, k.lookUp(tables[which], index));
    });
    const [indices, results] = [words(1), tables.map(() => new Float32Array(COUNT))];
    await runKernel(engine, k.finish(), [indices, ...results]);
    expect(results).toEqual(tables.map((table) => Float32Array.from(indices, (index) => table[index & 15])));
  }
});

itWith('dot-bytes', 'widens bytes, and computes on each half of a lane', async (engine, widths) => {
  for (const lanes of widths) {
    const k = new KernelBuilder('halves');
    const [pairs, source, target] = [k.buffer('u16', 'read'), k.buffer('s32', 'read'), k.buffer('s32', 'write')];
    k.loop(0, COUNT, lanes, (at) => {
      const word = k.load(source, at, { lanes });
      const [first, second] = [k.load(pairs, at, { lanes }), word].map((given) => k.apply('widenBytes', [given]));
      k.store(
        target,
        at,
        k.apply('subShorts', [k.apply('mulShorts', [first, word]), k.apply('addShorts', [second, word])]),
      );
    });
    const [bytes, given, result] = [new Uint8Array(words(5).buffer), words(9), new Int32Array(COUNT)];
    await runKernel(engine, k.finish(), [bytes, given, result]);
    const low = new Uint8Array(given.buffer).filter((_, at) => at % 4 < 2);
    const expected = new Int16Array(given.buffer).map((half, at) => bytes[at] * half - (low[at] + half));
    expect(new Int16Array(result.buffer)).toEqual(expected);
  }
});

itWith('dot-bytes', 'loads a word from any byte', async (engine) => {
  const k = new KernelBuilder('words');
  const [source, target] = [k.buffer('s8', 'read'), k.buffer('s32', 'write')];
  k.loop(0, 8, 1, (at) => k.store(target, at, k.loadWord(source, at, k.lt(at, 7))));
  const [bytes, result] = [new Int8Array(words(3).buffer.slice(0, 10)), new Int32Array(8).fill(-1)];
  await runKernel(engine, k.finish(), [bytes, result]);
  const view = new DataView(bytes.buffer);
  expect([...result]).toEqual([...laneList(7).map((at) => view.getInt32(at, true)), 0]);
});

itWith('dot-bfloats', 'sums products of bf16', async (engine, widths) => {
  for (const lanes of widths) {
    const [left, right] = [3, 5].map((step) =>
      Float32Array.from({ length: 2 * COUNT }, (_, at) => ((at * step) % 201) / 8 - 12),
    );
    const [a, b] = [left, right].map(({ buffer }) => Uint16Array.from(new Uint32Array(buffer), (bits) => bits >>> 16));
    const sums = Float32Array.from(laneList(COUNT));
    const expected = sums.map((sum, at) => sum + left[2 * at] * right[2 * at] + left[2 * at + 1] * right[2 * at + 1]);
    await runKernel(engine, dotKernel('dotBfloats', lanes), [a, b, sums]);
    expect(sums).toEqual(expected);
  }
});

itWith('special-floats', 'computes with single instructions', async (engine, widths) => {
  const halves = (column) => HALVES.map((row) => row[column]);
  const cases = [
    ['exp2', [[0, 3, -126, -130, 128, -Infinity, Number.NaN]], [1, 8, 2 ** -126, 0, Infinity, 0, Number.NaN]],
    ['reciprocal', [[1, -4, 0, Infinity, Number.NaN]], [1, -0.25, Infinity, 0, Number.NaN]],
    [
      'greatest',
      [
        [1, Number.NaN, 3],
        [2, 1, Number.NaN],
      ],
      [2, Number.NaN, Number.NaN],
    ],
    [
      'least',
      [
        [1, Number.NaN, 3],
        [2, 1, Number.NaN],
      ],
      [1, Number.NaN, Number.NaN],
    ],
    ['widenHalf', [halves(0).map((bits) => bits - 0x50000)], halves(1)],
    ['narrowHalf', [halves(2)], halves(0)],
    ['narrowBfloat', [[1 + 2 ** -8, 1 + 3 * 2 ** -8, -3.4e38, 2 ** -133]], [0x3f80, 0x3f82, 0xff80, 1]],
    ['packHalves', [[-65519], [1 + 2 ** -11]], [0xfbff3c00]],
    ['packBfloats', [[-2], [1 + 3 * 2 ** -8]], [0xc0003f82]],
  ] as const;
  for (const lanes of widths.filter((count) => count <= 2)) {
    for (const [operation, operands, results] of cases) {
      const filled = (type, values) =>
        (type === 's32' ? Int32Array : Float32Array).from(laneList(8), (at) => values[at % values.length]);
      const [from, to] = [operation === 'widenHalf' ? 's32' : 'f32', /^(narrow|pack)/.test(operation) ? 's32' : 'f32'];
      const k = new KernelBuilder('special');
      const [sources, target] = [operands.map(() => k.buffer(from, 'read')), k.buffer(to, 'write')];
      k.loop(0, 8, lanes, (at) => {
        k.store(target, at, k.special(operation, ...sources.map((source) => k.load(source, at, { lanes }))));
      });
      const output = poisoned(filled(to, results));
      await runKernel(engine, k.finish(), [...operands.map((values) => filled(from, values)), output]);
      expect([...output], operation).toEqual([...filled(to, results)]);
    }
  }
});

itWith('f16', 'loads, gathers and stores up to the end of a buffer', async (engine, widths) => {
  for (const lanes of widths) {
    const k = new KernelBuilder('halves');
    const [halves, floats] = [k.buffer('f16', 'read'), k.buffer('f32', 'read')];
    const [loaded, gathered, stored] = [k.buffer('f32', 'write'), k.buffer('f32', 'write'), k.buffer('f16', 'write')];
    const rows = laneList(COUNT - 3).map((at) => HALVES[at % HALVES.length]);
    for (let at = 0; at < rows.length; at += lanes) {
      const mask = k.firstLanes(rows.length - at, lanes);
      const whole = k.load(halves, at, { lanes, mask });
      k.store(loaded, at, whole, { mask });
      k.store(gathered, at, lanes === 1 ? whole : k.gather(halves, at, k.laneNumbers(lanes), { mask }), { mask });
      k.store(stored, at, k.load(floats, at, { lanes, mask }), { mask });
    }
    const [bits, values, near] = [Uint16Array, Float32Array, Float32Array].map((array, at) =>
      array.from(rows, (row) => row[at]),
    );
    const outputs = [values, values, bits].map((like) => poisoned(like.slice()));
    await runKernel(engine, k.finish(), [bits, near, ...outputs]);
    expect(outputs).toEqual([values, values, bits]);
  }
});

it('refuses a part of the IR that the device lacks', async () => {
  await using engine = await openInterpreterEngine({});
  const run = runKernel(engine, dotKernel('dotBytes', 16), [words(1), words(2), words(3)]);
  await expect(run).rejects.toThrow('lacks the feature dot-bytes');
});

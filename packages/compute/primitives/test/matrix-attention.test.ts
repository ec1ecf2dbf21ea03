// Attention on matrix units, against plain loops, under the interpreter's checks of bounds, races and barriers.
import type { DataType, Engine } from '@tsdnn/core';
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import { decode, encode, randomTensor, relativeL2 } from '@tsdnn/reference';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { testEngines } from '../../../../tools/test/engines.js';
import * as lower from '../src/lowering.js';
import { imitateUnits, symbol } from './work-group-cases.js';

const { apply, extent } = lower;

interface Terms {
  readonly row: lower.Expression;
  readonly key: lower.Expression;
  readonly bias: lower.Expression;
  readonly length: lower.Expression;
}

/** A way to score, as an expression and as plain code. */
type Scoring = readonly [
  (product: lower.Expression, terms: Terms) => lower.Expression,
  (product: number, terms: Record<keyof Terms, number>) => number,
];

const scaled = (x: lower.Expression) => apply('mul', [x, 0.3]);
const hiding = (isSeen: lower.Expression) => apply('select', [isSeen, 0, -Infinity]);

const SCORINGS = {
  plain: [scaled, (x) => 0.3 * x],
  biased: [(x, { bias }) => apply('add', [apply('div', [x, -4]), bias]), (x, { bias }) => bias - x / 4],
  capped: [(x) => apply('mul', [apply('tanh', [apply('div', [x, 5])]), 5]), (x) => 5 * Math.tanh(x / 5)],
  causal: [
    (x, { row, key }) => apply('select', [apply('gt', [key, apply('add', [row, 150])]), -Infinity, scaled(x)]),
    (x, { row, key }) => (key > row + 150 ? -Infinity : 0.3 * x),
  ],
  // Some rows see nothing.
  windowed: [
    (x, { row, key, length }) => {
      const distance = apply('sub', [key, row]);
      const isSeen = apply('and', [apply('gt', [distance, 130]), apply('lt', [key, length])]);
      return apply('add', [scaled(x), hiding(isSeen)]);
    },
    (x, { row, key, length }) => (key - row > 130 && key < length ? 0.3 * x : -Infinity),
  ],
  // The first head hides keys, and the second gives them a finite score.
  filled: [
    (x, { row, key, length }) =>
      apply('select', [
        apply('le', [key, row]),
        scaled(x),
        apply('select', [apply('lt', [length, 200]), -Infinity, 1]),
      ]),
    (x, { row, key, length }) => (key <= row ? 0.3 * x : length < 200 ? -Infinity : 1),
  ],
  // The offset swallows every score, and overflows when it is scaled to base two.
  huge: [(x) => apply('add', [x, -3e38]), () => -3e38],
} satisfies Record<string, Scoring>;

interface Case {
  /** Key heads, query heads for each, queries, keys, depth, and the width of a value. */
  readonly sizes: readonly lower.Extent[];
  readonly scoring: keyof typeof SCORINGS;
  readonly dtype?: DataType;
  readonly fpmath?: lower.FpmathMode;
  /** Whether the keys lie with their depth outside. */
  readonly isTransposed?: boolean;
  readonly runs?: readonly (readonly number[])[];
}

const CASES: Record<string, Case> = {
  'small heads with a bias': { sizes: [2, 1, 40, 70, 32, 32], scoring: 'biased' },
  'grouped heads in bf16': { sizes: [2, 3, 15, 257, 24, 40], scoring: 'plain', dtype: 'bf16' },
  'more blocks than groups': { sizes: [3, 1, 70, 260, 16, 16], scoring: 'plain' },
  'a causal mask': { sizes: [1, 2, 130, 280, 16, 8], scoring: 'causal' },
  'a causal mask over pairs of blocks': { sizes: [1, 1, 760, 200, 8, 8], scoring: 'causal' },
  'a mask whose value comes from data': { sizes: [2, 1, 33, 170, 8, 8], scoring: 'filled' },
  'a window and lengths': { sizes: [2, 1, 66, 270, 8, 16], scoring: 'windowed' },
  'odd, transposed heads': { sizes: [1, 1, 19, 33, 7, 5], scoring: 'capped', isTransposed: true },
  'wide heads': { sizes: [1, 1, 33, 256, 144, 72], scoring: 'plain' },
  'values whose columns are cut': { sizes: [1, 1, 17, 20, 8, 264], scoring: 'causal' },
  'keys too wide for the registers': { sizes: [1, 1, 33, 160, 288, 8], scoring: 'plain' },
  'f32 under fpmath': { sizes: [1, 1, 20, 48, 16, 16], scoring: 'huge', dtype: 'f32', fpmath: 'f16' },
  'f32 as tf32': { sizes: [2, 1, 37, 75, 20, 38], scoring: 'biased', dtype: 'f32', fpmath: 'tf32' },
  'one query as tf32': { sizes: [1, 1, 1, 600, 16, 64], scoring: 'plain', dtype: 'f32', fpmath: 'tf32' },
  'one query': { sizes: [1, 2, 1, 1100, 16, 16], scoring: 'biased' },
  'one query with a length': { sizes: [2, 1, 1, 1100, 16, 16], scoring: 'windowed' },
  'a growing cache': { sizes: [1, 2, 1, symbol(0, 512), 16, 16], scoring: 'biased', runs: [[1], [700]] },
  'symbolic lengths': {
    sizes: [2, 1, symbol(0, 64), symbol(1, 256), 16, 16],
    scoring: 'causal',
    runs: [
      [1, 1],
      [67, 230],
    ],
  },
};

/** Relative L2 errors, by the type in which the factors meet. */
const ERRORS = { f32: 1e-6, f16: 6e-4, tf32: 1e-3, bf16: 4e-3 };

const LENGTHS = [180, 2 ** 31 - 1];

function lowerCase(program: lower.ProgramBuilder, { sizes, scoring, dtype = 'f16', isTransposed }: Case) {
  const [heads, group, rows, keys, depth, width] = sizes;
  const tensor = (type: DataType, shape: readonly lower.Extent[]) =>
    lower.viewOf(program.argument('tensor', lower.denseByteLength(type, shape)), lower.denseLayout(type, shape));
  const views = [
    tensor(dtype, [heads, group, rows, depth]),
    tensor(dtype, isTransposed ? [heads, 1, depth, keys] : [heads, 1, keys, depth]),
    tensor(dtype, [heads, 1, keys, width]),
    tensor('f32', [rows, keys]),
    tensor('s32', [heads, 1, 1, 1]),
    tensor(dtype, [heads, group, rows, width]),
  ];
  const [query, key, value, bias, lengths, result] = views;
  const shape = [heads, group, rows, keys];
  const along = (axis: number) => lower.convert(lower.position(lower.linear(4, { [axis]: 1 })), 's32');
  const terms = { row: along(2), key: along(3), bias: lower.read(bias, shape), length: lower.read(lengths, shape) };
  const [scores, weights] = [program.temporary('f32', shape), program.temporary('f32', shape)];
  const right = isTransposed ? key : lower.permute(key, [0, 1, 3, 2]);
  lower.lowerMatmul(program, query, right, scores, SCORINGS[scoring][0](lower.RESULT, terms));
  const softmax = lower.softmax(lower.read(scores, shape));
  lower.lowerReduce(program, shape, [3], weights, apply('select', [apply('ne', [softmax, softmax]), 0, softmax]));
  lower.lowerMatmul(program, weights, value, result);
  lower.fuseAttention(program);
  return views;
}

function attend({ scoring, isTransposed }: Case, sizes: readonly number[], inputs: readonly ArrayLike<number>[]) {
  const [heads, group, rows, keys, depth, width] = sizes;
  const [query, key, value, bias, lengths] = inputs;
  const result = new Float64Array(heads * group * rows * width);
  for (let line = 0; line < heads * group * rows; line++) {
    const [head, row] = [Math.floor(line / (group * rows)), line % rows];
    const scores = Array.from({ length: keys }, (_, at) => {
      let product = 0;
      for (let step = 0; step < depth; step++) {
        const place = head * keys * depth + (isTransposed ? step * keys + at : at * depth + step);
        product += query[line * depth + step] * key[place];
      }
      return SCORINGS[scoring][1](product, { row, key: at, bias: bias[row * keys + at], length: lengths[head] });
    });
    const largest = Math.max(-Number.MAX_VALUE, ...scores);
    const grown = scores.map((score) => Math.exp(score - largest));
    const total = grown.reduce((sum, term) => sum + term) || 1;
    for (const [at, term] of grown.entries()) {
      for (let column = 0; column < width; column++) {
        result[line * width + column] += (term / total) * value[(head * keys + at) * width + column];
      }
    }
  }
  return result;
}

/** Returns the names of the kernels. */
async function check(engine: Engine, one: Case) {
  const builder = Object.assign(new lower.ProgramBuilder(engine), { fpmath: one.fpmath ?? 'strict' });
  const views = lowerCase(builder, one);
  using program = await builder.compile();
  for (const run of one.runs ?? [[]]) {
    const evaluated = (shape: readonly lower.Extent[]) => shape.map((size) => extent.evaluate(size, run));
    const stored = views.map(({ dtype, shape }, seed) => {
      const { data } = randomTensor(evaluated(shape), { seed, min: -2, max: 2 });
      const values = Array.from(data, (x, at) => (dtype === 's32' ? LENGTHS[at % LENGTHS.length] : x));
      return encode(dtype, seed === views.length - 1 ? values.fill(Number.NaN) : values);
    });
    const buffers = stored.map((data) => ({ storage: engine.allocate(data.byteLength) }));
    for (const [at, buffer] of buffers.entries()) engine.stream.write(buffer, stored[at]);
    await program.run(buffers, run);
    const last = views.length - 1;
    const bytes = await engine.stream.read(buffers[last], stored[last].byteLength);
    new Uint8Array(stored[last].buffer).set(new Uint8Array(bytes));
    const tensors = stored.map((data, at) => decode(views[at].dtype, data) as ArrayLike<number>);
    const error = relativeL2(tensors[last], attend(one, evaluated(one.sizes), tensors));
    expect(error).toBeLessThan(ERRORS[one.fpmath ?? one.dtype ?? 'f16']);
    for (const { storage } of buffers) storage.dispose();
  }
  return program.launches.map((launch) => launch.kernel);
}

const engines = [imitateUnits('warp'), imitateUnits('warpgroup'), ...testEngines.filter(({ name }) => name === 'cuda')];

describe.each(engines)('attention on $name', ({ name, open }) => {
  let engine: Engine;
  beforeAll(async () => {
    engine = await open();
  });
  afterAll(() => engine.dispose());

  it.each(Object.keys(CASES))('takes %s', async (title) => {
    const kernels = await check(engine, CASES[title]);
    const [, group, rows, keys] = CASES[title].sizes.map(extent.typical);
    const isLong = name === 'interpreter/warpgroup' && keys >= 160 && group * rows > 32;
    if (name === 'cuda') return;
    expect(kernels.join()).toContain(isLong ? 'attention_ring' : 'attention_warps');
    expect(kernels.join().includes('reduce'), 'whether the keys are split').toBe(keys >= 512);
  });

  it('rounds nothing of f32 tensors unless it may', async () => {
    const kernels = await check(engine, { sizes: [2, 1, 70, 270, 8, 32], scoring: 'windowed', dtype: 'f32' });
    expect(kernels.join()).toMatch(/^attention_\d+x\d+$/);
  });
});

it.each([
  ['multiplies short rows of scores apart, where only contractions have a unit', 64, /contract_matrix/],
  ['keeps long ones out of memory', 160, /^attention_\d+x\d+$/],
])('%s', async (_, keys, kernels) => {
  await using engine = await openInterpreterEngine({ schedule: 'work-group', matrixUnits: 'opaque', computeUnits: 1 });
  expect((await check(engine, { sizes: [2, 1, 40, keys, 16, 16], scoring: 'biased' })).join()).toMatch(kernels);
});

it('leaves the keys whole where no unit could take their parts', async () => {
  await using engine = await openInterpreterEngine({
    schedule: 'work-group',
    matrixUnits: 'warpgroup',
    computeUnits: 64,
  });
  const builder = new lower.ProgramBuilder(engine);
  lowerCase(builder, { sizes: [1, 1, 150, 200, 512, 512], scoring: 'plain' });
  using program = await builder.compile();
  expect(program.launches.map(({ kernel }) => kernel).join()).toMatch(/^attention_ring_\w+$/);
});

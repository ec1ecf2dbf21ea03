// Eltwise, binary, reorder and concat, on random layouts and over the whole range of f32.
import * as reference from '@tsdnn/reference';
import { test } from 'vitest';
import {
  binaryAlgorithms,
  describeBinary,
  describeConcat,
  describeEltwise,
  describeReorder,
  type EltwiseFunction,
  eltwiseAlgorithms,
} from '../src/index.js';
import { cases } from './arbitraries.js';
import { checkAgainst, checkPrimitive, onEveryEngine } from './check.js';

const SUBNORMAL = 1e-40;
const EDGES = [
  0,
  -0,
  1,
  -1,
  0.5,
  2.5,
  -3.5,
  88.7,
  89,
  -87,
  -104,
  SUBNORMAL,
  3e38,
  -3e38,
  Infinity,
  -Infinity,
  Number.NaN,
];

/** Every magnitude that f32 has, a dense run through the range where the functions bend, and the edge cases. */
function fullRange() {
  const random = reference.createRandom(7);
  const wide = Array.from({ length: 500 }, () => (random() < 0.5 ? -1 : 1) * 2 ** (random() * 250 - 125));
  const dense = Array.from({ length: 1500 }, (_, at) => (random() - 0.5) * (at % 3 ? 16 : 180));
  const data = Float32Array.from([...EDGES, ...wide, ...dense]);
  return { shape: [data.length], data };
}

const functions: EltwiseFunction[] = [
  ...eltwiseAlgorithms.map((algorithm) => ({ algorithm, alpha: 0.25, beta: 0.75 })),
  { algorithm: 'relu', alpha: 0, beta: 0 },
  { algorithm: 'swish', alpha: -1, beta: 0 },
  { algorithm: 'soft_relu', alpha: -1, beta: 0 },
  ...[0, 2, -3, 11].map((beta) => ({ algorithm: 'pow' as const, alpha: 1, beta })),
];

const binaries = cases((draw) => {
  const drawn = draw.shape(draw.integer(1, 5), 6000);
  const [first, second] = [draw.squeezed(drawn, 0.1), draw.squeezed(drawn, 0.4)];
  const shape = first.map((size, axis) => Math.max(size, second[axis]));
  const algorithm = draw.pick(binaryAlgorithms);
  return {
    algorithm,
    src0: draw.layout(first),
    src1: draw.layout(second),
    dst: draw.layout(shape),
    postOps: draw.postOps(shape),
  };
});

const reorders = cases((draw) => {
  const shape = draw.shape(draw.integer(2, 5), 12_000);
  const usual = ['x', 'axb', 'xba', 'aBx16b', 'aBx8b', 'ABx4b4a'];
  return { src: draw.layout(shape, usual), dst: draw.layout(shape, usual) };
});

const concats = cases((draw) => {
  const shape = draw.shape(draw.integer(1, 4), 300);
  const axis = draw.integer(0, shape.length - 1);
  const sizes = Array.from({ length: draw.integer(1, 4) }, () => draw.size(20) - 1);
  const total = sizes.reduce((sum, size) => sum + size);
  return {
    axis,
    sources: sizes.map((size) => draw.layout(shape.with(axis, size))),
    dst: draw.layout(shape.with(axis, total)),
  };
});

onEveryEngine(({ engine, forAll }) => {
  test.each(functions)('$algorithm($alpha, $beta) is right over the whole range', (options) => {
    const src = fullRange();
    const described = describeEltwise(engine(), { ...options, src: { shape: src.shape } });
    return checkPrimitive(described, () => reference.eltwise({ ...options, src }), { inputs: { src } });
  });

  test.each(binaryAlgorithms)('%s is right for every pair of edge cases', (algorithm) => {
    // WGSL may flush subnormals to zero.
    const flushes = engine().capabilities.codeFormat === 'wgsl';
    const data = Float32Array.from(EDGES.filter((edge) => !(flushes && edge === SUBNORMAL)));
    const inputs = { src0: { shape: [data.length, 1], data }, src1: { shape: [1, data.length], data } };
    const described = describeBinary(engine(), {
      algorithm,
      src0: { shape: inputs.src0.shape },
      src1: { shape: inputs.src1.shape },
    });
    return checkPrimitive(described, () => reference.binary({ algorithm, ...inputs }), { inputs });
  });

  test('binary broadcasts in any layout', () =>
    forAll(50, binaries, (options) => checkAgainst(engine(), describeBinary, reference.binary, options)));

  test('reorder keeps every element', () =>
    forAll(80, reorders, (options) =>
      checkPrimitive(describeReorder(engine(), options), ({ src }) => reference.exactly(src)),
    ));

  test('concat agrees with the reference', () =>
    forAll(25, concats, (options) =>
      checkPrimitive(describeConcat(engine(), options), (inputs) =>
        reference.concat({ axis: options.axis, sources: options.sources.map((_, at) => inputs[`src${at}`]) }),
      ),
    ));
});

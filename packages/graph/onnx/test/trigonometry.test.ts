// The circular and hyperbolic functions and the remainder, over all of f32, against JavaScript's own.
import { createRandom } from '@tsdnn/reference';
import { expect, it } from 'vitest';
import { compilesQuickly, testEngines } from '../../../../tools/test/engines.js';
import { loadOnnx } from '../src/index.js';
import { modelBytes, nodeProto, valueInfo } from './support.js';

const NAMES = ['sin', 'cos', 'tan', 'asin', 'acos', 'atan', 'sinh', 'cosh', 'asinh', 'acosh', 'atanh'] as const;

const random = createRandom(7);
const magnitudes = (low: number, high: number) =>
  Array.from({ length: 2000 }, () => 2 ** (low + random() * (high - low)));
const SIZES = [0, 1, Math.PI, 89.3, 4096, Infinity, Number.NaN, ...magnitudes(-60, 128), ...magnitudes(-3, 14)];
const x = { shape: [2 * SIZES.length], data: Float32Array.from([...SIZES, ...SIZES.map((size) => -size)]) };

it.each(testEngines)('keeps their accuracy on $name', async ({ name: engineName, open }) => {
  // Drivers are slow to compile so much code, and sin has the most of it.
  const names = compilesQuickly({ name: engineName }) ? NAMES : NAMES.slice(0, 1);
  const node = names.map((name) => nodeProto(name[0].toUpperCase() + name.slice(1), ['x'], [name]));
  await using engine = await open();
  using model = await loadOnnx(
    modelBytes({ input: [valueInfo('x', x)], node, output: names.map((name) => ({ name })) }),
    { engine },
  );
  const outputs = await model.run({ x });
  for (const name of names) {
    const misses = x.data.filter((value, at) => {
      const [got, wanted] = [Number(outputs[name].data[at]), Math.fround(Math[name](value))];
      // A large angle is reduced to within 1e-8.
      const slack = Math.abs(value) >= 4096 && /^(sin|cos|tan)$/.test(name) ? 1e-8 * (1 + wanted ** 2) : 0;
      return (
        !Object.is(got, wanted) &&
        !(Math.abs(got - wanted) <= 1e-6 * Math.abs(wanted) + slack && Number.isFinite(wanted))
      );
    });
    expect([name, ...misses]).toEqual([name]);
  }
});

it.each(testEngines.filter(compilesQuickly))('gives exact remainders on $name', async ({ open }) => {
  const [a, b] = [magnitudes(-5, 90), magnitudes(-20, 20)].map((sizes) => ({
    shape: [sizes.length],
    data: Float32Array.from(sizes),
  }));
  const graph = {
    input: [valueInfo('a', a), valueInfo('b', b)],
    node: [nodeProto('Mod', ['a', 'b'], ['y'], { fmod: 1 })],
    output: [{ name: 'y' }],
  };
  await using engine = await open();
  using model = await loadOnnx(modelBytes(graph), { engine });
  expect((await model.run({ a, b })).y.data).toEqual(a.data.map((value, at) => value % b.data[at]));
});

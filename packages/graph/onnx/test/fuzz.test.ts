// Seeded mutations of a model for every importer: each runs, or is refused with a typed error. The checking
// interpreter would report any access outside a buffer.
import { TsdnnError } from '@tsdnn/core';
import { createRandom } from '@tsdnn/reference';
import { expect, it } from 'vitest';
import { interpreterEngines } from '../../../../tools/test/engines.js';
import { loadOnnx } from '../src/index.js';
import { MODEL_CASES } from './model-op-cases.js';
import { bytesOf, feedsOf, type OpCase } from './op-cases.js';
import { QUANTIZED_CASES } from './quantized-op-cases.js';
import { floats, integers, longs } from './support.js';
import { TENSOR_CASES } from './tensor-op-cases.js';

/** Set it higher for a longer search. */
const TRIALS = Number(process.env.TSDNN_FUZZ_TRIALS ?? 400);

const CASES = [...TENSOR_CASES, ...MODEL_CASES, ...QUANTIZED_CASES];
const REFUSALS = ['invalid-model', 'invalid-argument', 'unimplemented', 'out-of-memory'];

function mutated(seed: number): OpCase {
  const random = createRandom(seed);
  const pick = <Item>(items: readonly Item[]): Item => items[Math.floor(random() * items.length)];
  const original = pick(CASES);
  const { inputs, attributes = {} } = original;
  const at = pick([...inputs.keys()]);
  const { shape, data } = inputs[at] ?? floats([2]);
  const remade = (sizes: number[]) => {
    const source = Array.from(floats(sizes).data, (_, position) => data[position % data.length] ?? pick([0, 1]));
    const convert = data instanceof BigInt64Array ? BigInt : Number;
    return {
      ...inputs[at],
      shape: sizes,
      data: (data.constructor as typeof Float32Array).from(source.map(convert) as number[]),
    };
  };
  const [axis, size, odd] = [pick([...shape.keys()]) ?? 0, pick([0, 1, 2, 5]), pick([-3, -1, 0, 1, 2, 7, 2 ** 40])];
  const name = pick(Object.keys(attributes)) ?? 'axis';
  const input = pick([
    () => remade(shape.toSpliced(axis, 1, size)),
    () => remade(shape.toSpliced(axis, 1, size)),
    () => remade(shape.toSpliced(axis, 0, size)),
    () => remade(shape.toSpliced(axis, 1)),
    () =>
      longs(
        Array.from(floats([...shape]).data, () => odd),
        [...shape],
      ),
    // A size of many millions is valid, and would keep the interpreter busy for hours.
    () => integers([...shape], 's32', pick([-9, -(2 ** 31)]), 99),
    () => undefined,
    undefined,
    undefined,
  ]);
  if (input) return { ...original, inputs: inputs.with(at, input()) };
  const old = attributes[name];
  const list = Array.isArray(old) && pick([(old as number[]).with(0, odd), (old as number[]).slice(1)]);
  return { ...original, attributes: { ...attributes, [name]: list || odd } };
}

it('runs a mutated node or refuses it with a typed error', { timeout: 600_000 }, async () => {
  await using engine = await interpreterEngines[0].open();
  const outcomes = new Set<string>();
  const crashes: string[] = [];
  for (let seed = 0; seed < TRIALS; seed++) {
    const opCase = mutated(seed);
    try {
      using model = await loadOnnx(bytesOf(opCase), { engine });
      await model.run(feedsOf(opCase));
      outcomes.add('ran');
    } catch (error) {
      const isInternal =
        !(error instanceof TsdnnError) || !REFUSALS.includes(error.code) || /\bview: /.test(error.message);
      if (isInternal) crashes.push(`${seed} ${opCase.op}: ${error}`);
      else outcomes.add(error.code);
    }
  }
  expect(crashes).toEqual([]);
  expect([...outcomes]).toEqual(expect.arrayContaining(['ran', 'invalid-argument', 'invalid-model', 'unimplemented']));
});

// A primitive remembers the arguments that it has checked. Every change to them must still be noticed.
import { DisposedError, type Engine, InvalidArgumentError, Memory } from '@tsdnn/core';
import { openCpuEngine } from '@tsdnn/cpu';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { testEngines } from '../../../../tools/test/engines.js';
import { describeEltwise } from '../src/index.js';

const shape = [4];

describe.each(testEngines)('$name', ({ open }) => {
  let engine: Engine;
  beforeAll(async () => {
    engine = await open();
  });
  afterAll(() => engine.dispose());

  const filled = (value: number) => Memory.create(engine, { shape }, new Float32Array(4).fill(value));
  const firstOf = async (memory: Memory) => (await memory.read())[0];
  const compile = () => describeEltwise(engine, { algorithm: 'square', src: { shape } }).compile();

  test('takes turns between more sets of memories than it remembers', async () => {
    using square = await compile();
    for (const count of [2, 130]) {
      const sets = Array.from({ length: count }, () => ({ src: filled(0), dst: filled(-1) }));
      for (let round = 0; round < 3; round++) {
        for (const [at, set] of sets.entries()) {
          set.src.write(new Float32Array(4).fill(at + round));
          square.execute(set);
        }
        const results = await Promise.all(sets.map(({ dst }) => firstOf(dst)));
        expect(results).toEqual(sets.map((_, at) => (at + round) ** 2));
      }
    }
  });

  test('notices a changed, swapped, missing or further argument', async () => {
    using square = await compile();
    const [first, second] = [filled(2), filled(0)];
    const memories = { src: first, dst: second };
    square.execute(memories);
    square.execute({ dst: first, src: second });
    expect(await firstOf(first)).toBe(16);
    memories.src = filled(3);
    square.execute(memories);
    expect(await firstOf(second)).toBe(9);
    for (const wrong of [{ src: first }, { ...memories, bias: first }, { ...memories, dst: { ...second } }, null]) {
      expect(() => square.execute(wrong as never)).toThrow(InvalidArgumentError);
    }
  });

  test.each(['view', 'storage', 'stream', 'primitive'] as const)('notices a disposed %s', async (kind) => {
    using primitive = await compile();
    using stream = engine.createStream();
    using src = filled(2);
    const view = filled(0).view({ shape });
    await primitive.execute({ src, dst: view }, { stream });
    ({ view, storage: src.storage, stream, primitive })[kind].dispose();
    expect(() => primitive.execute({ src, dst: view }, { stream })).toThrow(DisposedError);
  });

  test('waits for what a repeated call names', async () => {
    using square = await compile();
    const memories = { src: filled(2), dst: filled(0) };
    square.execute(memories);
    const failed = square.execute(memories, { waitFor: [Promise.reject(new Error('no input'))] });
    await expect(Promise.resolve(failed)).rejects.toThrow('no input');
  });
});

test('follows a storage to its new handle', async () => {
  await using engine = await openCpuEngine();
  using square = await describeEltwise(engine, { algorithm: 'square', src: { shape } }).compile();
  const [src, other, dst] = [2, 3, 0].map((value) => Memory.create(engine, { shape }, new Float32Array(4).fill(value)));
  square.execute({ src, dst });
  src.storage.setHandle(other.storage.getHandle());
  square.execute({ src, dst });
  expect([...(await dst.read())]).toEqual([9, 9, 9, 9]);
});

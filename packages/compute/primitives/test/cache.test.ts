// The primitive cache: what it shares, what it tells apart, and when it lets go.
import { DisposedError, InvalidArgumentError, MemoryDescriptor } from '@tsdnn/core';
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import { expect, it, vi } from 'vitest';
import { describeEltwise, describeSoftmax, type EltwiseOptions, PrimitiveCache } from '../src/index.js';

const open = () => openInterpreterEngine({ schedule: 'vector' });
const linear = (alpha: number): EltwiseOptions => ({ algorithm: 'linear', alpha, src: { shape: [2] } });
const src = { shape: [2], data: Float32Array.of(1, 2) };

it('describes and records a problem once, however often it is asked for', async () => {
  using engine = await open();
  const record = vi.spyOn(engine, 'record');
  for (let round = 0; round < 3; round++) {
    const primitives = await Promise.all([0, 1].map(() => describeEltwise(engine, linear(3)).compile()));
    primitives[0].dispose();
    expect((await primitives[1].run({ src })).data).toEqual(Float32Array.of(3, 6));
    await expect(primitives[0].run({ src })).rejects.toThrow(DisposedError);
    primitives[1].dispose();
  }
  expect(record).toHaveBeenCalledTimes(1);
  expect(PrimitiveCache.of(engine).statistics).toEqual({ size: 1, hits: 5, misses: 1 });
});

it('tells problems apart that JSON would not', async () => {
  using engine = await open();
  const alphas = [0, -0, Number.NaN, Infinity, -Infinity];
  expect(new Set(alphas.map((alpha) => describeEltwise(engine, linear(alpha)))).size).toBe(alphas.length);
  const options = { src: MemoryDescriptor.from({ shape: [2, 2] }), axis: 1 };
  const first = describeSoftmax(engine, options);
  expect(describeSoftmax(engine, { ...options })).toBe(first);
  expect(describeSoftmax(engine, { ...options, src: options.src.permute([1, 0]) })).not.toBe(first);
  options.axis = 0;
  expect(describeSoftmax(engine, options)).not.toBe(first);
});

it('leaves options that are not plain data to the primitive', async () => {
  using engine = await open();
  const inheriting = (alpha: number) => describeEltwise(engine, Object.create(linear(alpha)));
  expect(inheriting(1)).not.toBe(inheriting(2));
  const endless: Record<string, unknown> = { ...linear(1) };
  endless.postOps = [endless, endless];
  expect(() => describeEltwise(engine, endless as never)).toThrow(InvalidArgumentError);
  expect(PrimitiveCache.of(engine).statistics.size).toBe(0);
});

it('frees an evicted primitive once its last user has', async () => {
  using engine = await open();
  const record = vi.spyOn(engine, 'record');
  const cache = PrimitiveCache.of(engine);
  cache.capacity = 2;
  const held = await describeEltwise(engine, linear(1)).compile();
  for (const alpha of [2, 3, 4]) (await describeEltwise(engine, linear(alpha)).compile()).dispose();
  const freed = () => record.mock.results.map(({ value }) => value.disposed);
  expect(freed()).toEqual([false, true, false, false]);
  expect((await held.run({ src })).data).toEqual(src.data);
  held.dispose();
  expect(freed()).toEqual([true, true, false, false]);

  cache.capacity = 0;
  expect(describeEltwise(engine, linear(1))).not.toBe(describeEltwise(engine, linear(1)));
  expect(freed()).not.toContain(false);
  expect(() => Object.assign(cache, { capacity: -1 })).toThrow(InvalidArgumentError);
});

it('keeps no scratch memory, and nothing after its engine', async () => {
  const engine = await open();
  const [record, allocate] = [vi.spyOn(engine, 'record'), vi.spyOn(engine, 'allocate')];
  const cache = PrimitiveCache.of(engine);
  const primitive = await describeSoftmax(engine, { src: { shape: [1, 2], tag: 'aB4b' }, axis: 1 }).compile();
  await primitive.run({ src: { ...src, shape: [1, 2] } });
  primitive.dispose();
  expect(allocate.mock.results.map(({ value }) => value.disposed)).not.toContain(false);
  engine.dispose();
  expect(record.mock.results.map(({ value }) => value.disposed)).not.toContain(false);
  expect(cache.statistics.size).toBe(0);
  expect(() => describeEltwise(engine, linear(1))).toThrow(DisposedError);
});

it('compiles again after a failure', async () => {
  using engine = await open();
  vi.spyOn(engine, 'load').mockRejectedValueOnce(new Error('out of memory'));
  await expect(describeEltwise(engine, linear(5)).compile()).rejects.toThrow('out of memory');
  using primitive = await describeEltwise(engine, linear(5)).compile();
  expect((await primitive.run({ src })).data).toEqual(Float32Array.of(5, 10));
});

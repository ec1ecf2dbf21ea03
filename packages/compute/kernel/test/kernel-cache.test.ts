// The kernel cache: sharing, its bound, leases, and failures.
import { BuildError, type Engine, InvalidArgumentError } from '@tsdnn/core';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { KernelBuilder, KernelCache } from '../src/index.js';
import { openInterpreterEngine } from '../src/interpreter/index.js';

let engine: Engine;
let cache: KernelCache;

beforeEach(async () => {
  engine = await openInterpreterEngine();
  cache = KernelCache.of(engine);
});
afterEach(() => engine.dispose());

const acquire = (key: string) =>
  cache.acquire(key, () => ({ kernel: new KernelBuilder(key).finish(), details: { key } }));

async function use(key: string) {
  const lease = acquire(key);
  const kernel = await lease.kernel;
  lease.release();
  return kernel;
}

it('generates and loads a key once, even while it is still loading', async () => {
  const [first, second] = [acquire('a'), acquire('a')];
  expect(await second.kernel).toBe(await first.kernel);
  expect(second.details).toBe(first.details);
  expect(cache.statistics).toEqual({ size: 1, hits: 1, compilations: 1, restorations: 0 });
});

it('is one for each engine', async () => {
  await using other = await openInterpreterEngine();
  expect(KernelCache.of(engine)).toBe(cache);
  expect(KernelCache.of(other)).not.toBe(cache);
});

it('unloads the least recently used kernel when it is full', async () => {
  cache.reset(2);
  const kernels = [await use('a'), await use('b'), await use('a'), await use('c')];
  expect(kernels.map((kernel) => kernel.disposed)).toEqual([false, true, false, false]);
  expect(cache.statistics.size).toBe(2);
});

it('keeps an evicted kernel until its last lease ends', async () => {
  cache.reset(1);
  const [first, second] = [acquire('a'), acquire('a')];
  await use('b');
  first.release();
  first.release();
  expect((await first.kernel).disposed).toBe(false);
  second.release();
  expect((await second.kernel).disposed).toBe(true);
});

it('lets a recorded plan outlive the cache', async () => {
  const kernel = await use('a');
  const plan = engine.record({ launches: [{ kernel, buffers: [], groups: [1] }] });
  cache.reset();
  await engine.stream.run(plan, { buffers: [] });
  expect(kernel.disposed).toBe(true);
});

it('reports a failed build to each lease, and tries again afterwards', async () => {
  vi.spyOn(engine, 'load').mockRejectedValueOnce(new BuildError('out of resources', ''));
  for (const lease of [acquire('a'), acquire('a')]) {
    await expect(lease.kernel).rejects.toThrow(BuildError);
    lease.release();
  }
  expect((await use('a')).disposed).toBe(false);
  expect(cache.statistics).toEqual({ size: 1, hits: 1, compilations: 2, restorations: 0 });
});

it('keeps nothing of a generator that throws, and loses nothing to a bad capacity', async () => {
  await use('a');
  expect(() => acquire('not an identifier')).toThrow(InvalidArgumentError);
  expect(() => cache.reset(0)).toThrow(InvalidArgumentError);
  expect(cache.statistics.size).toBe(1);
});

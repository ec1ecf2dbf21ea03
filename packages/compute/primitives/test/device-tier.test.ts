// Primitives with cache blobs, the cache on disk, out-of-order streams and sub-storages.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Engine, Memory } from '@tsdnn/core';
import { KernelCache } from '@tsdnn/kernel';
import * as reference from '@tsdnn/reference';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { testEngines } from '../../../../tools/test/engines.js';
import { describeEltwise, describeMatmul, describeSoftmax, readTensor } from '../src/index.js';

const shape = [8, 32];
const src = reference.randomTensor(shape, { seed: 1 });
const softmaxOn = (engine: Engine, layout: object = {}) =>
  describeSoftmax(engine, { src: { shape, ...layout }, axis: 1 });

describe.each(testEngines)('$name', ({ name, open }) => {
  let engine: Engine;
  beforeAll(async () => {
    engine = await open();
  });
  afterAll(() => engine.dispose());

  test('a cache blob takes the place of the compiler, for its own problem only', async () => {
    const cacheBlob = await softmaxOn(engine).cacheBlob();
    await using fresh = await open();
    await expect(softmaxOn(fresh).compile({ cacheBlob: cacheBlob.subarray(1) })).rejects.toThrow(/^cacheBlob: .*whole/);
    using softmax = await softmaxOn(fresh).compile({ cacheBlob });
    expect(KernelCache.of(fresh).statistics.compilations).toBe(0);
    expect(reference.compare(await softmax.run({ src }), reference.softmax({ src, axis: 1 })).mismatches).toEqual([]);
    const other = describeEltwise(fresh, { algorithm: 'relu', src: { shape } });
    await expect(other.compile({ cacheBlob })).rejects.toThrow(/^cacheBlob: .*this problem/);
  });

  test('a second process compiles nothing, where a driver does the compiling', async () => {
    if (!engine.hasBinaries) {
      await softmaxOn(engine).compile();
      return expect(KernelCache.of(engine).statistics.restorations).toBe(0);
    }
    const folder = mkdtempSync(join(tmpdir(), 'tsdnn-cache-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const script = `
      import { KernelCache } from '@tsdnn/kernel';
      import { testEngines } from '../../../../tools/test/engines.js';
      import { describeEltwise } from '../src/index.js';
      const engine = await testEngines.find(({ name }) => name === process.argv[1]).open();
      const relu = await describeEltwise(engine, { algorithm: 'relu', src: { shape: [2] } }).compile();
      const { data } = await relu.run({ src: { shape: [2], data: Float32Array.of(-1.5, 2.5) } });
      engine.dispose();
      console.log(JSON.stringify({ ...KernelCache.of(engine).statistics, result: [...data] }));`;
    const parameters = ['--conditions=@tsdnn/source', '--import=tsx', '--input-type=module', '--eval', script, name];
    const options = { cwd: new URL('.', import.meta.url), env: { ...process.env, TSDNN_CACHE_DIR: folder } };
    const play = () => JSON.parse(`${execFileSync(process.execPath, parameters, options)}`.split('\n')[0]);
    expect(play()).toMatchObject({ compilations: 1, restorations: 0 });
    expect(play()).toMatchObject({ compilations: 0, restorations: 1, result: [0, 2.5] });
  });

  test('runs with scratch memory overlap on an out-of-order stream, in new memory', async () => {
    using softmax = await softmaxOn(engine, { tag: 'aB16b' }).compile();
    using stream = engine.createStream({ order: 'out-of-order' });
    const tensors = [2, 3, 4, 5, 6].map((seed) => reference.randomTensor(shape, { seed }));
    const sources = await Promise.all(tensors.map((tensor) => softmax.prepare('src', tensor)));
    const results = sources.map((source) => {
      const dst = Memory.create(engine, softmax.descriptors.dst);
      return readTensor(dst, { stream, waitFor: [softmax.execute({ src: source, dst }, { stream })] });
    });
    for (const [at, result] of (await Promise.all(results)).entries()) {
      expect(reference.compare(result, reference.softmax({ src: tensors[at], axis: 1 })).mismatches).toEqual([]);
    }
  });

  test('a destination may be a sub-storage that overlaps a source', async () => {
    const { alignment } = engine.capabilities;
    const square = { shape: [32, 32] };
    const tensor = reference.randomTensor(square.shape, { seed: 7 });
    using whole = engine.allocate(alignment + tensor.data.byteLength);
    using source = Memory.adopt(whole.subStorage(0), square);
    using dst = Memory.adopt(whole.subStorage(alignment), square);
    using matmul = await describeMatmul(engine, { src: square, weights: square, dst: square }).compile();
    source.write(tensor.data);
    matmul.execute({ src: source, weights: source, dst });
    expect(reference.compare(await readTensor(dst), reference.matmul({ src: tensor, weights: tensor })).errors).toBe(0);
  });
});

// The paths for data that no cache holds, on engines that report a tiny one; and other paths that need long rows.
import type { DataType, Engine } from '@tsdnn/core';
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import * as reference from '@tsdnn/reference';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { type TestEngine, testEngines } from '../../../../tools/test/engines.js';
import { openGuarded } from '../../../../tools/test/suites.js';
import * as primitives from '../src/index.js';
import { checkAgainst, download, upload } from './check.js';
import { checkTyped } from './check-typed.js';

vi.mock('../../../xpu/cpu/src/shared-cache.js', () => ({ readLevel3Bytes: () => 2048 }));

/** It checks the alignment that a store past the caches needs. */
const interpreter: TestEngine = {
  name: 'interpreter',
  open: () => openInterpreterEngine({ schedule: 'vector', hasFeatures: true, level2Bytes: 2048, level3Bytes: 2048 }),
};

const TYPES: DataType[] = ['f32', 'bf16', 'f16', 's8'];
const { describeBatchNorm, describeEltwise, describeGroupNorm, describePooling } = primitives;

describe.each([...testEngines.filter(({ name }) => name.startsWith('cpu')), interpreter])('$name', ({ name, open }) => {
  let engine: Engine;
  beforeAll(async () => {
    engine = await openGuarded({ name, open });
    expect(engine.capabilities).toHaveProperty('level3Bytes', 2048);
  });
  afterAll(() => engine.dispose());

  test.each(TYPES)('stores %s past the caches only where it is aligned', async (dtype) => {
    const layouts = [
      { shape: [4099] },
      { shape: [40, 64], strides: [80, 1] },
      { shape: [40, 64], strides: [67, 1] },
      { shape: [40, 64], offset: 3 },
      { shape: [64, 64], tag: 'ba' },
    ];
    for (const layout of layouts) {
      const tensors = { src: { shape: layout.shape, dtype }, dst: { ...layout, dtype } };
      await checkTyped(engine, describeEltwise, reference.eltwise, { ...tensors, algorithm: 'abs' as const });
    }
  });

  test.each(TYPES)('takes rows of %s in pairs and singly', async (dtype) => {
    for (const shape of [
      [64, 48],
      [8, 320],
      [7, 300],
      [17, 40],
    ]) {
      const options = { src: { shape, dtype }, dst: { dtype } };
      await checkTyped(engine, primitives.describeLayerNorm, reference.layerNorm, { ...options, scale: {}, shift: {} });
      await checkTyped(engine, primitives.describeSoftmax, reference.softmax, {
        ...options,
        dst: { dtype: 'f32' },
        axis: 1,
      });
    }
  });

  test.each([40, 300])('repeats the last of an odd number of rows of %i, in place', async (length) => {
    const src = reference.randomTensor([33, length], { seed: 1 });
    using norm = await primitives.describeLayerNorm(engine, { src: { shape: src.shape } }).compile();
    using memory = upload(engine, norm.descriptors.src, src);
    await norm.execute({ src: memory, dst: memory });
    expect(reference.compare(await download(memory), reference.layerNorm({ src })).mismatches).toEqual([]);
  });

  test.each([40, 300])('stores the gradient of prelu over %i elements while it sums, in place', async (length) => {
    const shapes = { src: [2, 3, length], weights: [1, 3, 1], diffDst: [2, 3, length] };
    const [src, weights, diffDst] = Object.values(shapes).map((shape, seed) =>
      reference.randomTensor(shape, { seed, min: -2, max: 2 }),
    );
    using prelu = await primitives
      .describePreluBackward(engine, { src: { shape: src.shape }, weights: { shape: weights.shape } })
      .compile();
    const { descriptors } = prelu;
    using x = upload(engine, descriptors.src, src);
    using slopes = upload(engine, descriptors.weights, weights);
    using gradient = upload(engine, descriptors.diffDst, diffDst);
    using diffWeights = upload(engine, descriptors.diffWeights);
    await prelu.execute({ src: x, weights: slopes, diffDst: gradient, diffSrc: gradient, diffWeights });
    const expected = reference.preluBackward({ src, weights, diffDst });
    expect(reference.compare(await download(gradient), expected.diffSrc).mismatches).toEqual([]);
    expect(reference.compare(await download(diffWeights), expected.diffWeights).mismatches).toEqual([]);
  });

  test.each([21, 32])('works on blocks of %i channels as they are', async (channels) => {
    const src = { shape: [2, channels, 6, 5], tag: 'aBx16b' };
    // The first windows lie wholly in the padding.
    const window = { kernel: [2, 2], strides: [2, 2], padding: [2, 0] };
    await checkAgainst(engine, describePooling, reference.pooling, { src, algorithm: 'max' as const, ...window });
    await checkAgainst(engine, describeBatchNorm, reference.batchNorm, { src, scale: {}, shift: {}, training: true });
    for (const axis of [1, 3]) {
      await checkAgainst(engine, primitives.describeSoftmax, reference.softmax, { src, axis });
      await checkAgainst(engine, primitives.describeSoftmaxBackward, reference.softmaxBackward, { dst: src, axis });
    }
  });

  test.each([2, 3, 4])('pools planes with a stride of %i', async (stride) => {
    for (const [at, dtype] of TYPES.entries()) {
      // Some rows are a few vectors long, and others enough for a loop.
      const src = { shape: [1, 2, 5, at % 2 === stride % 2 ? 41 : 197 * stride], dtype, tag: 'abx' };
      const window = { kernel: [2, stride + 1], strides: [2, stride], padding: [1, 1] };
      for (const algorithm of ['max', 'avg_exclude_padding'] as const) {
        await checkTyped(engine, describePooling, reference.pooling, { src, dst: { dtype }, algorithm, ...window });
      }
    }
  });

  test.each(['abx', 'axb', 'aBx16b'])(
    'takes statistics in parts from %s, with a large mean and an outlier',
    async (tag) => {
      const shape = [2, 32, 24, 20];
      const src = reference.randomTensor(shape, { seed: 1, min: 200, max: 203 });
      src.data[0] = -500;
      const options = { src: { shape, tag }, scale: {}, shift: {}, training: true };
      await checkAgainst(engine, describeBatchNorm, reference.batchNorm, options, { src });
      await checkAgainst(engine, describeGroupNorm, reference.groupNorm, { ...options, groups: 4 }, { src });
    },
  );
});

// A reorder is the one primitive whose source may lie on another engine.
import { type Engine, Memory } from '@tsdnn/core';
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import { randomTensor } from '@tsdnn/reference';
import { expect, it } from 'vitest';
import { describeEltwise, describeReorder } from '../src/index.js';
import { download, onEveryEngine, upload } from './check.js';

const shape = [2, 19, 5];

onEveryEngine(({ engine }) => {
  it('reorders from one engine to another, in the order of both streams', async () => {
    using other = await openInterpreterEngine({ schedule: 'work-group' });
    for (const [from, to] of [
      [engine(), other],
      [other, engine()],
    ] as Engine[][]) {
      using reorder = await describeReorder(to, {
        src: { shape, tag: 'aBc8b' },
        dst: { strides: [200, 1, 20] },
      }).compile();
      const tensor = randomTensor(shape, { seed: 1 });
      const src = upload(from, reorder.descriptors.src, tensor);
      using dst = upload(to, reorder.descriptors.dst);
      reorder.execute({ src, dst });
      src.write(new Float32Array(src.descriptor.byteLength / 4));
      src.dispose();
      expect([...(await download(dst)).data]).toEqual([...tensor.data]);
    }
  });

  it('passes on the failure of what it waits for, and takes no other foreign memory', async () => {
    using other = await openInterpreterEngine({ schedule: 'vector' });
    using reorder = await describeReorder(engine(), { src: { shape }, dst: {} }).compile();
    using relu = await describeEltwise(engine(), { algorithm: 'relu', src: { shape } }).compile();
    const [own, foreign] = [engine(), other].map((owner) => Memory.create(owner, { shape }));
    const waitFor = [Promise.reject(new Error('no input'))];
    await expect(reorder.execute({ src: foreign, dst: own }, { waitFor })).rejects.toThrow('no input');
    expect(() => reorder.execute({ src: own, dst: foreign })).toThrow('dst: expected a resource of this');
    expect(() => relu.execute({ src: foreign, dst: own })).toThrow('src: expected a resource of this');
    expect((await reorder.run({ src: foreign })).shape).toEqual(shape);
  });
});

// Matmul and reorder with `runtimeAxes`.
import { InvalidArgumentError, Memory } from '@tsdnn/core';
import { KernelCache } from '@tsdnn/kernel';
import { compare, dequantize, exactly, matmul, randomTensor, withPostOps } from '@tsdnn/reference';
import { expect, it } from 'vitest';
import { describeMatmul, describeReorder, type MatmulOptions } from '../src/index.js';
import { cases } from './arbitraries.js';
import { download, onEveryEngine, upload } from './check.js';

/** The sizes are the batch, the rows, the depth and the columns. */
const products = cases((draw) => {
  const isOpen = [0, 1, 2, 3].map(() => draw.chance(0.6));
  const described = [draw.integer(2, 3), ...[1, 2, 3].map(() => 1 + draw.size(40))];
  const other = () =>
    described.map((size, at) => (isOpen[at] ? (draw.chance(0.1) ? 0 : draw.size(at ? 70 : 4)) : size));
  const tags = [draw.pick(['abc', 'acb', 'bac']), draw.pick(['any', 'any', 'acb']), draw.pick(['abc', 'abc', 'acb'])];
  const dtype = draw.pick(['f32', 'f32', 'bf16', 's8'] as const);
  return { isOpen, runs: [described, other(), other()], tags, dtype, sharesWeights: draw.chance(0.5) };
});

onEveryEngine(({ engine, forAll }) => {
  it('multiplies matrices whose sizes come at execution, with the same kernels', () =>
    forAll(10, products, async ({ isOpen, runs, tags, dtype, sharesWeights }) => {
      const shapesOf = ([batch, rows, depth, columns]: number[]) => ({
        src: [batch, rows, depth],
        weights: sharesWeights ? [1, depth, columns] : [batch, depth, columns],
        bias: [columns],
        postOp0: [batch, rows, 1],
        weightsScales: [columns],
      });
      const axes = (...sizes: number[]) => sizes.flatMap((size, axis) => (isOpen[size] ? axis : []));
      const typical = shapesOf(runs[0]);
      using primitive = await describeMatmul(engine(), {
        src: { shape: typical.src, dtype, tag: tags[0] },
        weights: { shape: typical.weights, dtype, tag: tags[1] },
        bias: { shape: typical.bias },
        dst: { tag: tags[2] },
        scales: { weights: { mask: 4 } },
        postOps: [{ kind: 'binary', algorithm: 'mul', src1: { shape: typical.postOp0 } }],
        runtimeAxes: { src: axes(0, 1, 2), weights: axes(sharesWeights ? -1 : 0, 2, 3) },
      }).compile();
      const { compilations } = KernelCache.of(engine()).statistics;
      for (const sizes of runs) {
        const shapes = shapesOf(sizes);
        const { dst, ...descriptors } = primitive.descriptorsFor({ src: shapes.src, weights: shapes.weights });
        const entries = Object.entries(shapes).map(([name, shape], seed) => {
          const { data } = randomTensor(shape, { seed, min: -100, max: 100 });
          return [name, { shape, data: data.map(Math.round) }] as const;
        });
        const memories = Object.fromEntries(
          entries.map(([name, tensor]) => [name, upload(engine(), descriptors[name], tensor)]),
        );
        using result = upload(engine(), dst);
        await primitive.execute({ src: memories.src, weights: memories.weights, ...memories, dst: result });
        const { src, weights, bias, postOp0, weightsScales } = Object.fromEntries(entries);
        const product = matmul({
          src,
          bias,
          weights: dequantize(weights, { scales: { mask: 4, data: weightsScales.data } }),
        });
        const expected = withPostOps(product, [{ kind: 'binary', algorithm: 'mul', src1: postOp0 }]);
        expect(compare(await download(result), expected).mismatches).toEqual([]);
      }
      expect(KernelCache.of(engine()).statistics.compilations).toBe(compilations);
    }));

  it('reorders tensors whose sizes come at execution', async () => {
    const options = { src: { shape: [2, 8, 8] }, dst: { tag: 'acb' }, runtimeAxes: { src: [0, 1, -1] } };
    using primitive = await describeReorder(engine(), options).compile();
    for (const shape of [
      [1, 1, 1],
      [3, 19, 37],
      [2, 0, 5],
    ]) {
      const tensor = randomTensor(shape, { seed: 1 });
      const descriptors = primitive.descriptorsFor({ src: shape });
      using src = upload(engine(), descriptors.src, tensor);
      using dst = upload(engine(), descriptors.dst);
      await primitive.execute({ src, dst });
      expect(dst.descriptor.equals(Memory.create(engine(), { shape, tag: 'acb' }).descriptor)).toBe(true);
      expect(compare(await download(dst), exactly(tensor)).mismatches).toEqual([]);
    }
  });

  it('takes the sizes from host tensors, and refuses those that disagree', async () => {
    const options: MatmulOptions = {
      src: { shape: [8, 8] },
      weights: { shape: [8, 2] },
      runtimeAxes: { src: [0, 1], weights: [0] },
    };
    using primitive = await describeMatmul(engine(), options).compile();
    const ones = (...shape: number[]) => ({ shape, data: new Float32Array(shape[0] * shape[1]).fill(1) });
    expect((await primitive.run({ src: ones(1, 3), weights: ones(3, 2) })).data).toEqual(Float32Array.of(3, 3));
    const memories = (src: number[], weights: number[], dst: number[]) => {
      const [first, second, third] = [src, weights, dst].map((shape) => Memory.create(engine(), { shape }));
      return { src: first, weights: second, dst: third };
    };
    expect(() => primitive.execute(memories([4, 3], [2, 2], [4, 2]))).toThrow('weights: expected f32 3x2');
    expect(() => primitive.execute(memories([4, 3], [3, 2], [3, 2]))).toThrow('dst: expected f32 4x2');
    expect(() => primitive.execute(memories([4], [3, 2], [4, 2]))).toThrow('src: expected a shape with as many axes');
    for (const change of [
      { dst: { tag: 'aB4b' } },
      { runtimeAxes: { src: [2] } },
      { scales: { src: { mask: 2, groups: [4] } } },
    ]) {
      expect(() => describeMatmul(engine(), { ...options, ...change })).toThrow(InvalidArgumentError);
    }
  });

  it('takes null for no axes', () => {
    const [src, runtimeAxes] = [{ shape: [2, 2] }, null as never];
    expect(describeMatmul(engine(), { src, weights: src, runtimeAxes }).descriptors.dst.shape).toEqual([2, 2]);
    expect(describeReorder(engine(), { src, dst: src, runtimeAxes }).descriptors.dst.shape).toEqual([2, 2]);
  });
});

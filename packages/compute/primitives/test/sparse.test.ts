// Products with a sparse factor, and what its corrupt indices do.
import { InvalidArgumentError } from '@tsdnn/core';
import { matmul, randomSparse, randomValues } from '@tsdnn/reference';
import { expect, it } from 'vitest';
import { describeSparseMatmul, type SparseMatmulOptions, sparseEncodings } from '../src/index.js';
import { cases } from './arbitraries.js';
import { checkPrimitive, onEveryEngine } from './check.js';

const products = cases((draw) => {
  const [rows, depth, columns] = draw.shape(3, 20_000).map((size) => (draw.chance(0.03) ? 0 : Math.min(size, 300)));
  const shapes = { src: [rows, depth], weights: [depth, columns] };
  const name = draw.pick(['src', 'weights'] as const);
  const shape = shapes[name];
  const nonZeros = Math.floor(shape[0] * shape[1] * draw.pick([0, 0.05, 0.3, 0.3, 1]));
  const dtype = draw.pick(['f32', 'f32', 'f16', 'bf16'] as const);
  const options = {
    src: { ...draw.layout(shapes.src), dtype },
    weights: { ...draw.layout(shapes.weights), dtype },
    [name]: { shape, dtype, nonZeros, encoding: draw.pick(sparseEncodings) },
    dst: draw.layout([rows, columns]),
    bias: draw.chance(0.3) ? { shape: [columns] } : undefined,
    postOps: draw.postOps([rows, columns]),
  };
  const seed = draw.integer(0, 1000);
  const dense = {
    src: randomValues(shapes.src, dtype, { seed }),
    weights: randomValues(shapes.weights, dtype, { seed }),
  };
  return { name, options, dense, sparse: randomSparse(shape, dtype, nonZeros, seed) };
});

onEveryEngine(({ engine, forAll }) => {
  it('multiplies by sparse matrices', () =>
    forAll(20, products, ({ name, options, dense, sparse }) => {
      const inputs = {
        ...dense,
        [name]: sparse.values,
        [`${name}Indices`]: sparse.indices,
        [`${name}Pointers`]: sparse.pointers,
        [`${name}Rows`]: sparse.rows,
      };
      return checkPrimitive(
        describeSparseMatmul(engine(), options),
        ({ src, weights, bias }) => matmul({ src, weights, bias, [name]: sparse.dense() }),
        { postOps: options.postOps, inputs },
      );
    }));

  const [lowest, highest] = [-(2 ** 31), 2 ** 31 - 1];
  const sound = { Indices: [0, 2, 1, 2], Pointers: [0, 2, 2, 4], Rows: [0, 0, 2, 2] };
  const damage = {
    Indices: [-1, 3, lowest, highest].map((index) => [0, index, 1, 2]),
    Pointers: [
      [1, 2, 2, 4],
      [0, 3, 2, 4],
      [0, 2, 2, 3],
      [0, 2, 2, 5],
      [0, lowest, highest, 4],
    ],
    Rows: [
      [-1, 0, 2, 2],
      [0, 2, 0, 2],
      [2, 2, 0, 0],
      [0, 0, 2, 3],
      [0, highest, lowest, 2],
    ],
  };
  it.each([
    ['src', 'csr', 'Pointers'],
    ['weights', 'coo', 'Rows'],
  ] as const)('fails the run for a corrupt %s in %s, and goes on', async (name, encoding, rowPart) => {
    const options = {
      src: { shape: [3, 3] },
      weights: { shape: [3, 3] },
      [name]: { shape: [3, 3], encoding, nonZeros: 4 },
    };
    using primitive = await describeSparseMatmul(engine(), options).compile();
    const identity = { shape: [3, 3], data: Float32Array.of(1, 0, 0, 0, 1, 0, 0, 0, 1) };
    const run = (parts: typeof sound) => {
      const vector = (part: keyof typeof sound) => ({
        shape: [parts[part].length],
        data: Int32Array.from(parts[part]),
      });
      const values = { shape: [4], data: Float32Array.of(1, 2, 3, 4) };
      const vectors = { [name]: values, [`${name}Indices`]: vector('Indices'), [`${name}${rowPart}`]: vector(rowPart) };
      return primitive.run({ src: identity, weights: identity, ...vectors });
    };
    for (const part of ['Indices', rowPart] as const) {
      for (const corrupt of damage[part]) {
        await expect(run({ ...sound, [part]: corrupt }), `${corrupt}`).rejects.toThrow(`${name}: an index in the data`);
      }
    }
    expect([...(await run(sound)).data]).toEqual([1, 0, 2, 0, 0, 0, 0, 3, 4]);
  });

  it('refuses sparse products that make no sense', () => {
    const sparse = { shape: [3, 3], encoding: 'csr', nonZeros: 4 } as const;
    const changes: Partial<SparseMatmulOptions>[] = [
      { weights: sparse },
      { src: { shape: [3, 3] } },
      { src: { ...sparse, nonZeros: 10 } },
      { src: { ...sparse, shape: [3, 3, 3] } },
      { weights: { shape: [4, 3] } },
    ];
    for (const change of changes) {
      const options = { src: sparse, weights: { shape: [3, 3] }, ...change };
      expect(() => describeSparseMatmul(engine(), options)).toThrow(InvalidArgumentError);
    }
  });
});

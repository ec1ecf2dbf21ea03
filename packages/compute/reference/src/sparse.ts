// Random sparse matrices, both dense and in the encodings that primitives take.
import { type DataType, elementCount, type Shape } from '@tsdnn/core';
import { createRandom, randomValues } from './random.js';
import type { Tensor } from './tensor.js';

/** The vectors are sorted by row, and within a row by column. */
export type SparseTensors = Readonly<Record<'values' | 'indices' | 'rows' | 'pointers', Tensor>> & {
  dense(): Tensor;
};

export function randomSparse(shape: Shape, dtype: DataType, nonZeros: number, seed: number): SparseTensors {
  const [rowCount, columns] = shape;
  const size = elementCount(shape);
  const random = createRandom(seed);
  // Floyd's way to draw different positions with one number for each.
  const drawn = new Set<number>();
  for (let last = size - nonZeros; last < size; last++) {
    const position = Math.floor(random() * (last + 1));
    drawn.add(drawn.has(position) ? last : position);
  }
  const positions = Float64Array.from(drawn).sort();
  const rows = positions.map((position) => Math.floor(position / columns));
  const pointers = new Float64Array(rowCount + 1);
  for (const row of rows) pointers[row + 1]++;
  for (let row = 0; row < rowCount; row++) pointers[row + 1] += pointers[row];
  const values = randomValues([nonZeros], dtype, { seed: seed + 1 });
  const vector = (data: Float64Array): Tensor => ({ shape: [data.length], data });
  return {
    values,
    indices: vector(positions.map((position) => position % columns)),
    rows: vector(rows),
    pointers: vector(pointers),
    dense(): Tensor {
      const data = new Float32Array(size);
      for (const [entry, position] of positions.entries()) data[position] = values.data[entry];
      return { shape, data };
    },
  };
}

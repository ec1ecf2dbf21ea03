// One program, compiled once for a range of sizes, on every family.
import { type Engine, Memory } from '@tsdnn/core';
import * as reference from '@tsdnn/reference';
import { expect, test } from 'vitest';
import * as lowering from '../src/lowering.js';
import { onEveryEngine } from './check.js';

const { extent } = lowering;
const length = extent.symbolic({ id: 0, minimum: 3, maximum: 300, typical: 40 });
const LENGTHS = [3, 17, 64, 101];

/** The last shape is the destination's. */
async function checkLengths(
  engine: Engine,
  shapes: lowering.Extent[][],
  lower: (program: lowering.ProgramBuilder, views: lowering.View[]) => void,
  expected: (sources: reference.Tensor[]) => reference.Reference,
) {
  const builder = new lowering.ProgramBuilder(engine);
  const views = shapes.map((shape, at) =>
    lowering.viewOf(
      builder.argument(`tensor${at}`, lowering.denseByteLength('f32', shape)),
      lowering.denseLayout('f32', shape),
    ),
  );
  lower(builder, views);
  using program = await builder.compile();
  for (const size of LENGTHS) {
    const tensors = shapes.map((shape, seed) =>
      reference.randomTensor(
        shape.map((axis) => extent.evaluate(axis, [size])),
        { seed },
      ),
    );
    const dst = tensors[tensors.length - 1];
    dst.data.fill(Number.NaN);
    const memories = tensors.map(({ shape, data }) => Memory.create(engine, { shape }, data));
    await program.run(memories, [size]);
    const result = { shape: dst.shape, data: await memories[memories.length - 1].read() };
    expect(reference.compare(result, expected(tensors)).mismatches).toEqual([]);
    expect(() => program.run(memories, [size + 1])).toThrow(/^tensor\d: expected at least/);
    expect(() => program.run(memories, [301])).toThrow(/^sizes\[0\]: expected an integer from 3 to 300/);
  }
}

onEveryEngine(({ engine }) => {
  test('attention, in which the length is the rows, the columns, the sum and the softmax', () =>
    checkLengths(
      engine(),
      [
        [2, length, 8],
        [2, length, 8],
        [2, length, 8],
      ],
      (program, [query, key, dst]) => {
        const [scores, weights] = [0, 1].map(() => program.temporary('f32', [2, length, length]));
        lowering.lowerMatmul(program, query, lowering.permute(key, [0, 2, 1]), scores);
        lowering.lowerReduce(
          program,
          scores.shape,
          [2],
          weights,
          lowering.softmax(lowering.read(scores, scores.shape)),
        );
        lowering.lowerMatmul(program, weights, key, dst);
      },
      ([query, key]) => {
        const size = key.shape[1];
        const at = (index: number) =>
          key.data[(Math.floor(index / (8 * size)) * size + (index % size)) * 8 + (Math.floor(index / size) % 8)];
        const transposed = { shape: [2, 8, size], data: Float64Array.from(key.data, (_, index) => at(index)) };
        const scores = reference.evaluate(reference.matmul({ src: query, weights: transposed }));
        const result = reference.matmul({
          src: reference.evaluate(reference.softmax({ src: scores, axis: 2 })),
          weights: key,
        });
        return { shape: result.shape, at: (index) => ({ value: result.at(index).value, tolerance: 1e-5 }) };
      },
    ));

  const window = { kernel: [3, 3], strides: [1, 2], dilations: [1, 1], padding: [1, 1], paddingEnd: [1, 1] };
  const outputSizes = lowering.windowCounts([4, length], window);

  test('convolution over a width', () =>
    checkLengths(
      engine(),
      [
        [1, 6, 4, length],
        [1, 5, 6, 3, 3],
        [1, 5, ...outputSizes],
      ],
      (program, [src, weights, dst]) =>
        lowering.lowerConvolution(program, { src, weights, window, dst, value: lowering.RESULT }),
      ([src, weights]) => reference.convolution({ ...window, src, weights }),
    ));

  test('pooling over a width', () =>
    checkLengths(
      engine(),
      [
        [1, 6, 4, length],
        [1, 6, ...outputSizes],
      ],
      (program, [src, dst]) => lowering.lowerPooling(program, 'avg_exclude_padding', src, window, dst),
      ([src]) => reference.pooling({ ...window, algorithm: 'avg_exclude_padding', src }),
    ));

  test('a bad index fails the run with the label of its kernel, and the next run works', async () => {
    const builder = new lowering.ProgramBuilder(engine());
    const memories = [
      Memory.create(engine(), { shape: [3, 2] }, Float32Array.of(1, 2, 3, 4, 5, 6)),
      Memory.create(engine(), { shape: [2, 1], dtype: 's64' }),
      Memory.create(engine(), { shape: [2, 2] }),
    ];
    const [table, indices, dst] = memories.map(({ descriptor }) =>
      lowering.viewOf(builder.argument('tensor', descriptor.byteLength), descriptor),
    );
    const row = lowering.locate(table, dst.shape, [lowering.read(indices, dst.shape), lowering.linear(2, { 1: 1 })]);
    builder.label = 'embedding';
    lowering.lowerMap(builder, dst, lowering.load(row));
    using program = await builder.compile();
    for (const index of [3n, -4n, 2n ** 32n, -(2n ** 63n)]) {
      memories[1].write(BigInt64Array.of(0n, index));
      await expect(Promise.resolve(program.run(memories))).rejects.toThrow(
        'embedding: an index in the data is outside',
      );
    }
    memories[1].write(BigInt64Array.of(-1n, 1n));
    await program.run(memories);
    expect([...(await memories[2].read())]).toEqual([5, 6, 3, 4]);
  });
});

// What users meet: the convenience calls, overlapping memory, concurrent runs, and errors.
import { DisposedError, type Engine, InvalidArgumentError, Memory, MemoryDescriptor } from '@tsdnn/core';
import { KernelCache } from '@tsdnn/kernel';
import * as reference from '@tsdnn/reference';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { testEngines } from '../../../../tools/test/engines.js';
import * as primitives from '../src/index.js';

const { describeConvolution, describeEltwise, describeMatmul, describePooling, describeSoftmax, readTensor } =
  primitives;
const tensor = (shape: number[], values: number[]) => ({ shape, data: Float32Array.from(values) });
const square = { shape: [2, 2] };
const describers = { ...primitives };

describe.each(testEngines)('$name', ({ open }) => {
  let engine: Engine;
  beforeAll(async () => {
    engine = await open();
  });
  afterAll(() => engine.dispose());

  test('run takes host tensors and prepared weights, and copies its inputs before it returns', async () => {
    const [src, weights] = [
      reference.randomTensor([1, 5, 9, 9], { seed: 1 }),
      reference.randomTensor([7, 5, 3, 3], { seed: 2 }),
    ];
    const expected = reference.convolution({ src: structuredClone(src), weights });
    const options = { src: { shape: src.shape, tag: 'any' }, weights: { shape: weights.shape, tag: 'any' } };
    using convolution = await describeConvolution(engine, options).compile();
    using packed = await convolution.prepare('weights', weights);
    const running = convolution.run({ src, weights: packed });
    src.data.fill(Number.NaN);
    expect(reference.compare(await running, expected).mismatches).toEqual([]);
    expect((await readTensor(packed)).data).toEqual(weights.data);
  });

  test('run reads a memory in the order of the calls', async () => {
    using abs = await describeEltwise(engine, { algorithm: 'abs', src: { shape: [1] } }).compile();
    using src = Memory.create(engine, { shape: [1] });
    const runs = [-1, -2].map((value) => {
      src.write(Float32Array.of(value));
      return abs.run({ src });
    });
    expect((await Promise.all(runs)).map(({ data }) => data[0])).toEqual([1, 2]);
  });

  test.each(['ab', 'ba'])('run outlives its primitive and its memory, with weights as %s', async (tag) => {
    const start = async () => {
      using matmul = await describeMatmul(engine, { src: square, weights: { ...square, tag } }).compile();
      using src = Memory.create(engine, square, Float32Array.of(1, 2, 3, 4));
      primitives.PrimitiveCache.of(engine).capacity = 8;
      return matmul.run({ src, weights: tensor([2, 2], [0, 1, 1, 0]) });
    };
    expect([...(await start()).data]).toEqual([2, 1, 4, 3]);
  });

  test('toLayout needs no shape, and refuses what it would get wrong', async () => {
    using memory = Memory.create(engine, square, Float32Array.of(1, 2, 3, 4));
    using turned = await primitives.toLayout(memory, { tag: 'ba' });
    expect([...(await turned.read())]).toEqual([1, 3, 2, 4]);
    await expect(primitives.toLayout(memory, { dtype: 's64' })).rejects.toThrow('no conversion from f32 to s64');
    await expect(primitives.toLayout(memory, square, { stream: 3 })).rejects.toThrow(/^stream: /);
    await expect(readTensor(memory, { waitfor: [] })).rejects.toThrow('has no option "waitfor"');
  });

  test('a matmul into a sub-memory leaves the rest alone', async () => {
    using whole = Memory.create(engine, { shape: [4, 4] }, new Float32Array(16).fill(9));
    using corner = whole.view(whole.descriptor.subMemory([2, 2], [2, 2]));
    using matmul = await describeMatmul(engine, { src: square, weights: square, dst: corner.descriptor }).compile();
    using src = await matmul.prepare('src', tensor([2, 2], [1, 2, 3, 4]));
    using weights = await matmul.prepare('weights', tensor([2, 2], [1, 0, 0, 1]));
    matmul.execute({ src, weights, dst: corner });
    expect([...(await whole.read())]).toEqual([9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 1, 2, 9, 9, 3, 4]);
  });

  test.each(['ab', 'any'])('an empty sum gives the bias, with weights as %s', async (tag) => {
    const options = { src: { shape: [2, 0] }, weights: { shape: [0, 3], tag }, bias: { shape: [3] } };
    using matmul = await describeMatmul(engine, options).compile();
    const inputs = { src: tensor([2, 0], []), weights: tensor([0, 3], []), bias: tensor([3], [1, 2, 3]) };
    expect([...(await matmul.run(inputs)).data]).toEqual([1, 2, 3, 1, 2, 3]);
  });

  test('empty tensors work', async () => {
    for (const shape of [
      [0, 5],
      [5, 0],
    ]) {
      using softmax = await describeSoftmax(engine, { src: { shape } }).compile();
      expect(await softmax.run({ src: tensor(shape, []) })).toMatchObject({ shape, data: { length: 0 } });
    }
  });

  test('max pooling never sees its padding, and keeps NaN', async () => {
    const options = { src: { shape: [1, 1, 2, 2] }, kernel: [2, 2], strides: [2, 2], padding: [1, 1] };
    using pooling = await describePooling(engine, { algorithm: 'max', ...options }).compile();
    const result = await pooling.run({ src: tensor([1, 1, 2, 2], [-1, -1, Number.NaN, -1]) });
    expect([...result.data]).toEqual([-1, -1, Number.NaN, -1]);
  });

  test('the destination may overlap a source', async () => {
    const matrix = reference.randomTensor([70, 70], { seed: 3 });
    const { shape } = matrix;
    using matmul = await describeMatmul(engine, { src: { shape }, weights: { shape } }).compile();
    using softmax = await describeSoftmax(engine, { src: { shape } }).compile();
    using memory = Memory.create(engine, { shape }, matrix.data);
    matmul.execute({ src: memory, weights: memory, dst: memory });
    const squared = (await readTensor(memory)) as reference.Tensor;
    expect(reference.compare(squared, reference.matmul({ src: matrix, weights: matrix })).mismatches).toEqual([]);
    softmax.execute({ src: memory, dst: memory });
    expect(
      reference.compare(await readTensor(memory), reference.softmax({ src: squared, axis: 1 })).mismatches,
    ).toEqual([]);
  });

  test('one primitive that needs scratch memory runs on two streams at once', async () => {
    const weights = reference.randomTensor([32, 32, 3, 3], { seed: 4 });
    const shape = [2, 32, 30, 30];
    using convolution = await describeConvolution(engine, {
      src: { shape },
      weights: { shape: weights.shape },
    }).compile();
    using onDevice = await convolution.prepare('weights', weights);
    const sources = [5, 6].map((seed) => reference.randomTensor(shape, { seed }));
    const jobs = sources.map(({ data }) => ({
      stream: engine.createStream(),
      src: Memory.create(engine, { shape }, data),
      dst: Memory.create(engine, convolution.descriptors.dst),
    }));
    await engine.stream.finish();
    await Promise.all(
      [...jobs, ...jobs].map(({ stream, src, dst }) =>
        convolution.execute({ src, weights: onDevice, dst }, { stream }),
      ),
    );
    for (const [at, { dst }] of jobs.entries()) {
      const expected = reference.convolution({ src: sources[at], weights });
      const sample = reference.sampleIndices(expected.shape, 2000, 1);
      expect(reference.compare(await readTensor(dst), expected, sample).mismatches).toEqual([]);
    }
  });

  test('memory and a primitive that are disposed in flight last until the work is done', async () => {
    const matrix = reference.randomTensor([400, 400], { seed: 7 });
    const { shape } = matrix;
    const matmul = await describeMatmul(engine, { src: { shape }, weights: { shape, tag: 'ba' } }).compile();
    const [src, weights] = await Promise.all([matmul.prepare('src', matrix), matmul.prepare('weights', matrix)]);
    using dst = Memory.create(engine, { shape });
    matmul.execute({ src, weights, dst });
    for (const resource of [src, weights, matmul]) resource.dispose();
    const sample = reference.sampleIndices(shape, 2000, 1);
    expect(
      reference.compare(await readTensor(dst), reference.matmul({ src: matrix, weights: matrix }), sample).errors,
    ).toBe(0);
  });

  test('the same problem is compiled once', async () => {
    const described = describeEltwise(engine, { algorithm: 'tanh', src: { shape: [6, 35] } });
    using _first = await described.compile();
    const { compilations } = KernelCache.of(engine).statistics;
    using _second = await describeEltwise(engine, { algorithm: 'tanh', src: { shape: [210] } }).compile();
    expect(KernelCache.of(engine).statistics.compilations).toBe(compilations);
  });

  const image = { shape: [1, 4, 8, 8] };
  test.each([
    ['describeMatmul', { src: { shape: [2, 3] }, weights: { shape: [4, 5] } }, /^weights: expected 3 rows.*4x5/],
    ['describeMatmul', { src: { shape: [2, 2, 2] }, weights: { shape: [3, 2, 2] } }, /^weights: .*broadcasts to 2x2x2/],
    ['describeMatmul', { src: square, weights: square, dst: { shape: [2, 3] } }, /^dst: expected the shape 2x2/],
    ['describeMatmul', { src: square, weights: square, dst: { strides: [0, 1] } }, /^dst: expected a separate address/],
    ['describeMatmul', { src: square, weights: square, bias: { shape: [3] } }, /^bias: /],
    ['describeMatmul', { src: square, weights: square, postops: [] }, /no option "postops"/],
    [
      'describeMatmul',
      { src: square, weights: square, postOps: [{ kind: 'eltwise', algorithm: 'rleu' }] },
      /^postOps\[0\].algorithm: /,
    ],
    ['describeMatmul', { src: { shape: [2, -2] }, weights: square }, /^src.shape\[1\]: /],
    ['describeMatmul', { weights: square }, /^src: expected an object/],
    ['describeConvolution', { src: image, weights: { shape: [2, 3, 3, 3] } }, /^weights: expected 4 input channels/],
    ['describeConvolution', { src: image, weights: { shape: [2, 4, 9, 9] } }, /^weights: expected a kernel that fits/],
    ['describeConvolution', { src: image, weights: { shape: [2, 4, 3, 3] }, dilations: [0, 0] }, /^dilations\[0\]: /],
    ['describePooling', { algorithm: 'max', src: image, kernel: [2] }, /^kernel: expected an array of length 2/],
    ['describeSoftmax', { src: square, axis: 2 }, /^axis: expected an integer from -2 to 1/],
    ['describeReduction', { algorithm: 'sum', src: image, dst: { shape: [1, 2, 1, 1] } }, /^dst: /],
    ['describeConcat', { axis: 0, sources: [square, { shape: [2, 3] }] }, /^sources\[1\]: expected the shape 2x2/],
  ])('%s refuses %j', (name, options, message) => {
    expect(() => describers[name](engine, options)).toThrow(InvalidArgumentError);
    expect(() => describers[name](engine, options)).toThrow(message);
  });

  test('execute refuses wrong memory, and works afterwards', async () => {
    await using other = await open();
    const relu = await describeEltwise(engine, { algorithm: 'relu', src: square }).compile();
    const dst = Memory.create(engine, square);
    const gone = Memory.create(engine, square);
    gone.dispose();
    const attempt = (src: unknown) => () => relu.execute({ src: src as Memory, dst });
    expect(attempt(Memory.create(engine, { shape: [2, 1] }))).toThrow('src: expected f32 2x2 ab, got f32 2x1 ab');
    expect(attempt(Memory.create(engine, { ...square, dtype: 's32' }))).toThrow('src: expected f32 2x2 ab, got s32');
    expect(attempt(Memory.create(other, square))).toThrow(/^src: .*another engine/);
    expect(attempt(gone)).toThrow(DisposedError);
    expect(attempt(new Float32Array(4))).toThrow(/^src: expected a Memory/);
    expect(() => relu.execute({ src: dst, dst, bias: dst })).toThrow(/^bias: is not an argument/);
    expect(() => relu.execute({ src: dst, dst }, engine.stream)).toThrow(/^options: has no option/);
    await expect(relu.prepare('weights')).rejects.toThrow(/^name: expected one of src, dst/);
    expect(() => Memory.borrow(engine.allocate(12), MemoryDescriptor.from(square))).toThrow(/at least 16 bytes/);
    await expect(relu.run({ src: tensor([2, 2], [1, 2, 3]) })).rejects.toThrow(/^src.data: expected 4 elements/);
    expect([...(await relu.run({ src: tensor([2, 2], [1, -2, 3, -4]) })).data]).toEqual([1, 0, 3, 0]);
    relu.dispose();
    expect(attempt(dst)).toThrow(DisposedError);
  });
});

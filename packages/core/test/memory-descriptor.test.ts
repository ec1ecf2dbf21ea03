import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { formatTag, InvalidArgumentError, MemoryDescriptor } from '../src/index.js';

const SETTINGS = { seed: 1, numRuns: 300 };

/** In row-major order. */
function coordinatesOf(shape: readonly number[]): number[][] {
  return shape.reduce<number[][]>(
    (rows, size) => rows.flatMap((row) => Array.from({ length: size }, (_, index) => [...row, index])),
    [[]],
  );
}

const offsetsOf = (descriptor: MemoryDescriptor) =>
  coordinatesOf(descriptor.shape).map((at) => descriptor.offsetOf(at));
const permutation = (rank: number) => fc.shuffledSubarray([...Array(rank).keys()], { minLength: rank });
const shapes = fc.array(fc.constantFrom(1, 2, 3, 4, 6), { minLength: 1, maxLength: 4 });

const formats = shapes.chain((shape) =>
  fc.record({
    shape: fc.constant(shape),
    order: permutation(shape.length),
    blocks: fc.array(fc.record({ axis: fc.nat(shape.length - 1), size: fc.integer({ min: 2, max: 3 }) }), {
      maxLength: 3,
    }),
  }),
);
const tagged = formats.map(({ shape, ...format }) => MemoryDescriptor.from({ shape, tag: formatTag(format) }));
const strided = shapes.chain((shape) =>
  fc
    .record({ strides: fc.tuple(...shape.map(() => fc.constantFrom(0, 1, 2, 3, 4, 6, 12, 24))), offset: fc.nat(3) })
    .map((placement) => MemoryDescriptor.from({ shape, ...placement })),
);
const descriptors = fc.oneof(tagged, strided);

describe('layouts', () => {
  it('places elements in the order of the loop nest that the tag spells', () => {
    const property = fc.property(formats, ({ shape, order, blocks }) => {
      const descriptor = MemoryDescriptor.from({ shape, tag: formatTag({ order, blocks }) });
      const blockOf = (axis: number) => blocks.reduce((all, block) => all * (block.axis === axis ? block.size : 1), 1);
      const loops = [...order.map((axis) => ({ axis, size: Math.ceil(shape[axis] / blockOf(axis)) })), ...blocks];
      const found = coordinatesOf(loops.map(({ size }) => size)).map((counters) => {
        const at = shape.map(() => 0);
        for (const [depth, { axis, size }] of loops.entries()) at[axis] = at[axis] * size + counters[depth];
        return descriptor.offsetOf(at);
      });
      expect(found).toEqual([...found.keys()]);
      expect(descriptor).toMatchObject({ byteLength: 4 * found.length, isDense: true, overlaps: false });
    });
    fc.assert(property, SETTINGS);
  });

  it('gives a tag that leads back to the same layout', () => {
    const property = fc.property(tagged, (descriptor) => {
      expect(MemoryDescriptor.from({ shape: descriptor.shape, tag: descriptor.tag }).equals(descriptor)).toBe(true);
    });
    fc.assert(property, SETTINGS);
  });

  it('tells the span, overlap and density of any strides', () => {
    const property = fc.property(strided, (descriptor) => {
      const offsets = offsetsOf(descriptor);
      const span = Math.max(...offsets) + 1;
      const isDistinct = new Set(offsets).size === offsets.length;
      expect(descriptor.byteLength).toBe(4 * span);
      expect(isDistinct || descriptor.overlaps).toBe(true);
      expect(descriptor.isDense).toBe(isDistinct && span === offsets.length);
    });
    fc.assert(property, SETTINGS);
  });

  it('compares addresses, not the strides of axes of size 1', () => {
    const of = (shape: number[], tag: string) => MemoryDescriptor.from({ shape, tag });
    expect(of([2, 3, 1, 1], 'nchw').equals(of([2, 3, 1, 1], 'nhwc'))).toBe(true);
    expect(of([2, 3, 2, 1], 'nchw').equals(of([2, 3, 2, 1], 'nhwc'))).toBe(false);
    expect(of([2, 3], 'any').equals(of([2, 3], 'ab'))).toBe(false);
  });

  it('sizes scalars, empty tensors and 4-bit types', () => {
    expect(MemoryDescriptor.from({ shape: [] }).byteLength).toBe(4);
    expect(MemoryDescriptor.from({ shape: [3, 0], offset: 5 }).byteLength).toBe(0);
    expect(MemoryDescriptor.from({ shape: [3, 3], dtype: 'u4' }).byteLength).toBe(5);
  });

  it('does not see a 4-bit tensor with a gap as dense', () => {
    expect(MemoryDescriptor.from({ shape: [3], dtype: 'u4', offset: 1 }).isDense).toBe(false);
  });
});

describe('views', () => {
  it('permutes axes without moving an element', () => {
    const cases = descriptors.chain((descriptor) => fc.tuple(fc.constant(descriptor), permutation(descriptor.rank)));
    const property = fc.property(cases, ([descriptor, order]) => {
      const permuted = descriptor.permute(order);
      const found = coordinatesOf(descriptor.shape).map((at) => permuted.offsetOf(order.map((axis) => at[axis])));
      expect(found).toEqual(offsetsOf(descriptor));
    });
    fc.assert(property, SETTINGS);
  });

  it('takes a part without moving an element, unless that cuts a block', () => {
    const property = fc.property(descriptors, fc.gen(), (descriptor, pick) => {
      const starts = descriptor.shape.map((size) => pick(fc.nat, size - 1));
      const shape = descriptor.shape.map((size, axis) => 1 + pick(fc.nat, size - starts[axis] - 1));
      let part: MemoryDescriptor;
      try {
        part = descriptor.subMemory(shape, starts);
      } catch (error) {
        expect(descriptor.blocks).not.toEqual([]);
        expect(`${error}`).toContain('cuts a block');
        return;
      }
      const expected = coordinatesOf(shape).map((at) => descriptor.offsetOf(at.map((i, axis) => i + starts[axis])));
      expect(offsetsOf(part)).toEqual(expected);
      expect(part.byteLength).toBeLessThanOrEqual(descriptor.byteLength);
    });
    fc.assert(property, SETTINGS);
  });

  it('reshapes without moving an element, and refuses plain layouts only where no strides would do', () => {
    const property = fc.property(descriptors, fc.gen(), (descriptor, pick) => {
      const shape = [descriptor.elementCount];
      for (const factor of pick(fc.array<number>, fc.constantFrom(1, 2, 3, 4, 6), { maxLength: 3 })) {
        if (shape[0] % factor === 0) shape.splice(0, 1, shape[0] / factor, factor);
      }
      const offsets = offsetsOf(descriptor);
      let reshaped: MemoryDescriptor;
      try {
        reshaped = descriptor.reshape(shape);
      } catch (error) {
        expect(`${error}`).toContain('reorder it first');
        if (descriptor.blocks.length > 0) return;
        const steps = MemoryDescriptor.from({ shape }).strides.map((at) => (offsets[at] ?? 0) - offsets[0]);
        const linear = coordinatesOf(shape).map((at) => at.reduce((sum, i, axis) => sum + i * steps[axis], offsets[0]));
        expect(linear).not.toEqual(offsets);
        return;
      }
      expect(offsetsOf(reshaped)).toEqual(offsets);
      expect(reshaped.byteLength).toBe(descriptor.byteLength);
    });
    fc.assert(property, { ...SETTINGS, numRuns: 1000 });
  });

  it('reshapes any layout to its own shape, and around a blocked axis', () => {
    fc.assert(
      fc.property(descriptors, (descriptor) => {
        expect(offsetsOf(descriptor.reshape(descriptor.shape))).toEqual(offsetsOf(descriptor));
      }),
      SETTINGS,
    );
    expect(MemoryDescriptor.from({ shape: [1, 20, 3, 5], tag: 'nChw8c' }).reshape([1, 20, 15]).tag).toBe('aBc8b');
  });
});

describe('bad descriptors', () => {
  const plain = MemoryDescriptor.from({ shape: [2, 3] });
  const from = (options: unknown) => () => MemoryDescriptor.from(options as never);

  it.each([
    ['descriptor', from(null)],
    ['descriptor', from({ shape: [1], type: 'f32' })],
    ['descriptor.shape', from({ shape: Array(13).fill(1) })],
    ['descriptor.shape', from({ shape: [2 ** 30, 0, 2 ** 30] })],
    ['descriptor.shape[1]', from({ shape: [1, -1] })],
    ['descriptor.dtype', from({ shape: [1], dtype: 'float32' })],
    ['descriptor.tag', from({ shape: [1], tag: 'ab' })],
    ['descriptor.strides', from({ shape: [1], tag: 'a', strides: [1] })],
    ['descriptor.strides', from({ shape: [3], strides: [2 ** 52] })],
    ['descriptor.strides[0]', from({ shape: [3], strides: [-1] })],
    ['descriptor', () => MemoryDescriptor.from({ shape: [2], tag: 'any' }).permute([0])],
    ['offsets', () => plain.subMemory([2, 2], [0, 2])],
    ['order', () => plain.permute([1, 1])],
    ['shape', () => plain.reshape([5])],
  ])('names %s in case %#', (argument, attempt) => {
    expect(attempt).toThrow(InvalidArgumentError);
    expect(attempt).toThrow(expect.objectContaining({ argument }));
  });
});

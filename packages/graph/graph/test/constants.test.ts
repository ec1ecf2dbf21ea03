// The way of weights to the engine: joined on the host, read in batches, and packed.
import { byteLengthOf, type DataType, elementCount, MemoryDescriptor } from '@tsdnn/core';
import { denseLayout } from '@tsdnn/primitives/lowering';
import { createRandom } from '@tsdnn/reference';
import { expect, it } from 'vitest';
import { compilesQuickly } from '../../../../tools/test/engines.js';
import { joinConstants } from '../src/compile/join-constants.js';
import { Packer, type Reorder } from '../src/compile/packer.js';
import { uploadConstants } from '../src/compile/upload.js';
import { largeConstantNode } from '../src/nodes/create.js';
import type { Constant, ConstantSource, Node } from '../src/nodes/node.js';
import { interpreterEngines, onEngines, testEngines } from './support.js';

const next = createRandom(5);
const randomBytes = (length: number) => new Uint8Array(length).map(() => next() * 256);
const constantOf = ({ op }: Node) => (op as { constant: Constant }).constant;
const sourceOf = (bytes: Uint8Array): ConstantSource => ({
  read: async (target, offset) => target.set(bytes.subarray(offset, offset + target.length)),
});

onEngines([...interpreterEngines, ...testEngines], (engine) => {
  it.each<[DataType, number[], number[], string]>([
    ['f32', [37, 21], [0, 1], 'Ba16b'],
    ['f32', [37, 32], [1, 0], 'Ba16b'],
    ['f32', [2, 5, 3, 3, 3], [0, 1, 2, 3, 4], 'aBdec8b'],
    ['f32', [50, 1], [0, 1], 'ab'],
    ['f32', [2, 19, 5, 3, 2], [0, 1, 2, 3, 4], 'aBdec16b'],
    ['f32', [3, 7, 21], [0, 1, 2], 'aCb4c'],
    ['f32', [3, 7, 21], [2, 0, 1], 'aCb8c'],
    ['f32', [21, 1, 3, 3], [0, 1, 2, 3], 'cdba'],
    ['s32', [1, 1], [0, 1], 'ab'],
    ['bf16', [9, 19], [1, 0], 'BA16b2a'],
    ['s8', [3, 10, 17], [2, 0, 1], 'aCB2b16c4b'],
  ])('packs and unpacks %s of %j in the order %j as %s', async (dtype, shape, order, tag) => {
    const { stream } = engine();
    const [plain, packed] = [denseLayout(dtype, shape, order), MemoryDescriptor.from({ dtype, shape, tag })];
    const [count, width] = [elementCount(shape), byteLengthOf(dtype, 1)];
    const bytes = randomBytes(count * width);
    const expected = new Uint8Array(packed.byteLength);
    for (let at = 0; at < count; at++) {
      const coordinates = shape.map((size, axis) => Math.floor(at / (plain.strides[axis] as number)) % size);
      expected.set(bytes.subarray(at * width, (at + 1) * width), packed.offsetOf(coordinates) * width);
    }
    using source = engine().allocate(bytes.length, { contents: bytes });
    using target = engine().allocate(expected.length, { contents: expected.map(() => 0xff) });
    using back = engine().allocate(bytes.length);
    const packer = new Packer(engine());
    await (await packer.prepare({ plain, packed }, 'pack'))({ storage: source }, { storage: target });
    await (await packer.prepare({ plain, packed }, 'unpack'))({ storage: back }, { storage: target });
    await packer.dispose();
    expect(new Uint8Array(await stream.read({ storage: target }, expected.length))).toEqual(expected);
    expect(new Uint8Array(await stream.read({ storage: back }, bytes.length))).toEqual(bytes);
  });
});

onEngines(testEngines.filter(compilesQuickly), (engine) => {
  it.each([false, true])('uploads constants that span several batches, staged: %s', async (isStaged) => {
    const contents = [3e6, 13e6 + 1, 1e4, 7e6, 4e6].map((length, at) => Buffer.alloc(length, randomBytes(1009 + at)));
    const uploads = contents.map((bytes, at) => {
      const given = at % 3 === 0 ? bytes : sourceOf(bytes);
      const constant = constantOf(largeConstantNode({ dtype: 'u8', shape: [bytes.length], contents: given }));
      const copy: Reorder = (plain, packed) => engine().stream.copy(packed, plain, bytes.length);
      return { constant, storage: engine().allocate(bytes.length), reorder: isStaged && at !== 4 ? copy : undefined };
    });
    await uploadConstants(engine(), uploads);
    for (const [at, { storage }] of uploads.entries()) {
      expect(contents[at].equals(Buffer.from(await engine().stream.read({ storage }, storage.byteLength)))).toBe(true);
      storage.dispose();
    }
  });

  it('leaves a read that is under way its memory when another fails', async () => {
    const targets: Uint8Array[] = [];
    const reads = [(target: Uint8Array) => new Promise<void>(() => targets.push(target)), () => Promise.reject('lost')];
    using storage = engine().allocate(1e4);
    const uploads = reads.map((read) => ({
      constant: constantOf(largeConstantNode({ dtype: 'u8', shape: [1e4], contents: { read } })),
      storage,
      reorder: undefined,
    }));
    await expect(uploadConstants(engine(), uploads)).rejects.toBe('lost');
    expect(targets.map(({ length }) => length)).toEqual([1e4]);
  });
});

it('joins constants in any range of their bytes', async () => {
  const [rows, widths] = [100, [90, 131]];
  const [left, right] = widths.map((width) => randomBytes(rows * width));
  const pieces = [left, sourceOf(right)].map((contents, at) =>
    largeConstantNode({ dtype: 'u8', shape: [rows, widths[at]], contents }),
  );
  const expected = Array.from({ length: rows }, (_, row) =>
    [left, right].flatMap((bytes, at) => [...bytes.subarray(row * widths[at], (row + 1) * widths[at])]),
  ).flat();
  const joined = joinConstants(pieces, -1) as Node;
  expect(joined.shape).toEqual([rows, 221]);
  for (const [offset, length] of [
    [0, expected.length],
    [221, 442],
    [100, 221],
    [22000, 100],
  ]) {
    const target = new Uint8Array(length);
    await constantOf(joined).source?.read(target, offset);
    expect([...target]).toEqual(expected.slice(offset, offset + length));
  }
});

// Reading and writing .npy files, and converting their values.
import { InvalidArgumentError, MemoryDescriptor } from '@tsdnn/core';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { decodeNpy, encodeNpy } from '../src/cli/tensors/npy.js';
import { convertValues, seededValues } from '../src/cli/tensors/values.js';
import { npyFile } from './fixtures.js';

describe('reading', () => {
  const VALUES = {
    i2: [-32768, 258, 32767],
    u2: [0, 258, 65535],
    i4: [-(2 ** 31), 0x01020304, 2 ** 31 - 1],
    u4: [0, 0x01020304, 2 ** 32 - 1],
    i8: [-(2n ** 63n), 2n ** 53n + 1n, 2n ** 63n - 1n],
    u8: [0n, 2n ** 53n + 1n, 2n ** 64n - 1n],
    f4: [Math.fround(0.1), -Infinity, NaN],
    f8: [0.1, -1e300, -0],
  };

  test.each(Object.entries(VALUES))('%s in either byte order and any version', (code, values) => {
    for (const order of '<>') {
      for (const version of [1, 2, 3]) {
        const array = decodeNpy('a.npy', npyFile(order + code, [3], values, { version }));
        expect([array.shape, [...array.values]]).toEqual([[3], values]);
      }
    }
  });

  test.each(['<f2', '>f2'])('%s widens', (descr) => {
    const { values } = decodeNpy('a.npy', npyFile(descr, [4], [0x3e00, 0xc000, 0x0001, 0x7c00]));
    expect([...values]).toEqual([1.5, -2, 2 ** -24, Infinity]);
  });

  test('booleans, scalars and empty arrays', () => {
    expect(decodeNpy('a.npy', npyFile('|b1', [2], [1, 0]))).toEqual({
      shape: [2],
      values: Uint8Array.of(1, 0),
      typeName: 'bool',
    });
    expect(decodeNpy('a.npy', npyFile('|i1', [], [-7]))).toMatchObject({ shape: [], values: Int8Array.of(-7) });
    expect(decodeNpy('a.npy', npyFile('<f4', [2 ** 40, 0], [], { fortran: true })).values).toHaveLength(0);
  });

  test('Fortran order', () => {
    const shapes = fc.array(fc.integer({ min: 1, max: 4 }), { maxLength: 5 });
    const property = fc.property(shapes, (shape) => {
      const rowMajor = MemoryDescriptor.from({ shape });
      const columnMajor = MemoryDescriptor.from({ shape: shape.toReversed() });
      const indices = [...Array(rowMajor.elementCount).keys()];
      const stored: number[] = [];
      for (const index of indices) {
        const coordinates = shape.map((size, axis) => Math.floor(index / rowMajor.strides[axis]) % size);
        stored[columnMajor.offsetOf(coordinates.toReversed())] = index;
      }
      expect([...decodeNpy('a.npy', npyFile('>i4', shape, stored, { fortran: true })).values]).toEqual(indices);
    });
    fc.assert(property, { seed: 1, numRuns: 50 });
  });

  test.each([
    ['is not an .npy file', Buffer.alloc(0)],
    ['is not an .npy file', Buffer.from('1,2,3\n')],
    ['such as an .npz', Buffer.from('PK\x03\x04')],
    ['the NumPy type c8', npyFile('<c8', [0], [])],
    ['the NumPy type U3', npyFile('<U3', [0], [])],
    ['expected 3 elements for its shape 3, got 2', npyFile('<f4', [3], [1, 2])],
    ['expected 1 elements for its shape 1, got 2', npyFile('<f4', [1], [1, 2])],
    ['shape[0]: expected an integer', npyFile('<f4', [-1], [])],
  ])('refuses with "%s"', (message, contents) => {
    expect(() => decodeNpy('a.npy', contents)).toThrow(message);
  });

  test('a file that ends anywhere too early is refused by name', () => {
    const whole = npyFile('<f8', [2], [1, 2]);
    for (let length = 0; length < whole.length; length++) {
      expect(() => decodeNpy('a.npy', whole.subarray(0, length))).toThrow(/^a\.npy: /);
    }
  });
});

describe('writing', () => {
  test.each([
    ['f32', [2, 1], Float32Array.of(9, 0.5, NaN).subarray(1), 'float32'],
    ['s64', [], BigInt64Array.of(2n ** 62n + 1n), 'int64'],
    ['boolean', [2], Uint8Array.of(1, 0), 'bool'],
    ['s32', [0, 3], new Int32Array(0), 'int32'],
  ] as const)('keeps %s values, shape and type', (dtype, shape, data, typeName) => {
    expect(decodeNpy('a.npy', encodeNpy({ shape, dtype, data }))).toEqual({ shape, values: data.slice(), typeName });
  });

  test.each([
    ['f16', Uint16Array.of(0x3e00, 0xc000, 0), Float32Array.of(1.5, -2, 0), 'float16'],
    ['bf16', Uint16Array.of(0x3fc0, 0xc000, 0), Float32Array.of(1.5, -2, 0), 'float32'],
    ['s4', Uint8Array.of(0xe1, 0x07), Int8Array.of(1, -2, 7), 'int8'],
  ] as const)('keeps the numbers that %s codes stand for', (dtype, data, values, typeName) => {
    expect(decodeNpy('a.npy', encodeNpy({ shape: [3], dtype, data }))).toEqual({ shape: [3], values, typeName });
  });
});

describe('values', () => {
  test.each([
    ['f32', [0.1, NaN, -Infinity, 3n], Float32Array.of(0.1, NaN, -Infinity, 3)],
    ['s64', [-5, 2n ** 63n - 1n], BigInt64Array.of(-5n, 2n ** 63n - 1n)],
    ['s32', [-(2n ** 31n), 7], Int32Array.of(-(2 ** 31), 7)],
    ['boolean', [1, 0n], Uint8Array.of(1, 0)],
  ] as const)('convert to %s', (dtype, values, expected) => {
    expect(convertValues('a.npy', values, dtype)).toEqual(expected);
  });

  test.each([
    ['f32', 1e39],
    ['s64', 0.5],
    ['s64', NaN],
    ['s64', 2n ** 63n],
    ['s32', 2n ** 31n],
    ['u8', -1],
    ['boolean', 2],
  ] as const)('%s refuses %s', (dtype, value) => {
    const expected = new InvalidArgumentError('a.npy', `element 1 is ${value}, which the input's ${dtype} cannot hold`);
    expect(() => convertValues('a.npy', [0, value], dtype)).toThrow(expected);
  });

  test('seeded ones repeat, and suit their type', () => {
    const floats = seededValues(0, 1000, 'f32') as Float32Array;
    expect(floats).toEqual(seededValues(0, 1000, 'f32'));
    expect(floats).not.toEqual(seededValues(1, 1000, 'f32'));
    expect(Math.min(...floats)).toBeCloseTo(-1, 1);
    expect(Math.max(...floats)).toBeCloseTo(1, 1);
    expect(new Set(seededValues(0, 100, 's64'))).toEqual(new Set([0n, 1n]));
    expect(new Set(seededValues(0, 10_000, 's8')).size).toBe(256);
  });
});

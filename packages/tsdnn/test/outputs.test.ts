// The summaries and file names of outputs.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fileNamesFor, summarize } from '../src/cli/tensors/outputs.js';

test.each([
  [Float32Array.of(0.1, -2, 4), 'min -2, max 4, mean 0.7'],
  [Float32Array.of(NaN, 1, Infinity), 'min 1, max Infinity, mean Infinity, 1 NaN'],
  [Float32Array.of(NaN, NaN), '2 NaN'],
  [BigInt64Array.of(2n ** 60n + 1n, -(2n ** 60n)), `min ${-(2n ** 60n)}, max ${2n ** 60n + 1n}, mean 0`],
  [new Float32Array(0), 'empty'],
])('summarises %s', (data, expected) => {
  expect(summarize({ shape: [data.length], data })).toBe(expected);
});

test('summarises the numbers of f16, and not their codes', () => {
  const data = Uint16Array.of(0x3e00, 0xc000, 0x7e00);
  expect(summarize({ shape: [3], dtype: 'f16', data })).toBe('min -2, max 1.5, mean -0.25, 1 NaN');
});

test('file names stay readable, and a name that needs no change keeps its file', () => {
  const expected = {
    'Identity:0': 'Identity_0-3.npy',
    Identity_0: 'Identity_0.npy',
    identity_0: 'identity_0-2.npy',
    '../x': '_._x.npy',
    '/etc/x': '_etc_x.npy',
    '-rf': '_rf.npy',
    '': 'output.npy',
    'größe.1': 'größe.1.npy',
  };
  expect(fileNamesFor(Object.keys(expected))).toEqual(Object.values(expected));
});

test('any names give distinct, visible files inside the folder', () => {
  const pieces = fc.constantFrom('a', 'A', '.', '..', '/', '\\', '\0', '-2', ':', '_', '𠀀'.repeat(70));
  const names = fc.array(fc.string({ unit: pieces, maxLength: 3 }), { maxLength: 20 });
  const property = fc.property(names, (given) => {
    const files = fileNamesFor(given);
    expect(new Set(files.map((file) => file.toLowerCase())).size).toBe(given.length);
    for (const file of files) {
      expect(file).toMatch(/^[^./\\-][^/\\\0]*\.npy$/);
      expect(Buffer.byteLength(file)).toBeLessThanOrEqual(255);
    }
  });
  fc.assert(property, { seed: 1 });
});

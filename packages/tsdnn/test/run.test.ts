// `tsdnn run`, from the files that it reads to those that it writes.
import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { decodeNpy } from '../src/cli/tensors/npy.js';
import { npyFile, onnxModel, reluModel, scratchFolder, tsdnn } from './fixtures.js';

const SUM_MODEL = onnxModel(
  [
    ['a', 'FLOAT', ['batch', 'length']],
    ['a=b', 'FLOAT', ['batch', 'length']],
  ],
  [['Add', ['a', 'a=b'], 'sum']],
  [['sum', 'FLOAT', ['batch', 'length']]],
);

const readNpy = (path: string) => decodeNpy(path, readFileSync(path));

test('converts a big-endian float64 file in Fortran order, and reports what it did', async () => {
  const path = scratchFolder({
    'model.onnx': reluModel(['batch', 3]),
    'lr=1.npy': npyFile('>f8', [2, 3], [0.1, -4, 2, 5, -3, 6], { fortran: true }),
  });
  const args = [
    '--engine',
    'cpu',
    '--threads',
    '1',
    '--input',
    `x=${path('lr=1.npy')}`,
    '--output-dir',
    path('new/out'),
  ];
  const { status, output, errors } = await tsdnn('run', path('model.onnx'), ...args);
  expect([status, errors]).toEqual([0, '']);
  expect(output.split('\n')).toEqual([
    expect.stringMatching(/^engine +cpu:0 /),
    expect.stringMatching(/^input +x +f32 2x3 +.*lr=1\.npy \(float64\)$/),
    expect.stringMatching(/^output +y +f32 2x3 +min 0, max 6, mean 2\.18333 +.*y\.npy$/),
    expect.stringMatching(/^time +load [\d.]+ ms, first run [\d.]+ ms .* next run [\d.]+ ms$/),
  ]);
  const expected = { shape: [2, 3], values: Float32Array.of(0.1, 2, 0, 0, 5, 6), typeName: 'float32' };
  expect(readNpy(path('new/out/y.npy'))).toEqual(expected);
});

test('takes int32 for int64, booleans and scalars, and saves awkward names inside the folder', async () => {
  const path = scratchFolder({
    'model.onnx': onnxModel(
      [
        ['keep', 'BOOL', [3]],
        ['ids', 'INT64', [3]],
        ['filler', 'INT64', []],
      ],
      [
        ['Where', ['keep', 'ids', 'filler'], '../x'],
        ['Not', ['keep'], 'Identity:0'],
        ['Add', ['filler', 'filler'], 'Identity\n0'],
      ],
      [
        ['../x', 'INT64', [3]],
        ['Identity:0', 'BOOL', [3]],
        ['Identity\n0', 'INT64', []],
      ],
    ),
    keep: npyFile('|b1', [3], [1, 0, 1]),
    ids: npyFile('<i4', [3], [7, 8, -9]),
    filler: npyFile('<i8', [], [2n ** 60n + 1n]),
  });
  const inputs = ['keep', 'ids', 'filler'].map((name) => `--input=${name}=${path(name)}`);
  const { output, errors } = await tsdnn('run', path('model.onnx'), ...inputs, '--output-dir', path('out'));
  expect(errors).toBe('');
  expect(output).toContain('Identity\\x0a0');
  expect(Object.fromEntries(readdirSync(path('out')).map((file) => [file, readNpy(path(`out/${file}`))]))).toEqual({
    '_._x.npy': { shape: [3], values: BigInt64Array.of(7n, 2n ** 60n + 1n, -9n), typeName: 'int64' },
    'Identity_0.npy': { shape: [3], values: Uint8Array.of(0, 1, 0), typeName: 'bool' },
    'Identity_0-2.npy': { shape: [], values: BigInt64Array.of(2n ** 61n + 2n), typeName: 'int64' },
  });
});

describe('seeded inputs', () => {
  test('are the same each time, with an open batch of 1', async () => {
    const path = scratchFolder({ 'model.onnx': reluModel(['batch', 50]) });
    for (const folder of ['first', 'second']) await tsdnn('run', path('model.onnx'), '--output-dir', path(folder));
    const first = readNpy(path('first/y.npy'));
    expect(first.shape).toEqual([1, 50]);
    expect(new Set(first.values).size).toBeGreaterThan(10);
    expect(readNpy(path('second/y.npy'))).toEqual(first);
  });

  test('share named sizes with a given shape or file', async () => {
    const path = scratchFolder({ 'model.onnx': SUM_MODEL, 'a.npy': npyFile('<f4', [2, 1], [1, 2]) });
    expect((await tsdnn('run', path('model.onnx'), '--shape', 'a=b=3x5')).output).toMatch(/sum +f32 3x5/);
    expect((await tsdnn('run', path('model.onnx'), '--input', `a=${path('a.npy')}`)).output).toMatch(/sum +f32 2x1/);
  });

  test('give way to one value', async () => {
    const path = scratchFolder({ 'model.onnx': SUM_MODEL });
    const { output } = await tsdnn('run', path('model.onnx'), '--shape=a=2x3', '--fill=a=-1.5', '--fill=a=b=4');
    expect(output).toMatch(/a +f32 2x3 +all -1\.5\n.*\n.*sum +f32 2x3 +min 2\.5, max 2\.5/);
  });

  test('need no name if there is only one', async () => {
    const path = scratchFolder({ 'model.onnx': reluModel(['batch', 'length']) });
    expect((await tsdnn('run', path('model.onnx'), '--shape', '2x0')).output).toMatch(/y +f32 2x0 +empty/);
  });
});

test.each([
  ['@/model.onnx', 'a: has the open shape [batch, length]; give --shape a=1xN or --input a=FILE.npy'],
  ['@/model.onnx --shape c=1x2', 'expected NAME=… with an input of the model (a, a=b), got "c=1x2"'],
  ['@/model.onnx --shape 1x2', 'expected NAME=…'],
  ['@/model.onnx --shape a=1,2', 'expected sizes like 1x3x48x320, got "1,2"'],
  ['@/model.onnx --shape a=1x2x3', 'expected the shape [batch, length] for a, got 1x2x3'],
  ['@/model.onnx --shape a=1x2 --shape a=1x2', '--shape: is given twice for a'],
  ['@/model.onnx --shape a=1x2 --shape a=b=1x3', 'length'],
  ['@/model.onnx --shape a=100000x100000', 'over the limit of 2 GiB'],
  ['@/model.onnx --shape a=1x2 --input a=@/a.npy', '--shape: is 1x2, but'],
  ['@/model.onnx --input a=@/missing.npy', 'missing.npy: cannot read it: no such file or directory'],
  ['@/model.onnx --input a=@/model.onnx', 'model.onnx: is not an .npy file'],
  ['@/model.onnx --input a=@/a.npy --output-dir @/a.npy', 'a.npy: cannot make the output folder'],
  ['@/model.onnx --shape a=1x2 --fill a=1,5', '--fill: expected a number that f32 holds, got "1,5"'],
  ['@/model.onnx --shape a=1x2 --fill a=', '--fill: expected a number that f32 holds, got ""'],
  ['@/model.onnx --input a=@/a.npy --fill a=1', '--fill: cannot go with --input for a'],
  ['@/model.onnx --threads two', 'threads: expected an integer from 1 to 1024, got "two"'],
  ['@/model.onnx --engine cpu:9', 'cpu:9'],
  ['@/missing.onnx', 'missing.onnx'],
  ['@/a.npy', 'ONNX'],
])('run %s fails with one line', async (line, message) => {
  const path = scratchFolder({ 'model.onnx': SUM_MODEL, 'a.npy': npyFile('<f4', [2, 1], [1, 2]) });
  const result = await tsdnn('run', ...line.split(' ').map((word) => word.replace('@', path(''))));
  expect(result).toEqual({ status: 1, output: '', errors: expect.stringMatching(/^Error: .*$/) });
  expect(result.errors).toContain(message);
});

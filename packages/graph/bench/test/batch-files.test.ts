// Batch files: their syntax, their lookup, and the ways in which they go wrong.
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { parseCases } from '../src/index.js';

let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'tsdnn-bench-'));
});
afterEach(() => rmSync(folder, { recursive: true }));

/** Writes the files, and reads the first. */
function read(files, ...after) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  const cases = parseCases(['--matmul', `--batch=${join(folder, Object.keys(files)[0])}`, ...after]);
  return [...cases].map(({ reproducer }) => reproducer.slice(1).join(' '));
}

const TEXT = '# a comment 9x9:9x9\n\n--stag=ab,\\\n    ba 1x1:1x1_na#1 # another\n--stag= 2x2 \\\n:2x2';

test.each([
  ['as it is', TEXT],
  ['with CRLF', TEXT.replaceAll('\n', '\r\n')],
  ['with CR', TEXT.replaceAll('\n', '\r')],
  ['with a byte order mark', `\uFEFF${TEXT}`],
  ['with tabs', TEXT.replaceAll(' ', '\t')],
])('comments and continuations, %s', (_, text) => {
  expect(read({ main: text })).toEqual(['--stag=ab 1x1:1x1_na#1', '--stag=ba 1x1:1x1_na#1', '2x2:2x2']);
});

test('a nested file inherits the state and may change it', () => {
  const files = { main: '--stag=ba --batch=inner 2x2:2x2', inner: '1x1:1x1 --stag=ab' };
  expect(read(files, '3x3:3x3')).toEqual(['--stag=ba 1x1:1x1', '--stag=ab 2x2:2x2', '--stag=ab 3x3:3x3']);
});

test('a file is looked for in every folder so far, and may be included twice', () => {
  const files = { main: '--batch=sub/first --batch=second', 'sub/first': '--batch=second', 'sub/second': '1x1:1x1' };
  expect(read(files)).toEqual(['1x1:1x1', '1x1:1x1']);
});

test('an error names the file, the line, the token and the cause', () => {
  expect(() => read({ main: '--batch=inner', inner: '1x1:1x1\n\n1xq:1x1' })).toThrow(
    `${join(folder, 'inner')}:3: "1xq:1x1": shape: expected sizes like 10x30`,
  );
});

test('a file that includes itself is refused, under any name', () => {
  symlinkSync('main', join(folder, 'link'));
  expect(() => read({ main: '--batch=other', other: '--batch=link' })).toThrow(/other:1: .*includes itself/);
});

test('deep or multiplying inclusion is refused', () => {
  const chain = (depth, copies) =>
    Object.fromEntries(
      Array.from({ length: depth + 1 }, (_, i) => [`f${i}`, i < depth ? `--batch=f${i + 1} `.repeat(copies) : '']),
    );
  expect(() => read(chain(40, 1))).toThrow('nested more than 32 deep');
  expect(() => read(chain(25, 2))).toThrow('over the limit of 10000 inclusions');
});

test('what is not a text file is refused with the cause', () => {
  expect(() => read({ main: '--batch=absent' })).toThrow(`not found; looked in the working folder, ${folder}`);
  expect(() => read({ main: '--batch=.' })).toThrow('is not a regular file');
  expect(() => read({ main: Buffer.from('1x1:1x1', 'utf16le') })).toThrow('expected UTF-8 text');
});

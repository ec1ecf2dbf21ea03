// The trained model reads both pictures, on every engine under test.
import { fileURLToPath } from 'node:url';
import { InvalidArgumentError } from 'tsdnn';
import { expect, test } from 'vitest';
import { compilesQuickly, testEngines } from '../../../tools/test/engines.js';
import { loadPicture } from '../src/picture.js';
import { loadReader } from '../src/reader.js';
import { decode, readLine } from '../src/recognition.js';

const beside = (name: string) => fileURLToPath(new URL(name, import.meta.url));

test.each(testEngines.filter(compilesQuickly))(
  'reads lines of different sizes and colours on $name',
  async ({ open }) => {
    await using engine = await open();
    const reader = await loadReader(engine);
    expect(await readLine(reader, await loadPicture(beside('../line.png')))).toBe('Kernels written in TypeScript');
    expect(await readLine(reader, await loadPicture(beside('transparent.png')))).toBe('Coffee costs 3.50 today');
  },
);

test('a picture keeps its aspect, and becomes blue, green and red on white', async () => {
  const { shape, data } = await loadPicture(beside('transparent.png'));
  expect(shape).toEqual([1, 3, 48, 411]);
  const planes = [0, 1, 2].map((plane) => data.subarray(plane * 48 * 411, (plane + 1) * 48 * 411));
  for (const [plane, ink] of [0x8c, 0x3a, 0x12].entries()) {
    expect(planes[plane][0]).toBe(1);
    expect(Math.min(...planes[plane])).toBeCloseTo(ink / 127.5 - 1, 1);
  }
});

test.each(['missing.png', '../package.json'])('%s is refused', async (name) => {
  await expect(loadPicture(beside(name))).rejects.toThrow(InvalidArgumentError);
});

test('decoding merges repeats, unless a blank parts them', () => {
  const alphabet = ['', 'a', 'b'];
  const scores = [0, 1, 1, 2, 0, 2, 2, 1].flatMap((best) => alphabet.map((_, index) => (index === best ? 0.8 : 0.1)));
  expect(decode(Float32Array.from(scores), alphabet)).toBe('abba');
});

// Reading a file without its large tensors.
import { createRandom } from '@tsdnn/reference';
import { expect, it } from 'vitest';
import { readModelProto } from '../src/file/schema.js';
import { MIN_SKIPPED_BYTES, skimModel } from '../src/file/skim.js';
import { modelBytes, nodeProto, tensorProto } from './support.js';

const FILLER = 0xab;
const filled = (length: number) => ({ shape: [length], data: new Uint8Array(length).fill(FILLER) });
const LARGE = 3 * MIN_SKIPPED_BYTES;

const FILE = modelBytes({
  node: [nodeProto('Constant', [], ['c'], { value: filled(LARGE) }), nodeProto('Add', ['a', 'b'], ['y'])],
  initializer: [
    tensorProto('a', filled(LARGE)),
    tensorProto('small', filled(MIN_SKIPPED_BYTES - 1)),
    tensorProto('b', filled(20 * LARGE)),
  ],
  output: [{ name: 'y' }],
});

function skim(bytes: Uint8Array) {
  const read = async (target: Uint8Array, offset: number) => target.set(bytes.subarray(offset, offset + target.length));
  return skimModel({ read }, bytes.length);
}

/** With the place of each large array, in place of its bytes. */
async function outline(bytes: Uint8Array) {
  const model = await readModelProto(bytes).catch(String);
  return JSON.stringify(model, (_, value) => {
    if (!(value instanceof Uint8Array)) return typeof value === 'bigint' ? `${value}` : value;
    const start = value.byteOffset - bytes.byteOffset;
    return value.length < MIN_SKIPPED_BYTES ? Buffer.from(value).toString('hex') : [start, value.length];
  });
}

it('leaves out the ends of large weights and constants, and nothing else', async () => {
  const skimmed = await skim(FILE);
  expect(await outline(skimmed)).toBe(await outline(FILE));
  const { graph } = await readModelProto(skimmed);
  const tensors = [graph?.node[0].attribute[0].t, ...(graph?.initializer ?? [])];
  expect(tensors.map((tensor) => tensor?.rawData.at(-1))).toEqual([0, 0, FILLER, 0]);
});

it('gives the decoder the same result or complaint when a file is damaged or cut short', async () => {
  const next = createRandom(3);
  const places = [...FILE.subarray(0, 3 * LARGE).keys()].filter((at) => FILE[at] !== FILLER);
  for (let round = 0; round < 100; round++) {
    const damaged = new Uint8Array(round % 10 === 0 ? FILE.subarray(0, next() * FILE.length) : FILE);
    damaged[places[Math.floor(next() * places.length)]] = next() * 256;
    expect(await outline(await skim(damaged))).toBe(await outline(damaged));
  }
});

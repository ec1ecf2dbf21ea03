// tsdnn's side of the GPU suite computes the problems that it is given, and a wrong result fails its row.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { decode, evaluate, matmul as referenceMatmul } from '@tsdnn/reference';
import { afterAll, expect, test } from 'vitest';
import { raceChecked } from '../src/gpu/checked-race.js';
import { checkedParts } from '../src/gpu/parts.js';
import { matmul } from '../src/gpu/problems.js';
import { readSource } from '../src/gpu/requests.js';
import { checkedServer } from '../src/gpu/server.js';

const settings = { engine: 'cpu', threads: 1, rounds: 1, roundMs: 1, warmUpMs: 1 };
const folder = mkdtempSync(join(tmpdir(), 'tsdnn-test-'));
afterAll(() => rmSync(folder, { recursive: true }));

/** Multiplies in f64, and then by `factor`. */
const peerOf = (factor) => ({
  async load(description) {
    const { sources, samples } = JSON.parse(description);
    const [src, weights] = sources
      .map(readSource)
      .map(({ shape, dtype, data }) => ({ shape, data: decode(dtype, data) }));
    const { data } = evaluate(referenceMatmul({ src, weights }));
    return JSON.stringify({ reference: samples.map((position) => String(data[position] * factor)) });
  },
  runBatch: async () => 1,
});

test('a row fails unless its result is the reference', async () => {
  const ours = await checkedServer(settings);
  const rowFor = (factor) => raceChecked(matmul('f16', [70, 33, 90]), folder, [ours, peerOf(factor)], settings);
  const right = await rowFor(1);
  expect(right.failure).toBeUndefined();
  expect(right.ours.errors.output).toBeGreaterThan(1e-5);
  expect((await rowFor(1.01)).failure).toMatch(/off by 9\.\d+e-3/);
  expect((await rowFor(NaN)).failure).toMatch(/off by/);
});

test("resnet50's layers are distinct, and their channels fit together", () => {
  const { problems } = checkedParts(undefined).find(({ name }) => name === 'cuda conv plain');
  expect(new Set(problems.map(({ name }) => name)).size).toBe(23);
  const results = problems.map(({ output }) => output.join());
  for (const { operands } of problems.slice(1)) expect(results).toContain(operands[0].shape.join());
});

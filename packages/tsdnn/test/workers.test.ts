// The built package in worker threads.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { expect, test } from 'vitest';
import { reluModel } from './fixtures.js';

const ENTRY = new URL('../dist/index.js', import.meta.url).href;

/** It disposes nothing, so that its exit has to. */
const PROGRAM = `
const { parentPort, workerData: { entry, bytes, data } } = require('node:worker_threads');
import(entry).then(async ({ loadOnnx, openEngine }) => {
  const model = await loadOnnx(bytes, { engine: await openEngine('cpu') });
  const { y } = await model.run({ x: { shape: [data.length], data } });
  parentPort.postMessage([...y.data]);
});`;

async function runInWorker(values: number[]) {
  const workerData = { entry: ENTRY, bytes: reluModel(['length']), data: Float32Array.from(values) };
  const worker = new Worker(PROGRAM, { eval: true, execArgv: [], workerData });
  const [[output], [status]] = await Promise.all([once(worker, 'message'), once(worker, 'exit')]);
  return { output, status };
}

test('two workers each run a model, and end by themselves', async () => {
  expect(await Promise.all([runInWorker([-1, 0.5]), runInWorker([3, -2, 7])])).toEqual([
    { output: [0, 0.5], status: 0 },
    { output: [3, 0, 7], status: 0 },
  ]);
});

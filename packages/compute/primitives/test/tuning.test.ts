// Measured tuning, under a clock that the test sets: the fastest candidate wins, and is remembered.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Memory } from '@tsdnn/core';
import { openInterpreterEngine } from '@tsdnn/kernel/interpreter';
import { evaluate, matmul, randomTensor, relativeL2 } from '@tsdnn/reference';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { enableTuning } from '../src/index.js';
import * as lower from '../src/lowering.js';
import { candidatesOf } from '../src/program/trials.js';

const [src, weights] = [randomTensor([4, 2048], { seed: 1 }), randomTensor([2048, 8], { seed: 2 })];
const expected = evaluate(matmul({ src, weights }));

let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'tsdnn-tuning-'));
  vi.stubEnv('TSDNN_CACHE_DIR', folder);
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  rmSync(folder, { recursive: true });
});

function describeProduct(engine) {
  const builder = new lower.ProgramBuilder(engine);
  const [a, b, c] = [src, weights, expected].map(({ shape }) =>
    lower.viewOf(builder.argument('tensor', lower.denseByteLength('f32', shape)), lower.denseLayout('f32', shape)),
  );
  lower.lowerMatmul(builder, a, b, c);
  return builder;
}

/** Compiles and checks the product, and gives its kernels. */
async function kernelsOf(builder) {
  using program = await builder.compile();
  const tensors = [src, weights, { shape: expected.shape, data: new Float32Array(expected.data.length).fill(NaN) }];
  const memories = tensors.map(({ shape, data }) => Memory.create(builder.engine, { shape }, data));
  await program.run(memories);
  expect(relativeL2((await memories[2].read()) as Float32Array, expected.data)).toBeLessThan(1e-6);
  return program.launches.map(({ kernel }) => kernel).join(' ');
}

/** In a new engine, where a trial of the kernels `fastest` takes half the time of any other. Trials do not really run. */
async function tuned(fastest: string | undefined, isAsked = true) {
  await using engine = await openInterpreterEngine({ schedule: 'work-group' });
  if (isAsked) enableTuning(engine);
  let [clock, trials] = [0, 0];
  const { run } = lower.Program.prototype;
  vi.spyOn(performance, 'now').mockImplementation(() => clock);
  vi.spyOn(lower.Program.prototype, 'run').mockImplementation(function (this: lower.Program, ...given) {
    if (this.launches.length <= 2) return run.apply(this, given);
    trials++;
    clock += [...new Set(this.launches.map(({ kernel }) => kernel))].join(' ') === fastest ? 1 : 2;
    return engine.stream.fill(given[0][0], 0, 0);
  });
  const kernels = await kernelsOf(describeProduct(engine));
  vi.restoreAllMocks();
  return { kernels, trials };
}

async function kernelsOfCandidates() {
  await using engine = await openInterpreterEngine({ schedule: 'work-group' });
  const names: string[] = [];
  for (let at = 0; ; at++) {
    const builder = describeProduct(engine);
    const origin = builder.entries[0].origin as lower.Problem;
    const candidate = candidatesOf(origin, builder.schedule)[at];
    if (!candidate) return names;
    builder.replace(new Map([[origin, () => builder.add(candidate)]]));
    names.push(await kernelsOf(builder));
  }
}

it('takes the fastest candidate, and remembers it for those who ask', async () => {
  const [own, ...others] = await kernelsOfCandidates();
  const [whole, split] = [1, 2].map((count) =>
    others.findLast((name) => name !== own && name.split(' ').length === count),
  );
  expect([whole, split]).not.toContain(undefined);
  const first = await tuned(split);
  expect(first.kernels).toBe(split);
  expect(first.trials).toBeGreaterThan(others.length);
  expect(await tuned(whole)).toEqual({ kernels: split, trials: 0 });
  expect(await tuned(whole, false)).toEqual({ kernels: own, trials: 0 });
  vi.stubEnv('TSDNN_CACHE_DIR', 'off');
  expect((await tuned(whole)).kernels).toBe(whole);
  expect((await tuned(undefined)).kernels).toBe(own);
});

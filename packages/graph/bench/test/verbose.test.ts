// The verbose log of the primitives, and the way back from its lines to problems.
import { Memory } from '@tsdnn/core';
import { openCpuEngine } from '@tsdnn/cpu';
import { describeEltwise, describeMatmul, describeSoftmax, type PrimitiveDescriptor } from '@tsdnn/primitives';
import { afterEach, expect, test, vi } from 'vitest';
import { describePass, parseCases, runBench } from '../src/index.js';

function captureLog(setting: string) {
  const lines: string[] = [];
  vi.stubEnv('TSDNN_VERBOSE', setting);
  vi.spyOn(console, 'log').mockImplementation((line) => lines.push(line));
  return lines;
}

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

const summaryOf = ({ descriptors, outputs, implementation }: PrimitiveDescriptor) => ({
  descriptors: Object.entries(descriptors).map(([name, descriptor]) => `${name} ${descriptor}`),
  outputs,
  implementation,
});

test('the line of every primitive gives its problem back', { timeout: 120_000 }, async () => {
  using engine = await openCpuEngine({ threads: 1 });
  const lines = captureLog('profile_create');
  const cases = [...parseCases([`--spread=${process.env.TSDNN_TEST_SCALE ?? 1}`, '--batch=test_all'])];
  const untried = new Set(cases.map(({ problem }) => problem.operation));
  for (const { problem } of cases) {
    const described = await (async () => describePass(engine, problem))().catch(() => undefined);
    if (!described) continue;
    untried.delete(problem.operation);
    described.log?.startCreating(false)();
    const [line] = lines.splice(0);
    const [{ problem: again }, ...others] = parseCases(line.split(' '));
    expect(others, line).toEqual([]);
    expect.soft(summaryOf(describePass(engine, again)), line).toEqual(summaryOf(described));
    expect.soft([again.operation, again.parameters], line).toEqual([problem.operation, problem.parameters]);
    expect.soft(Object.keys(again.attributes), line).toEqual(Object.keys(problem.attributes));
  }
  expect([...untried]).toEqual([]);
});

test('it tells hits from misses, times each run, and pastes into tsdnn bench as it is', async () => {
  using engine = await openCpuEngine({ threads: 2 });
  const lines = captureLog('all');
  const postOps = [{ kind: 'eltwise', algorithm: 'elu' }] as const;
  const options = {
    src: { shape: [2, 200, 300] },
    weights: { shape: [300, 400], tag: 'ba' },
    bias: { shape: [400] },
    postOps,
  };
  (await describeMatmul(engine, options).compile()).dispose();
  using matmul = await describeMatmul(engine, options).compile();
  const [src, weights, bias, dst] = Object.values(matmul.descriptors).map((layout) => Memory.create(engine, layout));
  matmul.execute({ src, weights, bias, dst });
  matmul.execute({ src, weights, bias, dst });
  await vi.waitFor(() => expect(lines).toHaveLength(4));
  const problem =
    '--matmul --dt=f32:f32:f32 --bia-dt=f32 --stag=abc --wtag=acb --dtag=any --bia_mask=4 --attr-post-ops=elu:1:0 2x200x300:1x300x400';
  expect(lines.map((line) => line.replace(/,\d+\.\d+ /, ' '))).toEqual(
    ['create:cache_miss', 'create:cache_hit', 'exec', 'exec'].map(
      (operation) => `tsdnn_verbose,v1,primitive,${operation},cpu,matmul,vector:contract ${problem}`,
    ),
  );

  vi.unstubAllEnvs();
  const results: string[] = [];
  await runBench(lines[3].split(' '), { openEngine: () => openCpuEngine(), write: (line) => results.push(line) });
  expect(results.at(-1)).toMatch(/^tests:1 passed:1 /);
});

test('it spells out the default axis of softmax', async () => {
  using engine = await openCpuEngine({ threads: 1 });
  const lines = captureLog('profile_create');
  (await describeSoftmax(engine, { src: { shape: [2, 3, 4] } }).compile()).dispose();
  expect(lines).toEqual([expect.stringContaining('--axis=2 2x3x4')]);
});

test('it is silent unless it is asked for, and refuses a level that it lacks', async () => {
  using engine = await openCpuEngine({ threads: 1 });
  const options = { algorithm: 'relu', src: { shape: [1] } } as const;
  const lines = captureLog('0');
  using relu = await describeEltwise(engine, options).compile();
  await relu.run({ src: { shape: [1], data: Float32Array.of(1) } });
  expect(lines).toEqual([]);
  vi.stubEnv('TSDNN_VERBOSE', 'loud');
  expect(() => describeEltwise(engine, options)).toThrow('TSDNN_VERBOSE: expected one of');
});

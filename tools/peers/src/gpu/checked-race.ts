// Races problems against PyTorch, whose strict f32 result also checks ours.
import { availableParallelism } from 'node:os';
import type { DataType } from '@tsdnn/core';
import { relativeL2 } from '@tsdnn/reference';
import { race } from '../race.js';
import type { Measurement, Row } from '../results.js';
import { nodeProgram, type Settings } from '../settings.js';
import { type Server, Side } from '../side.js';
import type { GpuProblem } from './problems.js';
import { type CheckedAnswer, type CheckedRequest, requestOf } from './requests.js';

/** The largest relative L2 error of a result that is right: a few roundings in its type. */
const AGREEMENT: Readonly<Partial<Record<DataType, number>>> = { f32: 1e-5, f16: 1.5e-3, bf16: 1e-2 };

/** A network adds up the roundings of its layers. Its target is much stricter. */
const NETWORK_AGREEMENT = 2e-2;

/** The host's part of each run counts there, and V8 compiles it only after a thousand runs or so. */
const NETWORK_WARM_UP_MILLISECONDS = 400;

/** Each has the device's memory for one problem, and a driver's context. */
const MOST_COMPILERS = 8;

/** Fills the cache of kernels on disk from several processes, so that the races do not wait for the driver's compiler. */
export async function compileAhead(problems: readonly GpuProblem[], folder: string, settings: Settings): Promise<void> {
  const waiting = [...problems];
  const count = Math.min(MOST_COMPILERS, Math.floor(availableParallelism() / 2), problems.length - 1);
  const compilers = Array.from({ length: count }, async () => {
    await using side = new Side(nodeProgram('tsdnn-checked', settings));
    for (let problem = waiting.pop(); problem; problem = waiting.pop()) {
      await side.load(JSON.stringify(requestOf(problem, folder)));
    }
  });
  // The race meets any failure again, and reports it.
  await Promise.allSettled(compilers);
}

export async function raceChecked(
  problem: GpuProblem,
  folder: string,
  sides: readonly [ours: Server, peer: Server],
  settings: Settings,
): Promise<Row> {
  const request = requestOf(problem, folder);
  const answers = await loadAll(sides, request);
  const reference = answers[1].reference?.map(Number) ?? [];
  const warmUpMs = Math.max(settings.warmUpMs, problem.work.kind === 'network' ? NETWORK_WARM_UP_MILLISECONDS : 0);
  const times = await race(sides, { ...settings, warmUpMs });
  const [ours, peer] = answers.map(
    ({ implementation, result }, at): Measurement => ({
      implementation,
      milliseconds: times[at] / request.repeats,
      errors: result && { output: relativeL2(result.map(Number), reference) },
    }),
  );
  const error = ours.errors?.output ?? Infinity;
  const isRight = error <= (problem.work.kind === 'network' ? NETWORK_AGREEMENT : (AGREEMENT[problem.dtype] ?? 0));
  const failure = isRight ? undefined : `the output is off by ${error.toExponential(2)}`;
  return { ours, peer, operations: problem.operations, failure };
}

/** One after the other, since the peer times its algorithms as it loads. */
async function loadAll(sides: readonly Server[], request: CheckedRequest): Promise<CheckedAnswer[]> {
  const answers: CheckedAnswer[] = [];
  for (const side of sides) answers.push(JSON.parse(await side.load(JSON.stringify(request))));
  return answers;
}

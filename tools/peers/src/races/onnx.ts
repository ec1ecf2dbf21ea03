// The race of whole models against ONNX Runtime, which also checks that the outputs agree.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { deserialize } from 'node:v8';
import { sameShape } from '@tsdnn/core';
import { relativeL2 } from '@tsdnn/reference';
import { parseModelChoice } from '../model-inputs.js';
import { race } from '../race.js';
import { type Column, type Measurement, Results, type Row, TIME_COLUMNS } from '../results.js';
import { ScratchFolder } from '../scratch-folder.js';
import { nodeProgram, onnxRuntimePackage, type Settings } from '../settings.js';
import { Side } from '../side.js';
import type { ModelRequest, Tensors } from '../sides/model-server.js';

/** The largest relative L2 error of an output that agrees. */
const AGREEMENT = 1e-3;

/** A quantised model agrees if its error is at most this many times the peer's. */
const QUANTIZED_AGREEMENT = 1.5;

export const CHECK_COLUMNS: readonly Column[] = [
  { title: 'ours load ms', value: ({ ours }) => ours?.firstRunMilliseconds },
  { title: 'peer load ms', value: ({ peer }) => peer?.firstRunMilliseconds },
  { title: 'our error', value: ({ ours }) => ours?.errors && Math.max(...Object.values(ours.errors)) },
];

export interface OnnxSettings extends Settings {
  readonly checkOnly?: boolean;
  /** For a quantised model: the f32 one, against whose outputs both sides are held. */
  readonly original?: string;
}

export async function raceOnnx(models: readonly string[], settings: OnnxSettings): Promise<number> {
  if (settings.maxIsa && !settings.checkOnly)
    console.error('ONNX Runtime has no such cap: --max-isa slows tsdnn alone');
  const columns = [...(settings.checkOnly ? [] : TIME_COLUMNS), ...CHECK_COLUMNS];
  const results = new Results(`${onnxRuntimePackage(settings)} on ${settings.provider}`, columns, settings);
  await raceOnnxModels(models, settings, results);
  return results.close();
}

export async function raceOnnxModels(
  models: readonly string[],
  settings: OnnxSettings,
  results: Results,
): Promise<void> {
  const choices = models.map(parseModelChoice);
  using scratch = new ScratchFolder();
  for (const [index, choice] of choices.entries()) {
    const name = basename(choice.path) + models[index].slice(choice.path.length);
    await results.add(name, () => raceModel({ ...choice, outputFile: join(scratch.path, 'outputs') }, settings));
  }
}

type CheckedRequest = Required<ModelRequest>;

async function raceModel(request: CheckedRequest, settings: OnnxSettings): Promise<Row> {
  // The reference has a process of its own, which also brings the model's files into the page cache for both sides.
  const expected = await referenceOutputs({ ...request, path: settings.original ?? request.path }, settings);
  // A plan from the disk would make this a later load, which `loads` reports apart.
  const env = /^(cpu|wasm)/.test(settings.engine) ? { TSDNN_CACHE_DIR: 'off' } : undefined;
  await using ourSide = new Side({ ...nodeProgram('tsdnn-model', settings), env });
  const ours = await measureFirstRun(ourSide, request, expected);
  await using peerSide = new Side(nodeProgram('onnxruntime', settings));
  const peer = await measureFirstRun(peerSide, request, expected);

  const limitOf = (name: string): number =>
    settings.original ? QUANTIZED_AGREEMENT * (peer.errors?.[name] ?? 0) : AGREEMENT;
  const wrong = Object.entries(ours.errors ?? {}).filter(([name, error]) => error > limitOf(name));
  const reasons = wrong.map(([name, error]) => `output "${name}" is off by ${error.toExponential(2)}`);
  const lacksOriginal = wrong.length > 0 && !settings.original && isQuantized(request.path);
  const failure = lacksOriginal ? 'it is quantised, so give --original with its f32 model' : reasons.join('; ');
  if (failure || settings.checkOnly) return { ours, peer, failure: failure || undefined };
  const [ourTime, peerTime] = await race([ourSide, peerSide], settings);
  return { ours: { ...ours, milliseconds: ourTime }, peer: { ...peer, milliseconds: peerTime } };
}

/** Whether it rounds tensors to integers. Two right runtimes then differ by whole steps, wherever a value is near a tie. */
function isQuantized(path: string): boolean {
  return readFileSync(path).includes('Quantize');
}

export async function measureFirstRun(side: Side, request: CheckedRequest, expected: Tensors): Promise<Measurement> {
  const firstRunMilliseconds = Number(await side.load(JSON.stringify(request)));
  return { firstRunMilliseconds, errors: outputErrors(readOutputs(request), expected) };
}

export async function referenceOutputs(request: CheckedRequest, settings: Settings): Promise<Tensors> {
  await using side = new Side(nodeProgram('onnxruntime', { ...settings, provider: 'cpu' }));
  await side.load(JSON.stringify(request));
  return readOutputs(request);
}

function readOutputs({ outputFile }: CheckedRequest): Tensors {
  return deserialize(readFileSync(outputFile));
}

/** Each expected output's relative L2 error. It is infinite for one that is missing or has another shape. */
export function outputErrors(actual: Tensors, expected: Tensors): Record<string, number> {
  const numbers = (data: ArrayLike<number | bigint>): Float64Array => Float64Array.from(data, Number);
  return Object.fromEntries(
    Object.entries(expected).map(([name, { shape, data }]) => {
      const fits = Object.hasOwn(actual, name) && sameShape(actual[name].shape, shape);
      return [name, fits ? relativeL2(numbers(actual[name].data), numbers(data)) : Infinity];
    }),
  );
}

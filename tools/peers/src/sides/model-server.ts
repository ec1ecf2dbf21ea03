// Loads and times a whole model, in the same way for every library.
import { writeFileSync } from 'node:fs';
import { serialize } from 'node:v8';
import { summarize } from '@tsdnn/bench';
import type { HostTensor } from '@tsdnn/core';
import { type InputInfo, type ModelChoice, makeInputs } from '../model-inputs.js';
import type { Server } from '../side.js';

export type Tensors = Readonly<Record<string, HostTensor>>;

export interface OpenModel {
  readonly inputs: readonly InputInfo[];
  /** Gives a function that runs the model on these inputs, from host memory to host memory. */
  bind(inputs: Tensors): () => Promise<Tensors>;
}

/** The description of a `load`, as JSON. The answer is the milliseconds of loading and of the first run together. */
export interface ModelRequest extends ModelChoice {
  /** Gets the first run's outputs, in V8's serialisation. */
  readonly outputFile?: string;
}

/** Serves one model: each gets a new process, so that its loading is cold. */
export function modelServer(open: (path: string) => Promise<OpenModel>): Server {
  let run: () => Promise<Tensors>;
  return {
    async load(description): Promise<string> {
      const { path, inputs, outputFile }: ModelRequest = JSON.parse(description);
      const [model, loadTime] = await timed(() => open(path));
      run = model.bind(makeInputs(model.inputs, inputs));
      const [outputs, runTime] = await timed(run);
      if (outputFile) writeFileSync(outputFile, serialize(outputs));
      return String(loadTime + runTime);
    },
    runBatch: (count) => medianTime(run, count),
  };
}

/** The milliseconds of a run, where each is awaited before the next, as a user makes them. */
export async function medianTime(run: () => Promise<unknown>, count: number): Promise<number> {
  const times: number[] = [];
  while (times.length < count) times.push((await timed(run))[1]);
  return summarize(times).median;
}

async function timed<Result>(work: () => Promise<Result>): Promise<[Result, number]> {
  const start = performance.now();
  const result = await work();
  return [result, performance.now() - start];
}

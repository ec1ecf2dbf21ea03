// The options of every command that runs a model.
import type { Engine } from '@tsdnn/core';
import type { LoadOnnxOptions, Model } from '@tsdnn/onnx';
import type { Command } from 'commander';
import { openEngine } from '../../engines.js';
import { loadOnnx } from '../../index.js';
import type { InputOptions } from '../tensors/inputs.js';

export interface ModelOptions extends InputOptions, Pick<LoadOnnxOptions, 'fpmath' | 'narrowDoubles'> {
  readonly engine: string;
  readonly threads?: number;
  readonly tune?: boolean;
}

export function withModelOptions(command: Command): Command {
  const collect = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];
  // Other text goes on as it is, so that the engine's own check can quote it.
  const toCount = (text: string): number | string => (/^\d+$/.test(text) ? Number(text) : text);
  return command
    .option('--engine <name>', 'auto, or an engine that tsdnn devices lists', 'auto')
    .option('--threads <count>', 'the threads of the cpu or wasm engine (default: one for each processor)', toCount)
    .option('--fpmath <mode>', 'f16, bf16 or tf32 lets products round their f32 factors (default: strict)')
    .option('--narrow-doubles', "compute a model's doubles in f32 (default: refuse them)")
    .option('--tune', 'on a GPU, time a few kernels for each product, and remember the fastest')
    .option('--input <name=file.npy>', "an input's values (default: seeded ones); repeat it for each input", collect)
    .option('--shape <name=1x3x48x320>', 'the shape of a seeded input whose sizes the model leaves open', collect)
    .option('--fill <name=value>', 'one value for all elements of an input, such as a mask or a rate', collect);
}

export function openEngineFor({ engine, threads, tune }: ModelOptions): Promise<Engine> {
  return openEngine(engine, { threads, tune });
}

export function loadModelFor(source: string, engine: Engine, { fpmath, narrowDoubles }: ModelOptions): Promise<Model> {
  return loadOnnx(source, { engine, fpmath, narrowDoubles });
}

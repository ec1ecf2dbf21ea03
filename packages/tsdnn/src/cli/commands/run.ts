// `tsdnn run`: runs an ONNX model on .npy files or seeded inputs.
import type { Command } from 'commander';
import { gatherInputs, tensorsOf } from '../tensors/inputs.js';
import { saveOutputs, summarize } from '../tensors/outputs.js';
import { formatTable, formatType, type Terminal } from '../terminal.js';
import { loadModelFor, type ModelOptions, openEngineFor, withModelOptions } from './model-options.js';

interface RunOptions extends ModelOptions {
  readonly outputDir?: string;
}

export function addRunCommand(program: Command, terminal: Terminal): void {
  withModelOptions(program.command('run'))
    .description('run an ONNX model, and print its outputs and times')
    .argument('<model>', 'the path or URL of an .onnx file')
    .option('--output-dir <folder>', 'save each output there as an .npy file')
    .action(async (source: string, options: RunOptions) => terminal.write(await runModel(source, options)));
}

/** Returns the report, so that a reader who leaves early cannot stop the files from being saved. */
async function runModel(source: string, options: RunOptions): Promise<string> {
  await using engine = await openEngineFor(options);
  const [loaded, loadTime] = await timed(() => loadModelFor(source, engine, options));
  await using model = loaded;
  const inputs = await gatherInputs(model.inputs, options);
  const tensors = tensorsOf(inputs);
  const [results, firstTime] = await timed(() => model.run(tensors));
  const [, secondTime] = await timed(() => model.run(tensors));

  const outputs = model.outputs.map(({ name }) => ({ name, tensor: results[name] }));
  const paths = options.outputDir === undefined ? [] : await saveOutputs(options.outputDir, outputs);
  return [
    `engine  ${engine.device.engine} (${engine.device.name})`,
    formatTable([
      ...inputs.map(({ name, tensor, origin }) => ['input', name, formatType(tensor), origin]),
      ...outputs.map(({ name, tensor }, at) => [
        'output',
        name,
        formatType(tensor),
        summarize(tensor),
        paths[at] ?? '',
      ]),
    ]),
    `time    load ${loadTime}, first run ${firstTime} (with compilation), next run ${secondTime}`,
  ].join('\n');
}

async function timed<Result>(work: () => Promise<Result>): Promise<[result: Result, time: string]> {
  const start = performance.now();
  const result = await work();
  return [result, `${(performance.now() - start).toFixed(2)} ms`];
}

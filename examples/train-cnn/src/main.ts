// Trains the network, and prints its loss as it falls.
import { Command, InvalidArgumentError } from 'commander';
import { openEngine, TsdnnError } from 'tsdnn';
import { train } from './train.js';

const REPORTS = 10;

function parseSteps(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected a whole number from 1 to 999999999.');
}

async function main({ engine: name, steps }: { readonly engine: string; readonly steps: number }): Promise<void> {
  await using engine = await openEngine(name);
  console.log(`Engine: ${engine.device.engine} (${engine.device.name})`);
  let [step, start] = [0, 0];
  for await (const { loss, accuracy } of train(engine, steps)) {
    // The first step waited for the kernels to be compiled.
    if (++step === 1) start = performance.now();
    if (step !== 1 && step !== steps && step % Math.ceil(steps / REPORTS) !== 0) continue;
    console.log(`Step ${String(step).padStart(4)}: loss ${loss.toFixed(5)}, ${(100 * accuracy).toFixed(0)}% right`);
  }
  if (steps > 1) console.log(`Time: ${((performance.now() - start) / (steps - 1)).toFixed(2)} ms a step`);
}

const program = new Command('train-cnn')
  .option('--engine <name>', 'auto, or an engine that tsdnn devices lists', 'auto')
  .option('--steps <count>', 'how many batches to train on', parseSteps, 200)
  .action(main);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof TsdnnError)) throw error;
  program.error(`Error: ${error.message}`);
}

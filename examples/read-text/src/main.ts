// Prints the line of text in a picture, the engine that read it, and the time that it took.
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import { openEngine, TsdnnError } from 'tsdnn';
import { loadPicture } from './picture.js';
import { loadReader } from './reader.js';
import { readLine } from './recognition.js';

const SAMPLE = fileURLToPath(new URL('../line.png', import.meta.url));

async function main(path: string, options: { readonly engine: string }): Promise<void> {
  const picture = await loadPicture(path);
  await using engine = await openEngine(options.engine);

  const start = performance.now();
  const reader = await loadReader(engine);
  const text = await readLine(reader, picture);
  // The first run generated the kernels for this width. A second one shows their speed.
  const compiled = performance.now();
  await readLine(reader, picture);
  const end = performance.now();

  console.log(`Picture: ${path}`);
  console.log(`Text:    ${text}`);
  console.log(`Engine:  ${engine.device.engine} (${engine.device.name})`);
  console.log(
    `Time:    ${(end - compiled).toFixed(1)} ms, after ${(compiled - start).toFixed(0)} ms to load and compile`,
  );
}

const program = new Command('read-text')
  .argument('[picture]', 'a PNG of one line of text', SAMPLE)
  .option('--engine <name>', 'auto, or an engine that tsdnn devices lists', 'auto')
  .action(main);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof TsdnnError)) throw error;
  program.error(`Error: ${error.message}`);
}

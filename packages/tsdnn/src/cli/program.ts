// The whole command line: arguments in, text and an exit status out.
import { BuildError, TsdnnError } from '@tsdnn/core';
import { Command, CommanderError } from 'commander';
import { addBenchCommand } from './commands/bench.js';
import { addDevicesCommand } from './commands/devices.js';
import { addExplainCommand } from './commands/explain.js';
import { addRunCommand } from './commands/run.js';
import { printable, type Terminal } from './terminal.js';

/** Resolves to the exit status. Only a fault of tsdnn's own rejects, since its stack is then worth showing. */
export async function runCommandLine(args: readonly string[], terminal: Terminal, version: string): Promise<number> {
  const report = (message: string): void => terminal.writeError(`Error: ${printable(message)}`);
  const program = new Command('tsdnn')
    .description('Runs neural networks on kernels that are generated for the exact problem.')
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({
      writeOut: (text) => terminal.write(text.trimEnd()),
      writeErr: (text) => terminal.writeError(text.trimEnd()),
      outputError: (text) => report(text.trim().replace('error: ', '').replace('\n(', ' (')),
    });

  let status = 0;
  addDevicesCommand(program, terminal);
  addRunCommand(program, terminal);
  addExplainCommand(program, terminal);
  addBenchCommand(program, terminal, args, (benchStatus) => {
    status = benchStatus;
  });
  try {
    await program.parseAsync(args, { from: 'user' });
    return status;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode;
    if (!(error instanceof TsdnnError)) throw error;
    // A compiler's log needs its lines.
    if (error instanceof BuildError) terminal.writeError(`Error: ${error.message}`);
    else report(error.message);
    return 1;
  }
}

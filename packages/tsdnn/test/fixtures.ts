// Files for the tests, and a way to run the command line in this process.
import { runCommandLine } from '../src/cli/program.js';

export * from '../../../tools/test/files.js';

export async function tsdnn(...args: string[]) {
  const output: string[] = [];
  const errors: string[] = [];
  const terminal = { write: (text: string) => output.push(text), writeError: (text: string) => errors.push(text) };
  const status = await runCommandLine(args, terminal, '1.2.3');
  return { status, output: output.join('\n'), errors: errors.join('\n') };
}

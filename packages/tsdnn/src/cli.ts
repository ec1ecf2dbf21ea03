#!/usr/bin/env node
// The `tsdnn` executable: joins the command line to this process.
import { readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { runCommandLine } from './cli/program.js';
import { ProgressBar } from './cli/progress.js';

/** What a shell reports for any program whose reader went away. */
const CLOSED_PIPE_STATUS = 128 + constants.signals.SIGPIPE;

/** With nowhere to report to, going on would only keep the machine busy. */
function stop(error: NodeJS.ErrnoException): never {
  if (error.code === 'EPIPE') process.exit(CLOSED_PIPE_STATUS);
  process.stderr.write(`Error: cannot write the output: ${error.message}\n`);
  process.exit(1);
}

const progressBar = new ProgressBar(process.stderr);

function writerFor(stream: NodeJS.WriteStream): (text: string) => void {
  stream.on('error', stop);
  return (text) => {
    if (stream.isTTY) progressBar.erase();
    stream.write(`${text}\n`);
    // The event alone could come late: work that runs inline never returns to the event loop.
    if (stream.errored) stop(stream.errored);
  };
}

const { version } = JSON.parse(readFileSync(new URL('../package.json', import.meta.url), 'utf8'));
const terminal = {
  write: writerFor(process.stdout),
  writeError: writerFor(process.stderr),
  startProgress: process.stderr.isTTY ? progressBar.start.bind(progressBar) : undefined,
};
process.exitCode = await runCommandLine(process.argv.slice(2), terminal, version);

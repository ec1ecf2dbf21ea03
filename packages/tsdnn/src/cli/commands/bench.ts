// `tsdnn bench`: lends the engines and the terminal to the benchdnn-compatible checker and timer.
import type { Command } from 'commander';
import { listDevices, openEngine } from '../../engines.js';
import type { Terminal } from '../terminal.js';

const NAME = 'bench';

/** `args` is the whole command line. benchdnn's grammar depends on order, so commander must not interpret it. */
export function addBenchCommand(
  program: Command,
  terminal: Terminal,
  args: readonly string[],
  setStatus: (status: number) => void,
): void {
  program
    .command(NAME)
    .description("check or time primitives, with the arguments of oneDNN's benchdnn")
    .argument('[arguments...]', 'see tsdnn bench --help')
    .helpOption(false)
    .allowUnknownOption()
    .action(async () => {
      const { runBench } = await import('@tsdnn/bench');
      setStatus(await runBench(args.slice(args.indexOf(NAME) + 1), { openEngine, listDevices, ...terminal }));
    });
}

// The command line of `pnpm run peers`.
import { availableParallelism } from 'node:os';
import { Command, InvalidArgumentError, Option } from 'commander';
import { runGpuSuite } from './gpu/suite.js';
import { compareWithOnednn } from './onednn/differential.js';
import type { RaceSettings } from './race.js';
import { raceGraphs } from './races/graph.js';
import { raceOnednn } from './races/onednn.js';
import { raceOnnx } from './races/onnx.js';
import { raceTorch } from './races/torch.js';
import { type ReplaySettings, timeReplay } from './replay.js';
import { INSTRUCTION_SETS, type NodeSideKind, PROVIDERS } from './settings.js';
import { serve } from './sides/serve.js';
import { runCpuSuite } from './suite/cpu.js';
import { loadSection } from './suite/loads.js';
import { runSuite, type SuiteSettings } from './suite/suite.js';

const COULD_NOT_RUN = 2;

const LONG_TURNS: RaceSettings = { rounds: 4, roundMs: 200, warmUpMs: 500 };
const SHORT_TURNS: RaceSettings = { rounds: 2, roundMs: 15, warmUpMs: 20 };
const SUITE_TURNS: RaceSettings = { rounds: 4, roundMs: 25, warmUpMs: 5, settleMs: 3 };

const program = new Command('peers').description(
  "Races tsdnn against other libraries. Ratios are the peer's time over ours.",
);

function positiveInteger(text: string): number {
  if (/^[1-9]\d{0,6}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Expected an integer from 1 to 9999999.');
}

type Run<Options> = (args: readonly string[], options: Options) => Promise<number>;

function peerCommand<Options>(name: string, engine: string, run: Run<Options>): Command {
  return program
    .command(name)
    .option('--engine <name>', "tsdnn's engine", engine)
    .option('--threads <count>', 'CPU threads on each side', positiveInteger, availableParallelism())
    .addOption(new Option('--max-isa <name>', 'the newest instruction set to use').choices(INSTRUCTION_SETS))
    .action(async (args: string[], options: Options) => {
      process.exitCode = await run(args, options);
    });
}

function raceCommand<Options>(name: string, engine: string, run: Run<Options>, turns = LONG_TURNS): Command {
  return peerCommand(name, engine, run)
    .option('--rounds <count>', 'turns that each side takes at a problem', positiveInteger, turns.rounds)
    .option('--round-ms <ms>', 'timed length of a turn', positiveInteger, turns.roundMs)
    .option('--warm-up-ms <ms>', 'untimed running before the first turn', positiveInteger, turns.warmUpMs)
    .option('--settle-ms <ms>', 'untimed running at the start of a turn', positiveInteger, turns.settleMs)
    .option('--json', 'print JSON in place of the table');
}

const filterOption = new Option('--filter <pattern>', 'keep the problems that match this regular expression').argParser(
  (text) => new RegExp(text),
);

const pythonOption = new Option('--python <command>', 'a Python that has torch and torchvision').default('python3');
const deviceOption = new Option('--device <name>', "PyTorch's device").default('cuda');

function suiteCommand<Options>(name: string, engine: string, run: (options: Options) => Promise<number>): Command {
  // Without arguments, commander hands an action the options first.
  return raceCommand(name, engine, (options) => run(options as Options), SUITE_TURNS)
    .addOption(filterOption)
    .option('--only <pattern>', 'keep the sections that match this regular expression', (text) => new RegExp(text))
    .option('--sample <count>', 'race only this many problems of each section', positiveInteger)
    .option('--seed <number>', 'which problems a sample holds', positiveInteger, 1);
}

suiteCommand('cpu-targets', 'cpu', runCpuSuite)
  .description('every speed target of the CPU, each figure beside its target')
  .option('--benchdnn <folder>', "oneDNN's tests/benchdnn/inputs")
  .option('--models <folder>', 'holds the ONNX models that the README names');

suiteCommand('gpu-targets', 'auto', runGpuSuite)
  .description("every speed target of NVIDIA's GPUs, each figure beside its target")
  .option('--models <folder>', 'holds resnet50, minilm-l6, mobilenet-v3 and blazeface, each as NAME.onnx')
  .option('--tune', "let tsdnn tune by measurement, as PyTorch's convolutions do")
  .addOption(pythonOption)
  .addOption(deviceOption);

raceCommand('onednn', 'cpu', raceOnednn)
  .description("benchdnn's problems against native oneDNN")
  .addOption(filterOption)
  .argument('<benchdnn-args...>', 'after --, such as: -- --matmul 128x768:768x768');

raceCommand('primitives', 'cpu', raceOnednn, SHORT_TURNS)
  .description('every primitive, direction and main type against native oneDNN, small and large, in short turns')
  .addOption(filterOption)
  .argument('[benchdnn-args...]', 'after --, other problems', ['--batch=perf_all']);

raceCommand('graph', 'cpu', raceGraphs)
  .description("graph files of attention and MLPs against native oneDNN's Graph API")
  .addOption(filterOption)
  .argument('<benchdnn-args...>', 'after --, such as: -- --case=graph/attention.json');

peerCommand('differential', 'cpu', compareWithOnednn)
  .description("compare what tsdnn and native oneDNN accept and compute, on benchdnn's problems")
  .addOption(filterOption)
  .argument('[benchdnn-args...]', 'after --', ['--batch=test_all']);

raceCommand('onnx', 'cpu', raceOnnx)
  .description('ONNX models against ONNX Runtime, for speed and agreement')
  .argument('<models...>', 'each FILE.onnx[:INPUT=1x3x48x320,…]')
  .addOption(new Option('--provider <name>', "ONNX Runtime's provider").choices(PROVIDERS).default('cpu'))
  .option('--original <file>', 'the f32 model that these quantised ones were made from')
  .option('--check-only', 'check agreement without racing');

peerCommand('loads', 'cpu', (models, settings: SuiteSettings) => runSuite([loadSection(models)], settings))
  .description("the time to a model's first result in a new process, and its peak memory, against ONNX Runtime")
  .argument('<models...>', 'each FILE.onnx[:INPUT=1x3x48x320,…]')
  .option('--rounds <count>', 'processes of each kind for a model', positiveInteger, 5)
  .option('--json', 'print JSON in place of the table');

raceCommand('torch', 'auto', raceTorch)
  .description("benchdnn's problems and resnet50 against PyTorch in strict f32")
  .addOption(filterOption)
  .argument('[benchdnn-args...]', 'after --, such as: -- --matmul 4096x4096:4096x4096')
  .option('--resnet50 <file>', "an ONNX export of torchvision's resnet50, for tsdnn's side")
  .option('--input <name>', "that file's input", 'image')
  .option('--batch <sizes>', "resnet50's batch sizes, with commas", (text) => text.split(',').map(positiveInteger), [1])
  .addOption(pythonOption)
  .addOption(deviceOption);

program
  .command('replay')
  .description('the time of one awaited run of a plan of tiny kernels')
  .option('--engine <name>', "tsdnn's engine", 'auto')
  .option('--launches <count>', 'kernels in the plan', positiveInteger, 100)
  .option('--warm-up-ms <ms>', 'untimed running before each case', positiveInteger, 200)
  .option('--timed-ms <ms>', 'timed running of each case', positiveInteger, 500)
  .action(async (settings: ReplaySettings) => {
    process.exitCode = await timeReplay(settings);
  });

program
  .command('serve <kind> <settings>', { hidden: true })
  .action((kind: NodeSideKind, settings: string) => serve(kind, JSON.parse(settings)));

try {
  await program.parseAsync();
} catch (error) {
  console.error(`peers: ${error instanceof Error ? error.message : error}`);
  process.exitCode = COULD_NOT_RUN;
}

// The whole of `tsdnn bench`: arguments in, lines and an exit status out.
import { type DeviceInfo, type Engine, TsdnnError, UnavailableError } from '@tsdnn/core';
import { runGraphCase } from './graph/run-graph.js';
import { isGraphCase, parseAllCases } from './input/cases.js';
import { Report } from './report/report.js';
import { usageLines } from './report/usage.js';
import { outcomeWithoutEngine } from './run/outcome.js';
import { runCase } from './run/run-case.js';

const EXIT_STATUS = { success: 0, failedCases: 1, couldNotRun: 2 } as const;

/** What the caller lends, so that this package imports no adapter and touches no terminal. */
export interface BenchHost {
  /** Called once for each name that a case needs. `runBench` disposes the engines. */
  openEngine(name: string): Promise<Engine>;
  /** Finds the device that `--engine=gpu[:INDEX]` means. Without it, `openEngine` gets that name. */
  listDevices?(): readonly DeviceInfo[] | Promise<readonly DeviceInfo[]>;
  /** Takes one line, without its end. */
  write(line: string): void;
  /** Default: `write`. */
  writeError?(line: string): void;
  /** Called before the first problem, with how many there are. */
  startProgress?(total: number): Progress;
}

export interface Progress {
  update(done: number, failed: number): void;
  stop(): void;
}

/** Resolves to 0 if no case failed, to 1 if one did, and to 2 for malformed input or an engine that does not open. */
export async function runBench(args: readonly string[], host: BenchHost): Promise<number> {
  const write = (line: string): void => host.write(line);
  const writeError = (line: string): void => (host.writeError ?? write).call(host, line);
  if (args.length === 0 || args.includes('--help') || args.includes('-h')) {
    usageLines().forEach(write);
    return args.length === 0 ? EXIT_STATUS.couldNotRun : EXIT_STATUS.success;
  }

  const engines = new Map<string, Engine>();
  async function engineNamed(name: string): Promise<Engine> {
    const engine = engines.get(name) ?? (await host.openEngine(await resolveEngineName(name, host)));
    engines.set(name, engine);
    return engine;
  }
  const report = new Report(write);
  let progress: Progress | undefined;
  try {
    const cases = parseAllCases(args);
    const last = args[args.length - 1];
    if (last.startsWith('-') && !/^--(batch|case)=/.test(last)) {
      writeError(`Warning: ${last} has no effect, since options apply only to the problems after them`);
    }
    progress = host.startProgress?.(countOf(cases));
    for (const benchCase of cases) {
      if (benchCase.common.verbose > 0) write(`run: ${benchCase.reproducer.join(' ')}`);
      const known = outcomeWithoutEngine(benchCase, report.counts.tests);
      if (known) {
        report.add(benchCase, known, 0);
      } else if (isGraphCase(benchCase)) {
        const engine = await engineNamed(benchCase.common.engine);
        const start = performance.now();
        report.add(benchCase, await runGraphCase(engine, benchCase), performance.now() - start);
      } else {
        const { engine: name } = benchCase.common;
        const { crossing } = benchCase.problem;
        const engine = await engineNamed(crossing === 'gpu2cpu' ? 'cpu' : name);
        const sourceEngine = await engineNamed(crossing === 'cpu2gpu' ? 'cpu' : name);
        const start = performance.now();
        report.add(benchCase, await runCase(engine, benchCase, sourceEngine), performance.now() - start);
      }
      progress?.update(report.counts.tests, report.counts.failed);
    }
    if (report.counts.tests === 0) writeError('Warning: the input holds no problem, or --match lets none through');
    report.close();
    return report.counts.failed > 0 ? EXIT_STATUS.failedCases : EXIT_STATUS.success;
  } catch (error) {
    if (!(error instanceof TsdnnError)) throw error;
    writeError(`Error: ${error.message}`);
    return EXIT_STATUS.couldNotRun;
  } finally {
    progress?.stop();
    for (const engine of engines.values()) await engine[Symbol.asyncDispose]();
  }
}

function countOf(items: Iterable<unknown>): number {
  let count = 0;
  for (const _ of items) count++;
  return count;
}

/** benchdnn names a kind of device where tsdnn names an adapter. */
async function resolveEngineName(name: string, host: BenchHost): Promise<string> {
  const match = /^gpu(?::(\d+))?$/.exec(name);
  if (!match || !host.listDevices) return name;
  const gpus = (await host.listDevices()).filter(({ kind }) => kind === 'gpu');
  const device = gpus[Number(match[1] ?? 0)];
  if (device) return device.engine;
  const found = gpus.map(({ engine }) => engine).join(', ') || 'none';
  throw new UnavailableError(`--engine=${name}: there is no such GPU; found ${found}`);
}

// The GPU's speed targets.
import { type PythonSettings, torchProgram } from '../races/torch.js';
import { type Column, type Row, TIME_COLUMNS } from '../results.js';
import { ScratchFolder } from '../scratch-folder.js';
import { nodeProgram } from '../settings.js';
import { Side } from '../side.js';
import { runSuite, type Section, type SuiteSettings, sampled } from '../suite/suite.js';
import { compileAhead, raceChecked } from './checked-race.js';
import { checkedParts, errorOf, teraflopsOf } from './parts.js';
import { onnxRuntimeSections } from './whole-models.js';

export interface GpuSuiteSettings extends SuiteSettings, PythonSettings {
  /** The folder of the ONNX files. */
  readonly models?: string;
}

const microsecondsOf = (milliseconds: number | undefined): number | undefined => milliseconds && milliseconds * 1000;

const COLUMNS: readonly Column[] = [
  { title: 'ours µs', value: ({ ours }) => microsecondsOf(ours?.milliseconds) },
  { title: 'peer µs', value: ({ peer }) => microsecondsOf(peer?.milliseconds) },
  ...TIME_COLUMNS.slice(-1),
  { title: 'ours TFLOP/s', value: teraflopsOf },
  { title: 'our error', value: ({ ours }) => errorOf(ours) },
  { title: 'peer error', value: ({ peer }) => errorOf(peer) },
];

export async function runGpuSuite(settings: GpuSuiteSettings): Promise<number> {
  const { models, only, filter } = settings;
  if (!models) console.error('Without --models, whole models are left out');
  const engineFor = (own: string): string => (settings.engine === 'auto' ? own : settings.engine);
  const parts = checkedParts(models).map((part) => ({
    ...part,
    engine: engineFor(part.engine),
    problems: sampled(
      part.problems.filter(({ name }) => (only?.test(part.name) ?? true) && (filter?.test(name) ?? true)),
      settings,
    ),
  }));
  using scratch = new ScratchFolder();
  // It starts up while the kernels compile.
  await using peer = parts.some(({ problems }) => problems.length > 0) ? new Side(torchProgram(settings)) : undefined;
  await Promise.all(
    ['cuda', 'ocl'].map((engine) => {
      const problems = parts.flatMap((part) => (part.engine === engine ? part.problems : []));
      return compileAhead(problems, scratch.path, { ...settings, engine, tune: false });
    }),
  );
  const sections = parts.map(
    ({ name, engine, problems, targets }): Section => ({
      name,
      peer: problems[0]?.againstCopy ? "PyTorch's copy" : 'PyTorch',
      columns: COLUMNS,
      targets,
      overrides: { engine },
      async race(results, own): Promise<void> {
        if (!peer || problems.length === 0) return;
        await using ours = new Side(nodeProgram('tsdnn-checked', own));
        for (const problem of problems) {
          await results.add(problem.name, (): Promise<Row> => raceChecked(problem, scratch.path, [ours, peer], own));
        }
      },
    }),
  );
  return await runSuite(
    [...sections, ...(models ? onnxRuntimeSections(models, scratch.path, engineFor) : [])],
    settings,
  );
}

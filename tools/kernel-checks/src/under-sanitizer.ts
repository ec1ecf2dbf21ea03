// Runs the sample on an NVIDIA GPU under compute-sanitizer, for bad accesses and races. The exit status is 1 on any.
// With an argument it is the program that is checked, and prints the kernels that it ran.
import { execFile } from 'node:child_process';
import { openCudaEngine } from '@tsdnn/cuda';
import { LAYERS } from './layers.js';
import { runOverrun } from './overrun.js';
import { MATRIX_PROBLEMS, runSample } from './sample.js';

const TOOLS = ['memcheck', 'racecheck'];

/** The device's own instructions, and those of older GPUs, which have other schedules. */
const ARCHITECTURES = [{}, { TSDNN_MAX_CUDA_ARCHITECTURE: 'sm_80' }];

const SUBJECTS = {
  plain: runSample,
  units: (engine) => runSample(engine, MATRIX_PROBLEMS),
  layers: (engine) => runSample(engine, LAYERS),
  overrun: runOverrun,
} satisfies Record<string, typeof runOverrun>;

type Subject = keyof typeof SUBJECTS;

/** Whether the tool found a fault in the faulty kernel, and none in any other. */
function check(
  tool: string,
  subject: Subject,
  settings: Readonly<Record<string, string | undefined>>,
): Promise<boolean> {
  const program = [process.execPath, ...process.execArgv, process.argv[1], subject];
  const options = ['--tool', tool, '--error-exitcode', '1', '--report-api-errors', 'no', '--print-limit', '10'];
  return new Promise((resolve) => {
    execFile(
      'compute-sanitizer',
      [...options, ...program],
      { env: { ...process.env, ...settings } },
      (error, report, log) => {
        const isRight = subject === 'overrun' ? /Invalid __global__ write/.test(report) : error === null;
        const title = [tool, subject, ...Object.values(settings)].join(', ');
        const details = isRight ? report.match(/^ran .*/m)?.[0] : `\n${report}${log || error?.message || ''}`;
        console.log(`${isRight ? 'ok' : 'FAILED'}  ${title}  ${details ?? ''}`);
        resolve(isRight);
      },
    );
  });
}

if (process.argv.length > 2) {
  await using engine = await openCudaEngine();
  console.log('ran', ...new Set(await SUBJECTS[process.argv[2] as Subject](engine)));
} else {
  const verdicts = await Promise.all([
    check('memcheck', 'overrun', {}),
    ...TOOLS.flatMap((tool) => [
      check(tool, 'plain', {}),
      ...ARCHITECTURES.flatMap((settings) => [check(tool, 'units', settings), check(tool, 'layers', settings)]),
    ]),
  ]);
  process.exitCode = verdicts.every(Boolean) ? 0 : 1;
}

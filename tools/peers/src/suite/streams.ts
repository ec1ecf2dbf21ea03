// The primitives that stream through memory, against native oneDNN and a plain copy; and calls of tiny problems.
import { describePass, type Problem } from '@tsdnn/bench';
import { openEngine } from 'tsdnn';
import { buildDriver, cacheFolder } from '../build-driver.js';
import { ONEDNN_NAME, raceOnednnCases } from '../races/onednn.js';
import { readCases } from '../races/primitives.js';
import { type Column, type Row, TIME_COLUMNS } from '../results.js';
import { driverPath } from '../settings.js';
import { Side } from '../side.js';
import { type Section, sampled } from './suite.js';
import { lowestAtLeast, meanAtLeast } from './targets.js';

/** The names of the problems in `perf_streams`, by the size of their source. */
const SIZES = ['64KB', '4MB', '128MB'] as const;

/** A problem has to reach one of these two. */
const LEAST_RATIO = 1.2;
const LEAST_SHARE_OF_COPY = 0.9;

const TINY_MILLISECONDS = 0.002;
const TINY_MEAN = 2;

function shareOfCopy({ ours, yardstick }: Row): number | undefined {
  return ours?.milliseconds && yardstick?.milliseconds && yardstick.milliseconds / ours.milliseconds;
}

const COLUMNS: readonly Column[] = [
  ...TIME_COLUMNS,
  { title: 'copy ms', value: ({ yardstick }) => yardstick?.milliseconds },
  { title: 'of copy', value: shareOfCopy },
];

function shareOfTarget(row: Row & { readonly ratio?: number }): number | undefined {
  return row.ratio && Math.max(row.ratio / LEAST_RATIO, (shareOfCopy(row) ?? 0) / LEAST_SHARE_OF_COPY);
}

function streamSection(size: string): Section {
  return {
    name: `streams ${size}`,
    peer: ONEDNN_NAME,
    columns: COLUMNS,
    targets: [
      meanAtLeast(0),
      lowestAtLeast(1, `lowest share of ${LEAST_RATIO}x oneDNN or ${LEAST_SHARE_OF_COPY}x a copy`, shareOfTarget),
    ],
    async race(results, settings): Promise<void> {
      const cases = readCases(['--batch=perf_streams'], settings.filter).filter(({ problem }) => problem.name === size);
      const command = buildDriver('copy', cacheFolder('copy'), [driverPath('copy.cpp')], ['-pthread']);
      await using side = new Side({ name: 'copy', command, args: [String(settings.threads)] });
      await using engine = await openEngine('cpu', { threads: 1 });
      // The copy reads one half of what the problem reads and writes, and writes the other.
      const load = (problem: Problem): Promise<string> => {
        const tensors = Object.values(describePass(engine, problem).descriptors);
        return side.load(String(Math.ceil(tensors.reduce((sum, { byteLength }) => sum + byteLength, 0) / 2)));
      };
      await raceOnednnCases(sampled(cases, settings), settings, results, undefined, { side, load });
    },
  };
}

const TINY_SECTION: Section = {
  name: 'tiny calls',
  peer: ONEDNN_NAME,
  columns: TIME_COLUMNS,
  targets: [meanAtLeast(TINY_MEAN), lowestAtLeast(0)],
  race(results, settings): Promise<void> {
    const cases = readCases(['--batch=perf_all', '--batch=perf_tiny'], settings.filter);
    const small = sampled(
      cases.filter(({ problem }) => problem.name !== 'large'),
      settings,
    );
    return raceOnednnCases(small, settings, results, ({ milliseconds = 0 }) => milliseconds < TINY_MILLISECONDS);
  },
};

export const STREAM_SECTIONS: readonly Section[] = [...SIZES.map(streamSection), TINY_SECTION];

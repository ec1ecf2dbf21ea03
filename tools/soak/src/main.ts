// The `soak` command: a line for each period, and a verdict.
import { cpus } from 'node:os';
import { Command } from 'commander';
import { PERIODS, type Period, soak } from './soak.js';

const MOST_DELAY_MILLISECONDS = 20;

/** Caches fill in the first periods, and the garbage collector's rhythm moves the peak by several percent after that. */
const SETTLING_PERIODS = 4;
const MOST_GROWTH = 1.1;

/** The processor time of all other processes so far. */
function foreignSeconds(): number {
  const machine = cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys, 0);
  const { user, system } = process.cpuUsage();
  return machine / 1e3 - (user + system) / 1e6;
}

const program = new Command('soak')
  .argument('<engines...>', 'they take turns, in this one process')
  .option('--seconds <count>', 'how long', Number, 600)
  .option('--seed <number>', 'of the choice of actions and shapes', Number, 1)
  .parse();
const { seconds, seed } = program.opts<{ seconds: number; seed: number }>();

const periods: Period[] = [];
const foreignBefore = foreignSeconds();
await soak(program.args, seconds, seed, (period) => {
  periods.push(period);
  const counts = Object.entries(period.actions).map(([engine, count]) => `${engine} ${count}`);
  const [megabytes, delay] = [(period.peakBytes / 1e6).toFixed(0), period.longestDelayMilliseconds.toFixed(1)];
  console.log(
    `${periods.length}/${PERIODS}: peak ${megabytes} MB, longest delay ${delay} ms, actions ${counts.sort().join(', ')}`,
  );
});

const peaks = periods.slice(SETTLING_PERIODS).map(({ peakBytes }) => peakBytes);
const growth = Math.max(...peaks.slice(peaks.length / 2)) / Math.max(...peaks.slice(0, peaks.length / 2));
const delay = Math.max(...periods.map(({ longestDelayMilliseconds }) => longestDelayMilliseconds));
console.log('Every outcome was right');
console.log(`The last peak of memory is ${growth.toFixed(2)} times the settled one; at most ${MOST_GROWTH} is flat`);
console.log(`The longest delay of a timer is ${delay.toFixed(1)} ms; at most ${MOST_DELAY_MILLISECONDS} is allowed`);
console.log(`Other processes used ${Math.max(0, foreignSeconds() - foreignBefore).toFixed(1)} s of processor time`);
if (growth > MOST_GROWTH || delay > MOST_DELAY_MILLISECONDS) process.exitCode = 1;

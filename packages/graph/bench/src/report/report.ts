// benchdnn's output: a line for each case, performance lines, and the closing count.
import type { Case } from '../input/cases.js';
import type { Outcome, Status } from '../run/outcome.js';
import { expandTemplate, formatHeader, formatNumber, formatRecord, type PerfRecord } from './perf-template.js';

/** In the order of the closing line. Real-valued data never gives `mistrusted`, but scripts expect the field. */
const COUNTERS = [
  'tests',
  'passed',
  'skipped',
  'mistrusted',
  'unimplemented',
  'invalid_arguments',
  'failed',
  'listed',
] as const;

type Counter = (typeof COUNTERS)[number];

const COUNTED_AS: Readonly<Record<Status, readonly Counter[]>> = {
  PASSED: ['passed'],
  EXECUTED: ['passed'],
  INITIALIZED: ['passed'],
  SKIPPED: ['skipped'],
  LISTED: ['listed'],
  FAILED: ['failed'],
  UNIMPLEMENTED: ['unimplemented', 'failed'],
  INVALID_ARGUMENTS: ['invalid_arguments', 'failed'],
};

export class Report {
  readonly counts = Object.fromEntries(COUNTERS.map((counter) => [counter, 0])) as Record<Counter, number>;
  private readonly totalTime = { min: 0, mean: 0 };
  private readonly skipReasons = new Map<string, number>();
  /** The lines that --summary=failures repeats in the end. */
  private readonly failures: string[] = [];
  /** The template whose header was printed last. */
  private template?: string;

  constructor(private readonly write: (line: string) => void) {}

  add(benchCase: Case, outcome: Outcome, milliseconds: number): void {
    const { status, reason, verdict, performance, implementation = '' } = outcome;
    const index = this.counts.tests++;
    for (const counter of COUNTED_AS[status]) this.counts[counter]++;
    if (status === 'SKIPPED' && reason) this.skipReasons.set(reason, (this.skipReasons.get(reason) ?? 0) + 1);
    for (const fault of verdict?.faults ?? []) this.write(fault);

    // A case that was only timed has its performance line instead.
    if (status !== 'EXECUTED' || !performance) {
      const parts = [
        `${index}:${status}`,
        reason && `(${reason.replace(/\s+/g, ' ')})`,
        verdict?.errors && `(errors:${verdict.errors} total:${verdict.total})`,
        `(${Math.floor(milliseconds)} ms) __REPRO:`,
        implementation && `--impl=${implementation}`,
        ...benchCase.reproducer,
      ];
      const line = parts.filter(Boolean).join(' ');
      this.write(line);
      if (benchCase.common.summary === 'failures' && COUNTED_AS[status].includes('failed')) this.failures.push(line);
    }
    if (performance) {
      const { engine, 'perf-template': template } = benchCase.common;
      this.addPerformance(template, { ...benchCase, ...performance, index, engine, implementation });
    }
  }

  close(): void {
    if (this.failures.length > 0) this.write('Failed problems:');
    for (const line of this.failures) this.write(line);
    for (const [reason, count] of this.skipReasons) this.write(`${count} skipped: ${reason}`);
    this.write(COUNTERS.map((counter) => `${counter}:${this.counts[counter]}`).join(' '));
    if (this.template === undefined) return;
    this.write(`total perf: min(ms):${formatNumber(this.totalTime.min)} avg(ms):${formatNumber(this.totalTime.mean)}`);
  }

  private addPerformance(givenTemplate: string, record: PerfRecord): void {
    const template = expandTemplate(givenTemplate, record.driver);
    if (template !== this.template) {
      this.write(`Template entries: ${template}`);
      this.write(formatHeader(template));
      this.template = template;
    }
    this.write(formatRecord(template, record));
    this.totalTime.min += record.timing.min;
    this.totalTime.mean += record.timing.mean;
  }
}

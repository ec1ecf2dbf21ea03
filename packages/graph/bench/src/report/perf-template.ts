// --perf-template: its fields, and the lines that it gives.
import { describeValue, InvalidArgumentError } from '@tsdnn/core';
import type { Case } from '../input/cases.js';
import { formatSetting, type Setting } from '../input/option.js';
import type { Timing } from '../run/timing.js';

export interface Performance {
  readonly timing: Timing;
  /** The multiplications and additions of the contractions. */
  readonly operations?: number;
  readonly describeMilliseconds: number;
  readonly compileMilliseconds: number;
  readonly inputBytes: number;
  readonly outputBytes: number;
  /** Of a graph. */
  readonly scratchBytes?: number;
}

export interface PerfRecord extends Performance {
  readonly index: number;
  readonly driver: Case['driver'];
  readonly problem: Case['problem'];
  readonly settings: readonly Setting[];
  readonly reproducer: readonly string[];
  readonly engine: string;
  readonly implementation: string;
}

const FIELD = /%([-0+]?)([KMG]?)([^%]*)(%?)/g;

const STATISTICS = { '': 'min', '-': 'min', '0': 'mean', '+': 'max' } as const;
const HEADER_PREFIXES = { '': '', '-': 'min_', '0': 'avg_', '+': 'max_' } as const;
const UNITS = { '': 1, K: 1e3, M: 1e6, G: 1e9 } as const;

type Statistic = keyof typeof STATISTICS;
type Unit = keyof typeof UNITS;

/** `milliseconds` is the time of one run, by the field's statistic. */
type Field = (record: PerfRecord, milliseconds: number) => string | number;

/** The text of a driver's option, or nothing if this driver has no such option. */
function optionField(name: string): (record: PerfRecord) => string {
  return ({ settings }) => settings.find((setting) => setting.name === name)?.text ?? '';
}

const OPTION_FIELDS = 'alg axis ddt dir dt dtag flags group mb stag stat_tag tag wtag'.split(' ');

const FIELDS: Readonly<Record<string, Field>> = {
  ...Object.fromEntries(OPTION_FIELDS.map((name) => [name, optionField(name)])),
  sdt: (record) => optionField('sdt')(record) || optionField('dt')(record),
  bia_dt: ({ problem }) => (problem.tensors?.bias ?? problem.tensors?.diffBias)?.dtype ?? 'undef',
  attr: ({ settings }) =>
    settings
      .filter(({ name, isDefault }) => name.startsWith('attr-') && !isDefault)
      .map(formatSetting)
      .join(' '),
  desc: ({ problem }) => problem.descriptor,
  driver: ({ driver }) => driver.name,
  engine: ({ engine }) => engine,
  idx: ({ index }) => String(index),
  impl: ({ implementation }) => implementation,
  name: ({ problem }) => problem.name,
  prb: ({ reproducer }) => reproducer.join(' '),
  time: (_, milliseconds) => milliseconds,
  ops: ({ operations = 0 }) => operations,
  flops: ({ operations = 0 }, milliseconds) => (operations * 1000) / milliseconds,
  ibytes: ({ inputBytes }) => inputBytes,
  obytes: ({ outputBytes }) => outputBytes,
  iobytes: ({ inputBytes, outputBytes }) => inputBytes + outputBytes,
  scratchbytes: ({ scratchBytes }) => scratchBytes ?? '',
  rssbytes: () => process.resourceUsage().maxRSS * 1024,
  bw: ({ inputBytes, outputBytes }, milliseconds) => ((inputBytes + outputBytes) * 1000) / milliseconds,
  cpdtime: ({ describeMilliseconds }) => describeMilliseconds,
  cptime: ({ compileMilliseconds }) => compileMilliseconds,
  ctime: ({ describeMilliseconds, compileMilliseconds }) => describeMilliseconds + compileMilliseconds,
};

export function checkTemplate(template: string): string {
  for (const [field, , , name, closing] of template.matchAll(FIELD)) {
    if (!closing) throw new InvalidArgumentError('template', `${describeValue(field)} lacks its closing %`);
    if (!Object.hasOwn(FIELDS, name)) {
      const known = Object.keys(FIELDS).join(', ');
      throw new InvalidArgumentError('template', `${describeValue(field)} is not a field; expected one of ${known}`);
    }
  }
  return template;
}

/** Spells out `def` and `csv`. */
export function expandTemplate(template: string, driver: Case['driver']): string {
  if (template !== 'def' && template !== 'csv') return template;
  const problem = template === 'def' ? '%prb%' : `${driver.csvFields},%attr%,%desc%`;
  return `perf,%engine%,%impl%,%name%,${problem},%Gops%,%+ctime%,%-time%,%-Gflops%,%0time%,%0Gflops%`;
}

export function formatHeader(template: string): string {
  return template.replace(FIELD, (_, statistic: Statistic, unit, name) => HEADER_PREFIXES[statistic] + unit + name);
}

export function formatRecord(template: string, record: PerfRecord): string {
  return template.replace(FIELD, (_, statistic: Statistic, unit: Unit, name: string) => {
    const value = FIELDS[name](record, record.timing[STATISTICS[statistic]]);
    return typeof value === 'number' ? formatNumber(value / UNITS[unit]) : value;
  });
}

/** Six significant digits, like C's %g. */
export function formatNumber(value: number): string {
  return String(Number(value.toPrecision(6)));
}

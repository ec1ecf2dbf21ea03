// The figures of a kernel, as the terminal's table and the page's both show them.
import type { ExplainedKernel, Totals } from './explanation.js';

export type Figures = Omit<Totals, 'ops' | 'runMicroseconds'>;

export interface Column {
  readonly title: string;
  readonly meaning: string;
  measure(figures: Figures, totals: Totals): number;
  format(value: number): string;
}

/** Three digits, in the largest unit that leaves one before the point. */
function inUnits(units: readonly string[], ratio: number): (value: number) => string {
  return (value) => {
    const step = Math.max(
      0,
      units.findLastIndex((_, at) => value >= ratio ** at),
    );
    return `${threeDigits(value / ratio ** step)} ${units[step]}`;
  };
}

function threeDigits(value: number): string {
  return value === 0 ? '0' : value.toFixed(value >= 100 ? 0 : value >= 10 ? 1 : 2);
}

export const formatTime = inUnits(['µs', 'ms', 's'], 1000);
export const formatOperations = inUnits(['FLOP', 'kFLOP', 'MFLOP', 'GFLOP', 'TFLOP'], 1000);
const formatLargeBytes = inUnits(['B', 'KiB', 'MiB', 'GiB'], 1024);

export function formatBytes(bytes: number): string {
  return bytes < 1024 ? `${bytes} B` : formatLargeBytes(bytes);
}

/** A coarse clock may give a time of 0. */
export function ratioOf(part: number, whole: number): number {
  return whole > 0 ? part / whole : 0;
}

export const COLUMNS: readonly Column[] = [
  {
    title: 'Time',
    meaning: 'The median of several runs',
    measure: ({ microseconds }) => microseconds,
    format: formatTime,
  },
  {
    title: 'Share',
    meaning: "Of all the kernels' time",
    measure: ({ microseconds }, totals) => ratioOf(microseconds, totals.microseconds),
    format: (share) => `${(100 * share).toFixed(1)}%`,
  },
  {
    title: 'GFLOP/s',
    meaning: 'A multiply-add counts as two operations, and an element-wise function as one',
    measure: ({ operations, microseconds }) => ratioOf(operations, microseconds) / 1000,
    format: threeDigits,
  },
  {
    title: 'GB/s',
    meaning: 'Bytes read and written, each counted once',
    measure: ({ bytesRead, bytesWritten, microseconds }) => ratioOf(bytesRead + bytesWritten, microseconds) / 1000,
    format: threeDigits,
  },
  { title: 'Read', meaning: 'With the weights', measure: ({ bytesRead }) => bytesRead, format: formatBytes },
  { title: 'Written', meaning: 'Its results', measure: ({ bytesWritten }) => bytesWritten, format: formatBytes },
  {
    title: 'Scratch',
    meaning: 'The intermediate tensors that are alive while it runs',
    measure: ({ scratchBytes }) => scratchBytes,
    format: formatBytes,
  },
];

/** The kinds of a kernel's ops, its main one first, such as `Conv, Add ×2, Relu`. A label starts with its op's kind. */
export function summarizeOps({ label, ops }: ExplainedKernel): string {
  const kindOf = (op: string): string => op.split(' ')[0];
  const counts = new Map(ops.includes(label) ? [[kindOf(label), 0]] : []);
  for (const kind of ops.map(kindOf)) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  return [...counts].map(([kind, count]) => (count > 1 ? `${kind} ×${count}` : kind)).join(', ') || 'copy';
}

export function familyOf({ name }: ExplainedKernel): string {
  return name.split('_')[0];
}

// A speed target, and how a race's rows are held against it.
import { formatNumber, geometricMean, type NamedRow } from '../results.js';

export interface Target {
  readonly title: string;
  /** The least figure that meets it. */
  readonly least: number;
  /** Nothing if no row bears on it. */
  figure(rows: readonly NamedRow[]): number | undefined;
}

export interface Verdict {
  readonly section: string;
  readonly title: string;
  readonly least: number;
  readonly figure: number | undefined;
  readonly isMissed: boolean;
}

/** A row's figure, or nothing if the target leaves the row out. Above 1, tsdnn is better. */
export type Score = (row: NamedRow) => number | undefined;

function summarizing(summary: (scores: number[]) => number, title: string, least: number, score: Score): Target {
  return {
    title,
    least,
    figure(rows): number | undefined {
      const scores = rows.flatMap((row) => score(row) ?? []);
      return scores.length > 0 ? summary(scores) : undefined;
    },
  };
}

const ratioOf: Score = ({ ratio }) => ratio;

export function meanAtLeast(least: number, title = 'geometric mean', score: Score = ratioOf): Target {
  return summarizing(geometricMean, title, least, score);
}

export function lowestAtLeast(least: number, title = 'lowest', score: Score = ratioOf): Target {
  return summarizing((scores) => Math.min(...scores), title, least, score);
}

export function judge(section: string, target: Target, rows: readonly NamedRow[]): Verdict {
  const { title, least } = target;
  const figure = target.figure(rows);
  return { section, title, least, figure, isMissed: figure !== undefined && figure < least };
}

export function formatVerdict({ section, title, least, figure, isMissed }: Verdict): string {
  const outcome = figure === undefined ? '' : isMissed ? 'MISSED' : 'met';
  const cells = [formatNumber(figure), least > 0 ? String(least) : '-', outcome];
  return `${cells.map((cell) => cell.padStart(8)).join(' ')}  ${section}: ${title}`;
}

// Where commands print, and how they lay text out.
import type { Progress } from '@tsdnn/bench';
import { type DataType, formatShape, type Shape } from '@tsdnn/core';

/** Each method takes one or more lines, without the last one's end. */
export interface Terminal {
  write(text: string): void;
  writeError(text: string): void;
  /** For work of `total` steps. Absent unless standard error is a terminal. */
  startProgress?(total: number): Progress;
}

/** Names come from files. Escaped, their control characters can neither break a line nor steer the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

export function formatType({ dtype, shape }: { readonly dtype: DataType; readonly shape: Shape }): string {
  return `${dtype} ${formatShape(shape)}`;
}

/** The first `numberColumns` are aligned on the right. */
export function formatTable(rows: readonly (readonly string[])[], numberColumns = 0): string {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  }
  const pad = (cell: string, column: number): string =>
    cell[column < numberColumns ? 'padStart' : 'padEnd'](widths[column]);
  const lines = cells.map((row) => row.map(pad).join('  '));
  return lines.map((line) => line.trimEnd()).join('\n');
}

// An explanation for the terminal.
import { formatTable, formatType } from '../terminal.js';
import { COLUMNS, type Figures, familyOf, formatBytes, formatOperations, formatTime, summarizeOps } from './columns.js';
import type { Explanation } from './explanation.js';

export function formatReport({ engine, device, inputs, outputs, totals, kernels }: Explanation): string {
  const figures = (of: Figures): string[] => COLUMNS.map((column) => column.format(column.measure(of, totals)));
  const heading = formatTable([
    ['engine', `${engine} (${device})`],
    ...inputs.map((port) => ['input', `${port.name}  ${formatType(port)}`]),
    ...outputs.map((port) => ['output', `${port.name}  ${formatType(port)}`]),
  ]);
  const table = formatTable(
    [
      ['#', ...COLUMNS.map(({ title }) => title), 'Kernel', 'Ops'],
      ...kernels.map((kernel, at) => [
        `${at}`,
        ...figures(kernel),
        familyOf(kernel),
        `${summarizeOps(kernel)}  (${kernel.label})`,
      ]),
      ['all', ...figures(totals)],
    ],
    1 + COLUMNS.length,
  );
  const summary = [
    `${totals.ops} ops in ${kernels.length} kernels`,
    formatOperations(totals.operations),
    `${formatBytes(totals.constantBytes)} of weights`,
    `a whole run takes ${formatTime(totals.runMicroseconds)}`,
  ];
  return [heading, table, summary.join(', ')].join('\n\n');
}

/** JSON escapes only the first 32 control characters by itself. */
export function formatJson(explanation: Explanation): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(explanation, undefined, 2).replace(/[\x7f-\x9f]/g, escaped);
}

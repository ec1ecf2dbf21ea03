// An explanation as one page, which loads nothing.
import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import { formatType } from '../terminal.js';
import { COLUMNS, familyOf, formatBytes, formatOperations, formatTime, ratioOf, summarizeOps } from './columns.js';
import type { ExplainedKernel, Explanation, Totals } from './explanation.js';
import { html, Markup } from './markup.js';
import { SCRIPT, STYLE } from './page-assets.js';
import { drawPicture } from './picture.js';
import { drawTimeline } from './timeline.js';

function hashOf(text: string): string {
  return `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
}

const POLICY = `default-src 'none'; style-src ${hashOf(STYLE)}; script-src ${hashOf(SCRIPT)}`;

function summary({ totals, kernels }: Explanation): Markup[] {
  const figures = [
    [formatTime(totals.runMicroseconds), 'a whole run'],
    [`${kernels.length} kernels`, `from ${totals.ops} ops`],
    [
      `${formatOperations(ratioOf(totals.operations, totals.microseconds) * 1e6)}/s`,
      formatOperations(totals.operations),
    ],
    [formatBytes(totals.constantBytes), 'weights'],
    [formatBytes(totals.scratchBytes), 'scratch at most'],
  ];
  return figures.map(([value, caption]) => html`<div><b>${value}</b><span class="faint">${caption}</span></div>`);
}

function legend({ kernels, totals }: Explanation): Markup[] {
  const times = new Map<string, number>();
  for (const kernel of kernels) times.set(familyOf(kernel), (times.get(familyOf(kernel)) ?? 0) + kernel.microseconds);
  return [...times]
    .sort(([, first], [, second]) => second - first)
    .map(
      ([family, time]) =>
        html`<span class="key ${family}">${family} ${Math.round(100 * ratioOf(time, totals.microseconds))}%</span>`,
    );
}

function row(kernel: ExplainedKernel, at: number, totals: Totals): Markup {
  const cells = COLUMNS.map((column) => {
    const value = column.measure(kernel, totals);
    return html`<td data-value="${String(value)}">${column.format(value)}</td>`;
  });
  return html`<tr class="${familyOf(kernel)}" data-kernel="${at}" tabindex="0"><td data-value="${at}">${at}</td>
<td class="ops"><div class="key">${summarizeOps(kernel)} <span class="faint">${kernel.label}</span></div>
<ul><li class="faint">${kernel.name}</li>${kernel.ops.map((op) => html`<li>${op}</li>`)}</ul></td>${cells}</tr>`;
}

export function formatPage(explanation: Explanation): string {
  const { file, engine, device, inputs, totals, kernels } = explanation;
  const given = inputs.map((port) => ` · ${port.name} ${formatType(port)}`);
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<title>${basename(file)} · tsdnn explain</title>
<style>${new Markup(STYLE)}</style>
<header>
<div class="title"><h1>${basename(file)}</h1><span class="faint">${engine} (${device})${given}</span></div>
${summary(explanation)}
</header>
<section id="timeline">
<div class="caption"><h2>Timeline</h2>${legend(explanation)}<span class="key memory">scratch memory</span></div>
${drawTimeline(explanation)}
</section>
<main>
<section id="picture">${drawPicture(explanation)}</section>
<section id="kernels"><table>
<thead><tr><th aria-sort="ascending"><button>#</button></th>
<th class="ops"><input type="search" placeholder="Find an op or a name" aria-label="Find an op or a name"></th>
${COLUMNS.map(({ title, meaning }) => html`<th title="${meaning}"><button>${title}</button></th>`)}</tr></thead>
<tbody>${kernels.map((kernel, at) => row(kernel, at, totals))}</tbody>
</table></section>
</main>
<script>${new Markup(SCRIPT)}</script>
</html>
`.source;
}

// The kernels one after the other along a time axis, above the scratch memory that is alive.
import { familyOf, formatBytes, formatTime, ratioOf, summarizeOps } from './columns.js';
import type { Explanation } from './explanation.js';
import { html, type Markup } from './markup.js';

const [KERNELS_HEIGHT, SCRATCH_HEIGHT, GAP, AXIS_HEIGHT] = [34, 30, 6, 18];
const BASE = KERNELS_HEIGHT + GAP + SCRATCH_HEIGHT;
const MOST_TICKS = 10;

/** Round times, from 0 to a little before the end. */
function ticksUpTo(end: number): number[] {
  if (end <= 0) return [];
  const decade = 10 ** Math.floor(Math.log10(end / MOST_TICKS));
  const step = [1, 2, 5, 10].map((factor) => factor * decade).find((size) => end / size <= MOST_TICKS) as number;
  return Array.from({ length: Math.round(end / step) }, (_, at) => at * step);
}

export function drawTimeline({ kernels, totals }: Explanation): Markup {
  const percent = (microseconds: number): number => 100 * ratioOf(microseconds, totals.microseconds);
  let end = 0;
  const spans = kernels.map((kernel, at) => {
    const [x, width] = [percent(end), percent(kernel.microseconds)];
    end += kernel.microseconds;
    const scratch = SCRATCH_HEIGHT * ratioOf(kernel.scratchBytes, totals.scratchBytes);
    return html`<g class="${familyOf(kernel)}" data-kernel="${at}">
<title>#${at} ${summarizeOps(kernel)}: ${formatTime(kernel.microseconds)}, ${formatBytes(kernel.scratchBytes)} of scratch</title>
<rect class="span" x="${x}%" width="${width}%" height="${KERNELS_HEIGHT}"/>
<rect class="scratch" x="${x}%" y="${BASE - scratch}" width="${width}%" height="${scratch}"/></g>`;
  });
  const ticks = ticksUpTo(totals.microseconds).map(
    (time) => html`<line class="tick" x1="${percent(time)}%" x2="${percent(time)}%" y1="${BASE}" y2="${BASE + 14}"/>
<text class="faint" x="${percent(time)}%" dx="4" y="${BASE + 13}">${formatTime(time)}</text>`,
  );
  return html`<svg width="100%" height="${BASE + AXIS_HEIGHT}" role="img" aria-label="The timeline">${spans}${ticks}</svg>`;
}

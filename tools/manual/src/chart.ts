// Draws docs/speed.svg from the first table of the performance page, so that its figures are written only there.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom';
import { partsOf, ROOT } from './pages.js';

const INK = '#1f2328';
const AHEAD = '#2f6fb5';
const BEHIND = '#c0602a';

const [{ header, rows }] = partsOf('docs/performance.md', 'table');
const bars = rows.map((row) => {
  const cell = (title: string): string => row[header.findIndex(({ text }) => text === title)].text.replaceAll('`', '');
  return { label: `${cell('Engine')}: ${cell('Problems')}, against ${cell('Peer')}`, ratio: Number(cell('Ratio')) };
});

const chart = Plot.plot({
  document: parseHTML('<html></html>').document,
  width: 900,
  height: 70 + 26 * bars.length,
  marginLeft: 500,
  marginRight: 50,
  marginBottom: 45,
  // On this scale, half as fast and twice as fast are bars of one length.
  x: {
    type: 'log',
    base: 2,
    label: "The peer's time over tsdnn's",
    labelArrow: false,
    grid: true,
    tickFormat: (ratio) => `${ratio}×`,
  },
  y: { label: null, domain: bars.map(({ label }) => label), tickSize: 0 },
  marks: [
    Plot.barX(bars, { y: 'label', x1: 1, x2: 'ratio', fill: ({ ratio }) => (ratio >= 1 ? AHEAD : BEHIND), inset: 2 }),
    Plot.text(bars, {
      y: 'label',
      x: ({ ratio }) => Math.max(ratio, 1),
      text: ({ ratio }) => `${ratio}`,
      dx: 6,
      textAnchor: 'start',
    }),
    Plot.ruleX([1]),
  ],
});
chart.setAttribute('style', `color: ${INK}; background: white; font-size: 13px`);
chart.setAttribute('xmlns', 'http://www.w3.org/2000/svg');
writeFileSync(join(ROOT, 'docs/speed.svg'), `${chart.outerHTML}\n`);

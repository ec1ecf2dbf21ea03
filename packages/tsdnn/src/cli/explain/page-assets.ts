// The page's style sheet and script. Nothing from a model enters them.

export const STYLE = `
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --ink: #1c2330; --faint: #667085; --line: #dde1e7; --hue: #8a93a3 }
@media (prefers-color-scheme: dark) { :root { --page: #12151b; --card: #1b2029; --ink: #e4e8ef; --faint: #98a2b3; --line: #313947 } }
.contract { --hue: #3b7dd8 } .pipeline, .attention { --hue: #9463d6 } .reduce { --hue: #16a085 } .map { --hue: #e39029 }
* { box-sizing: border-box }
body { margin: 0; padding: 16px; height: 100vh; display: flex; flex-direction: column; gap: 12px;
  background: var(--page); color: var(--ink); font: 13px/1.4 system-ui, sans-serif; font-variant-numeric: tabular-nums }
header, .caption { display: flex; flex-wrap: wrap; align-items: center; gap: 4px 32px }
header b { display: block; font-size: 18px }
h1, h2 { margin: 0; font-size: 20px } h2 { font-size: 13px; margin-right: auto }
.title { flex: 1 1 280px; min-width: 0 }
.title > *, td.ops div { display: block; overflow: hidden; white-space: nowrap; text-overflow: ellipsis }
.faint { color: var(--faint) }
section { background: var(--card); border: 1px solid var(--line); border-radius: 8px; overflow: auto }
#timeline { flex: none; padding: 10px 14px 4px } .caption { gap: 4px 16px; margin-bottom: 8px }
main { flex: 1; min-height: 0; display: grid; grid-template-columns: minmax(260px, 2fr) minmax(0, 3fr); gap: 12px }
@media (max-width: 900px) { main { grid-template: 1fr 2fr / minmax(0, 1fr) } }
.key::before { content: ''; display: inline-block; width: 9px; height: 9px; margin-right: 6px; border-radius: 2px; background: var(--hue) }
.memory::before { opacity: 0.5 }
[data-kernel] { cursor: pointer }
svg { display: block; margin: auto } text { fill: var(--ink); font-size: 12px } text.faint { fill: var(--faint); font-size: 11px }
.span { fill: var(--hue); stroke: var(--card); stroke-width: 0.75 } .tick { stroke: var(--line) }
.scratch { fill: #8a93a3; opacity: 0.5; shape-rendering: crispEdges }
g:hover > .span { opacity: 0.7 } .chosen > .span, .chosen > .scratch { fill: var(--ink) }
.box { fill: color-mix(in srgb, var(--hue) 11%, var(--card)); stroke: color-mix(in srgb, var(--hue) 55%, var(--card)) }
.chosen > .box { stroke: var(--ink); stroke-width: 2 } .bar { fill: var(--hue) }
.edge { fill: none; stroke: var(--faint); marker-end: url(#head) } marker { fill: var(--faint) }
table { width: 100%; min-width: 720px; border-collapse: separate; border-spacing: 0 }
th, td { padding: 5px 9px; border-bottom: 1px solid var(--line); text-align: right; vertical-align: top; white-space: nowrap }
th { position: sticky; top: 0; background: var(--card); vertical-align: middle }
.ops { width: 100%; max-width: 0; text-align: left }
button { all: unset; cursor: pointer } button:focus-visible { outline: auto }
[aria-sort=ascending] button::after { content: ' ↑' } [aria-sort=descending] button::after { content: ' ↓' }
input { width: 100%; padding: 3px 8px; border: 1px solid var(--line); border-radius: 5px; background: var(--page); font: inherit; font-weight: 400 }
tbody tr:hover, tr.chosen { background: color-mix(in srgb, var(--hue) 12%, var(--card)) }
ul { display: none; margin: 4px 0; padding-left: 15px; list-style: none; white-space: normal; overflow-wrap: anywhere }
.chosen ul { display: block } .chosen div .faint { display: none } g.unmatched { opacity: 0.2 } tr.unmatched { display: none }
`;

export const SCRIPT = `
const all = (selector) => [...document.querySelectorAll(selector)];
const body = document.querySelector('tbody');
const rows = [...body.rows];
const marks = all('[data-kernel]');

function choose({ target }) {
  const clicked = target.closest('[data-kernel]');
  if (!clicked) return;
  for (const mark of marks) mark.classList.toggle('chosen', mark.dataset.kernel === clicked.dataset.kernel);
  for (const mark of all('main .chosen')) if (mark !== clicked) mark.scrollIntoView({ block: 'center', inline: 'center' });
}
addEventListener('click', choose);
addEventListener('keydown', (event) => event.key === 'Enter' && choose(event));

for (const button of all('th button')) {
  button.addEventListener('click', () => {
    const header = button.parentElement;
    const rises = header.ariaSort === 'descending' || (!header.ariaSort && header.cellIndex === 0);
    for (const other of all('th')) other.ariaSort = null;
    header.ariaSort = rises ? 'ascending' : 'descending';
    const valueOf = (row) => row.cells[header.cellIndex].dataset.value * (rises ? 1 : -1);
    body.append(...[...rows].sort((first, second) => valueOf(first) - valueOf(second)));
  });
}

document.querySelector('input').addEventListener('input', ({ target }) => {
  const matches = rows.map((row) => row.cells[1].textContent.toLowerCase().includes(target.value.toLowerCase()));
  for (const mark of marks) mark.classList.toggle('unmatched', !matches[mark.dataset.kernel]);
});

const picture = document.querySelector('#picture');
picture.querySelector('.port')?.scrollIntoView({ block: 'nearest', inline: 'center' });
`;

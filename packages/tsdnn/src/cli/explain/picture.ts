// The graph of kernels as an SVG picture, from top to bottom.
import { type Edge, type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from '@dagrejs/dagre';
import { formatType } from '../terminal.js';
import { familyOf, formatTime, ratioOf, summarizeOps } from './columns.js';
import type { ExplainedKernel, Explanation } from './explanation.js';
import { html, type Markup } from './markup.js';
import type { Port } from './subject.js';

/** Beyond this, laying out takes many seconds, and nobody could follow the picture. */
const MOST_KERNELS = 1000;

const [WIDTH, HEIGHT, PADDING] = [184, 40, 10];
const SPACING = { nodesep: 14, edgesep: 12, ranksep: 20, marginx: 16, marginy: 16 };

/** A picture that is wider than a typical pane shrinks, as far as its text stays legible. */
const [PANE_WIDTH, LEAST_SCALE] = [440, 0.7];

/** As many as fit a box. */
const MOST_CHARACTERS = 24;

function shortened(text: string): string {
  const characters = [...text];
  return characters.length > MOST_CHARACTERS ? `${characters.slice(0, MOST_CHARACTERS - 1).join('')}…` : text;
}

function box(title: string, subtitle: string, radius: number): Markup {
  return html`<title>${title}</title><rect class="box" width="${WIDTH}" height="${HEIGHT}" rx="${radius}"/>
<text x="${PADDING}" y="16">${shortened(title)}</text><text class="faint" x="${PADDING}" y="31">${shortened(subtitle)}</text>`;
}

/** The bar at its foot compares its time with the slowest kernel's. */
function kernelBox(kernel: ExplainedKernel, at: number, slowest: number): Markup {
  const bar = (WIDTH - 2 * PADDING) * ratioOf(kernel.microseconds, slowest);
  return html`<g class="${familyOf(kernel)}" data-kernel="${at}">
${box(summarizeOps(kernel), `#${at} · ${formatTime(kernel.microseconds)}`, 6)}
<rect class="bar" x="${PADDING}" y="${HEIGHT - 5}" width="${bar}" height="2.5" rx="1"/></g>`;
}

function portBox(port: Port): Markup {
  return html`<g class="port">${box(port.name, formatType(port), PADDING + 4)}</g>`;
}

/** A curve that is guided by the inner points. */
function arrow(points: readonly Point[]): Markup {
  const [first, last] = [points[0], points[points.length - 1]];
  const bends = points.slice(1, -1).map(({ x, y }, at) => {
    const next = points[at + 2];
    return html`Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  return html`<path class="edge" d="M${first.x} ${first.y}${bends}L${last.x} ${last.y}"/>`;
}

export function drawPicture({ inputs, outputs, kernels }: Explanation): Markup {
  if (kernels.length > MOST_KERNELS) return html`<p class="faint">A picture has at most ${MOST_KERNELS} kernels.</p>`;
  const slowest = Math.max(...kernels.map(({ microseconds }) => microseconds));
  const boxes = new Map<string, Markup>([
    ...inputs.map((port) => [`input ${port.name}`, portBox(port)] as const),
    ...kernels.map((kernel, at) => [`kernel ${at}`, kernelBox(kernel, at, slowest)] as const),
    ...outputs.map((port) => [`output ${port.name}`, portBox(port)] as const),
  ]);
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>().setGraph({ ...SPACING });
  for (const id of boxes.keys()) graph.setNode(id, { width: WIDTH, height: HEIGHT });
  const connect = (from: string, to: string): unknown =>
    boxes.has(from) && boxes.has(to) && graph.setEdge(from, to, {});
  for (const [at, kernel] of kernels.entries()) {
    for (const name of kernel.inputs) connect(`input ${name}`, `kernel ${at}`);
    for (const source of kernel.sources) connect(`kernel ${source}`, `kernel ${at}`);
    for (const name of kernel.outputs) connect(`kernel ${at}`, `output ${name}`);
  }
  layout(graph);

  const { width = 0, height = 0 } = graph.graph();
  const placed = [...boxes].map(([id, content]) => {
    const { x = 0, y = 0 } = graph.node(id);
    return html`<g transform="translate(${x - WIDTH / 2} ${y - HEIGHT / 2})">${content}</g>`;
  });
  const scale = Math.max(LEAST_SCALE, Math.min(1, PANE_WIDTH / width));
  return html`<svg width="${scale * width}" height="${scale * height}" viewBox="0 0 ${width} ${height}" role="img" aria-label="The graph of kernels">
<marker id="head" viewBox="0 0 6 6" refX="6" refY="3" markerWidth="5" markerHeight="5" orient="auto"><path d="M0 0L6 3L0 6z"/></marker>
${graph.edges().map((edge: Edge) => arrow(graph.edge(edge).points ?? []))}${placed}</svg>`;
}

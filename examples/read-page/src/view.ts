// What the page shows: the picture with its lines drawn on it, the progress, the text and the times.
import type { Line } from './page-reader.js';

/** Small pictures are drawn larger, so that the labels are sharp. */
const CANVAS_WIDTH = 1400;

/** In pixels of the canvas. */
const LABEL = { smallest: 16, largest: 30, padding: 8 };
const OUTLINE = 3;

export function element<Type extends HTMLElement>(id: string): Type {
  return document.getElementById(id) as Type;
}

export function showStatus(state: 'working' | 'done' | 'failed', message: string, fraction?: number): void {
  const [status, progress] = [element('status'), element<HTMLProgressElement>('progress')];
  status.textContent = message;
  status.dataset.state = state;
  progress.hidden = state !== 'working';
  if (fraction === undefined) progress.removeAttribute('value');
  else progress.value = fraction;
  element('result').hidden = state !== 'done';
}

export function showPicture(picture: OffscreenCanvas, lines: readonly Line[] = []): void {
  const canvas = element<HTMLCanvasElement>('picture');
  const scale = CANVAS_WIDTH / Math.max(picture.width, picture.height / 2);
  [canvas.width, canvas.height] = [Math.ceil(picture.width * scale), Math.ceil(picture.height * scale)];
  canvas.hidden = false;
  element('hint').hidden = true;

  const context = canvas.getContext('2d') as CanvasRenderingContext2D;
  const accent = getComputedStyle(canvas).getPropertyValue('--accent');
  context.drawImage(picture, 0, 0, canvas.width, canvas.height);
  context.strokeStyle = accent;
  context.lineWidth = OUTLINE;
  context.textBaseline = 'middle';
  for (const { box, text } of lines) {
    const [x, y, width, height] = [box.x, box.y, box.width, box.height].map((length) => length * scale);
    context.strokeRect(x, y, width, height);
    const size = Math.min(Math.max(height / 2, LABEL.smallest), LABEL.largest);
    context.font = `${size}px system-ui, sans-serif`;
    const labelHeight = size + LABEL.padding;
    const top = Math.max(0, y - labelHeight);
    context.fillStyle = accent;
    context.fillRect(x - OUTLINE / 2, top, context.measureText(text).width + 2 * LABEL.padding, labelHeight);
    context.fillStyle = 'white';
    context.fillText(text, x + LABEL.padding, top + labelHeight / 2);
  }
}

export function showResult(lines: readonly Line[], timings: ReadonlyMap<string, number>): void {
  const create = (tag: string, textContent: string): HTMLElement =>
    Object.assign(document.createElement(tag), { textContent });
  element('lines').replaceChildren(...lines.map(({ text }) => create('li', text)));
  const rows = Array.from(timings, ([step, time]) => [create('dt', step), create('dd', `${time.toFixed(0)} ms`)]);
  element('timings').replaceChildren(...rows.flat());
}

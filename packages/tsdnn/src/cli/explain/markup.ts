// HTML in which whatever is interpolated stays text, unless it is markup already.
import { printable } from '../terminal.js';

export class Markup {
  constructor(readonly source: string) {}
}

type Content = Markup | string | number | readonly Content[];

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (typeof content === 'object') return content.map(sourceOf).join('');
  if (typeof content === 'number') return String(Number(content.toFixed(3)));
  return printable(content).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** Attributes' values must be in quotes. */
export function html(parts: TemplateStringsArray, ...contents: readonly Content[]): Markup {
  return new Markup(String.raw({ raw: parts }, ...contents.map(sourceOf)));
}

// The text that identifies a problem's kernel, and the order in which the kernel takes its buffers.
import { SymbolicExtent } from './extent.js';
import type { Work } from './pipeline.js';
import type { ProgramBuffer } from './view.js';

export interface ProblemKey {
  /** Equal for problems that differ only in which buffers they use. */
  readonly text: string;
  readonly buffers: readonly ProgramBuffer[];
}

/** Walks every field, so that a new one can never be left out of the key. */
export function keyOf(work: Work): ProblemKey {
  const buffers: ProgramBuffer[] = [];
  const seen = new Map<object, number>();
  const describe = (value: unknown): string => {
    if (typeof value !== 'object' || value instanceof SymbolicExtent) return Object.is(value, -0) ? '-0' : `${value}`;
    if (Array.isArray(value)) return `[${value.map(describe).join()}]`;
    const fields = value as Record<string, unknown>;
    if (seen.has(fields)) return `#${seen.get(fields)}`;
    seen.set(fields, seen.size);
    if ('byteLength' in fields && fields.kind !== 'local') return `buffer${buffers.push(value as ProgramBuffer)}`;
    let text = '{';
    for (const name in fields) text += `${name}:${describe(fields[name])};`;
    return `${text}}`;
  };
  return { text: describe(work), buffers };
}

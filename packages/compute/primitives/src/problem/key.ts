// The text that identifies a problem's kernel, and the order in which the kernel takes its buffers.
import { SymbolicExtent } from './extent.js';
import type { Work } from './pipeline.js';
import type { ProgramBuffer } from './view.js';

export interface ProblemKey {
  /** Equal for problems that differ only in which buffers they use. */
  readonly text: string;
  readonly buffers: readonly ProgramBuffer[];
}

/** A kernel's context asks again, and work never changes. */
const keys = new WeakMap<Work, ProblemKey>();

/** Walks every field, so that a new one can never be left out of the key. */
export function keyOf(work: Work): ProblemKey {
  const known = keys.get(work);
  if (known) return known;
  const walk = new KeyWalk();
  const key = { text: walk.describe(work), buffers: walk.buffers };
  keys.set(work, key);
  return key;
}

class KeyWalk {
  readonly buffers: ProgramBuffer[] = [];
  private readonly seen = new Map<object, number>();

  describe(value: unknown): string {
    if (typeof value !== 'object') return Object.is(value, -0) ? '-0' : `${value}`;
    if (Array.isArray(value)) return this.describeList(value);
    if (value instanceof SymbolicExtent) return value.key;
    const fields = value as Record<string, unknown>;
    const number = this.seen.get(fields);
    if (number !== undefined) return `#${number}`;
    this.seen.set(fields, this.seen.size);
    if (fields.byteLength !== undefined && fields.kind !== 'local') {
      return `buffer${this.buffers.push(value as ProgramBuffer)}`;
    }
    let text = '{';
    for (const name in fields) text += `${name}:${this.describe(fields[name])};`;
    return `${text}}`;
  }

  private describeList(items: readonly unknown[]): string {
    let text = '[';
    for (let at = 0; at < items.length; at++) text += `${this.describe(items[at])},`;
    return `${text}]`;
  }
}

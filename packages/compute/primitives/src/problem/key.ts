// The text that identifies a problem's kernel, and the order in which the kernel takes its buffers.
import type { Expression } from './expression.js';
import { SymbolicExtent } from './extent.js';
import type { Work } from './pipeline.js';
import type { ProgramBuffer } from './view.js';

type Literal = Extract<Expression, { kind: 'constant' }>;

export interface ProblemKey {
  /** Equal for problems that differ only in which buffers they use. */
  readonly text: string;
  readonly buffers: readonly ProgramBuffer[];
  /** The text without the values of the float constants, which are the `literals`. */
  readonly form: string;
  readonly literals: readonly Literal[];
}

/** A kernel's context asks again, and work never changes. */
const keys = new WeakMap<Work, ProblemKey>();

/** Walks every field, so that a new one can never be left out of the key. */
export function keyOf(work: Work): ProblemKey {
  const known = keys.get(work);
  if (known) return known;
  const walk = new KeyWalk();
  const form = walk.describe(work);
  const { buffers, literals } = walk;
  // Caches keep the text, and joining makes it one object in place of a tree of its pieces.
  const text = [form, walk.describe(literals.map(({ value }) => value))].join('');
  const key = { text, buffers, form: text.slice(0, form.length), literals };
  keys.set(work, key);
  return key;
}

class KeyWalk {
  readonly buffers: ProgramBuffer[] = [];
  readonly literals: Literal[] = [];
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
      // A kernel may read a constant before earlier launches have ended.
      return `${fields.kind === 'constant' ? 'fixed' : 'buffer'}${this.buffers.push(value as ProgramBuffer)}`;
    }
    if (fields.kind === 'constant' && fields.type === 'f32') return `literal${this.literals.push(value as Literal)}`;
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

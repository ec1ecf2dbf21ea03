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
  walk.visit(work);
  const { parts, buffers, literals } = walk;
  const values = literals.map(({ value }) => `;${spell(value)}`).join('');
  parts.push(values);
  // Caches keep the text, and joining makes it one object in place of a tree of its pieces.
  const text = parts.join();
  const key = { text, buffers, form: text.slice(0, text.length - values.length), literals };
  keys.set(work, key);
  return key;
}

function spell(value: unknown): string | number {
  return typeof value !== 'number' ? `${value}` : Object.is(value, -0) ? '-0' : value;
}

class KeyWalk {
  readonly parts: (string | number)[] = [];
  readonly buffers: ProgramBuffer[] = [];
  readonly literals: Literal[] = [];
  private readonly seen = new Map<object, number>();

  visit(value: unknown): void {
    const { parts } = this;
    if (typeof value !== 'object') parts.push(spell(value));
    else if (value instanceof SymbolicExtent) parts.push(value.key);
    else if (!Array.isArray(value)) this.visitObject(value as Record<string, unknown>);
    else {
      parts.push('[');
      for (let at = 0; at < value.length; at++) this.visit(value[at]);
      parts.push(']');
    }
  }

  private visitObject(fields: Record<string, unknown>): void {
    const { parts, seen } = this;
    const number = seen.get(fields);
    if (number !== undefined) {
      parts.push('#', number);
      return;
    }
    seen.set(fields, seen.size);
    if (fields.byteLength !== undefined && fields.kind !== 'local') {
      // A kernel may read a constant before earlier launches have ended.
      parts.push(fields.kind === 'constant' ? '#fixed' : '#buffer');
      this.buffers.push(fields as ProgramBuffer);
    } else if (fields.kind === 'constant' && fields.type === 'f32') {
      parts.push('#literal');
      this.literals.push(fields as Literal);
    } else {
      parts.push('{');
      for (const name in fields) {
        parts.push(name);
        this.visit(fields[name]);
      }
      parts.push('}');
    }
  }
}

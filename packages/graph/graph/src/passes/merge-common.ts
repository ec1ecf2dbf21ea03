// Common subexpressions: nodes that do the same to the same inputs become one.
import { extent } from '@tsdnn/primitives/lowering';
import type { Node } from '../nodes/node.js';
import type { Rule } from './rewrite.js';

/** Exporters repeat scalars and short lists freely. Larger constants are told apart by identity. */
const MAX_COMPARED_BYTES = 64;

/** JSON alone would lose the infinities, NaN and the sign of zero. */
function spell(_: string, value: unknown): unknown {
  if (Object.is(value, -0)) return '-0';
  return typeof value === 'number' || value instanceof extent.SymbolicExtent ? String(value) : value;
}

function describe({ op }: Node): string | undefined {
  if (op.kind === 'lowered') return op.key;
  if (op.kind !== 'constant') return JSON.stringify(op, spell);
  return op.constant.byteLength <= MAX_COMPARED_BYTES ? op.constant.bytes?.join() : undefined;
}

export function mergeCommon(nodes: readonly Node[]): Rule {
  const numbers = new Map(nodes.map((node, at) => [node, at]));
  const seen = new Map<string, Node>();
  return (node) => {
    const description = describe(node);
    if (description === undefined) return undefined;
    const key = `${description} ${node.dtype} ${node.shape} ${node.inputs.map((input) => numbers.get(input))}`;
    if (!seen.has(key)) seen.set(key, node);
    return seen.get(key);
  };
}

// Replaces powers and divisions by cheaper functions.
import { literalOf, map } from '../nodes/create.js';
import { isMap, type Node, sameSizes, typicalCount } from '../nodes/node.js';
import { isHalf } from '../nodes/types.js';
import type { Rule } from './rewrite.js';

const SMALLEST_NORMAL = 2 ** -126;

/** Whether multiplying by each of the node's known elements neither overflows by itself nor loses digits. */
export function isSafeFactor({ entries }: Node): boolean {
  const isNormal = (entry: number): boolean => Number.isFinite(entry) && Math.abs(entry) >= SMALLEST_NORMAL;
  return entries !== undefined && Array.from(entries as ArrayLike<number>).every(isNormal);
}

function rounds(node: Node): boolean {
  if (node.op.kind === 'nearest') return !isHalf(node.dtype);
  return node.op.kind === 'cast' || isMap(node, 'floor') || isMap(node, 'ceil') || isMap(node, 'round');
}

export function cheapenArithmetic(nodes: readonly Node[]): Rule {
  // A product may fall just short of a whole quotient, and rounding would then be off by one.
  const rounded = new Set(nodes.filter(rounds).map((node) => node.inputs[0]));
  return (node) => {
    const [x, y] = node.inputs;
    if (isMap(node, 'power') && literalOf(y) === 2 && sameSizes(x.shape, node.shape)) return map('square', [x]);
    if (!isMap(node, 'div') || node.dtype !== 'f32' || rounded.has(node)) return undefined;
    // The reciprocal of a square root cannot overflow.
    const isRepeatedRoot = isMap(y, 'sqrt') && typicalCount(y.shape) < typicalCount(node.shape);
    if (!y.entries && !isRepeatedRoot) return undefined;
    const reciprocal = map('div', [1, y]);
    return isRepeatedRoot || isSafeFactor(reciprocal) ? map('mul', [x, reciprocal]) : undefined;
  };
}

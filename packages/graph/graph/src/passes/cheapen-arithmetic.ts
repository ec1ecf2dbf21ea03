// Replaces powers and divisions by cheaper functions.
import { SMALLEST_NORMAL } from '@tsdnn/primitives/lowering';
import { literalOf, map } from '../nodes/create.js';
import { isMap, isView, type Node, sameSizes, typicalCount } from '../nodes/node.js';
import { isHalf } from '../nodes/types.js';
import { viewsOver } from '../nodes/views.js';
import type { Rule } from './rewrite.js';

/** Whether multiplying by each of the node's known elements neither overflows by itself nor loses digits. */
export function isSafeFactor({ entries }: Node): boolean {
  const isNormal = (entry: number): boolean => Number.isFinite(entry) && Math.abs(entry) >= SMALLEST_NORMAL;
  return entries !== undefined && Array.from(entries as ArrayLike<number>).every(isNormal);
}

/** Through these, a quotient that should be whole can still decide a rounding. */
const PASSING_FUNCTIONS = ['add', 'sub', 'mul', 'min', 'max', 'clip', 'relu', 'abs'] as const;

function truncates(node: Node): boolean {
  return (node.op.kind === 'cast' && node.dtype !== 'f32') || isMap(node, 'floor') || isMap(node, 'ceil');
}

function roundsToNearest(node: Node): boolean {
  return node.op.kind === 'nearest' ? !isHalf(node.dtype) : isMap(node, 'round');
}

/**
 * The nodes whose last bit may change a whole number. Whole quotients are common and halves are not, so only what is
 * truncated counts from further away. `nodes` are sorted.
 */
function findRounded(nodes: readonly Node[]): Set<Node> {
  const rounded = new Set<Node>();
  for (const node of nodes.toReversed()) {
    const passesOn = isView(node) || node.op.kind === 'concat' || PASSING_FUNCTIONS.some((name) => isMap(node, name));
    if (truncates(node) || (passesOn && rounded.has(node))) for (const input of node.inputs) rounded.add(input);
  }
  for (const node of nodes.filter(roundsToNearest)) rounded.add(viewsOver(node.inputs[0]).source);
  return rounded;
}

export function cheapenArithmetic(nodes: readonly Node[]): Rule {
  // A product may fall just short of a whole quotient, and rounding would then be off by one.
  const rounded = findRounded(nodes);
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

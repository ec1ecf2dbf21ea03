// Quantisers store what follows a relu as s8 with the zero point -128. The same values as u8 need no zero point, which
// spares each contraction that reads them the sums of its weights.
import { literalOf, nearest } from '../nodes/create.js';
import { isMap, type Node } from '../nodes/node.js';
import { dequantize } from '../nodes/quantization.js';
import { viewsOver, withViews } from '../nodes/views.js';
import type { Rule } from './rewrite.js';

const LOWEST_BYTE = -128;

/** The whole numbers that a node shifts down by 128 and stores as s8. */
function shiftedBy({ op, dtype, inputs: [sum] }: Node): Node | undefined {
  if (op.kind !== 'nearest' || dtype !== 's8' || !isMap(sum, 'add')) return undefined;
  const [rounded, offset] = sum.inputs;
  return isMap(rounded, 'round') && literalOf(offset) === LOWEST_BYTE ? rounded : undefined;
}

export function unsignBytes(): Rule {
  const unsigned = new Map<Node, Node>();
  return ({ op, inputs: [elements, scales, zeroPoints] }) => {
    if (op.kind !== 'dequantize' || !zeroPoints || literalOf(zeroPoints) !== LOWEST_BYTE) return undefined;
    const { source, views } = viewsOver(elements);
    const rounded = shiftedBy(source);
    if (!rounded) return undefined;
    if (!unsigned.has(source)) unsigned.set(source, Object.assign(nearest(rounded, 'u8'), { label: source.label }));
    return dequantize(withViews(unsigned.get(source) as Node, views), scales);
  };
}

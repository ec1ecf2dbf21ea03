// Recognises the weights of attention. They must stay f32 on their way to the values, or it would not be one kernel.
import { isMap, isView, type Node } from '../nodes/node.js';

/** Normalising, a guard against NaN, dropout and a pair of conversions may stand behind the exponential. */
const MAX_STEPS = 12;

/** Whether the node follows element by element from an exponential, as a softmax does. */
export function isAttentionWeights(node: Node): boolean {
  let layer = new Set([node]);
  for (let step = 0; step < MAX_STEPS && layer.size > 0; step++) {
    if ([...layer].some((member) => isMap(member, 'exp'))) return true;
    layer = new Set([...layer].flatMap((member) => (isElementwise(member) ? member.inputs : [])));
  }
  return false;
}

/** The matmuls whose results become the weights of attention. `nodes` are sorted. */
export function findScoreProducts(nodes: readonly Node[]): Set<Node> {
  const reached = new Set<Node>();
  for (const node of nodes.toReversed()) {
    if (node.op.kind === 'matmul' && isAttentionWeights(node.inputs[0])) reached.add(node.inputs[0]);
    else if (reached.has(node) && isElementwise(node)) for (const input of node.inputs) reached.add(input);
  }
  return new Set([...reached].filter(({ op }) => op.kind === 'matmul'));
}

function isElementwise(node: Node): boolean {
  return isView(node) || ['map', 'cast', 'nearest', 'dequantize'].includes(node.op.kind);
}

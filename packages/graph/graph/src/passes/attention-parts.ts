// Recognises the weights of attention. They must stay f32 on their way to the values, or it would not be one kernel.
import { literalOf, progressionOf } from '../nodes/create.js';
import { isMap, isView, type Node, typicalCount } from '../nodes/node.js';

/** Normalising, a guard against NaN, dropout and a pair of conversions may stand behind the exponential. */
const MAX_STEPS = 12;

const POSITIONAL_FUNCTIONS = ['add', 'sub', 'lt', 'le', 'gt', 'ge', 'and', 'or', 'not'] as const;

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
  return new Set([...findScoring(nodes)].filter(({ op }) => op.kind === 'matmul'));
}

/**
 * The nodes that hide scores by their positions, as a causal mask does. Computed in place, they take no memory, and
 * tell the kernel which keys it can skip.
 */
export function findPositionalMasks(nodes: readonly Node[]): Set<Node> {
  const positional = findPositional(nodes);
  const masks = new Set<Node>();
  for (const node of findScoring(nodes)) {
    const [condition, ...choices] = node.inputs;
    if (!isMap(node, 'select') || !positional.has(condition)) continue;
    const literals = choices.map(literalOf);
    const mayHide = (choice: Node, at: number): boolean =>
      literals[at] === undefined ? typicalCount(choice.shape) === 1 : literals[at] === -Infinity;
    if (!choices.some(mayHide)) continue;
    masks.add(condition);
    if (!literals.includes(undefined)) masks.add(node);
  }
  for (const node of masks) for (const input of node.inputs) if (positional.has(input)) masks.add(input);
  return masks;
}

/** The integers and conditions that follow from counting. `nodes` are sorted. */
export function findPositional(nodes: readonly Node[]): Set<Node> {
  const positional = new Set<Node>();
  for (const node of nodes) {
    const isIntegral = node.dtype === 'boolean' || node.dtype === 's32' || node.dtype === 's64';
    const isSimple = isView(node) || node.op.kind === 'cast' || POSITIONAL_FUNCTIONS.some((name) => isMap(node, name));
    const follows = isSimple && node.inputs.some((input) => positional.has(input));
    const counts = (): boolean => node.op.kind === 'sequence' || Math.abs(progressionOf(node)?.[1] ?? 0) === 1;
    if (isIntegral && (follows || counts())) positional.add(node);
  }
  return positional;
}

/** All that becomes the weights of attention, element by element. */
function findScoring(nodes: readonly Node[]): Set<Node> {
  const reached = new Set<Node>();
  for (const node of nodes.toReversed()) {
    if (node.op.kind === 'matmul' && isAttentionWeights(node.inputs[0])) reached.add(node.inputs[0]);
    else if (reached.has(node) && isElementwise(node)) for (const input of node.inputs) reached.add(input);
  }
  return reached;
}

function isElementwise(node: Node): boolean {
  return isView(node) || ['map', 'cast', 'nearest', 'dequantize'].includes(node.op.kind);
}

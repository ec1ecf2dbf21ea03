// What the rewriting passes share: one walk over the nodes, in which a rule may replace each by an equal one.
import { countUses, labelNewNodes, type Node, sortNodes } from '../nodes/node.js';

/** Sees a node after its inputs were replaced. `hasOneUse` tells whether an input would die along with it. */
export type Rule = (node: Node, hasOneUse: (input: Node) => boolean) => Node | undefined;

/** Makes the rule for one walk over `nodes`. */
export type Pass = (nodes: readonly Node[]) => Rule;

/** Returns the new outputs. */
export function runPass(outputs: readonly Node[], pass: Pass): Node[] {
  const nodes = sortNodes(outputs);
  const uses = countUses(nodes, outputs);
  const hasOneUse = (node: Node): boolean => (uses.get(node) ?? 1) === 1;
  const rule = pass(nodes);
  const replacements = new Map<Node, Node>();
  const current = (node: Node): Node => replacements.get(node) ?? node;
  for (const node of nodes) {
    if (node.inputs.length > 0 && replacements.size > 0) node.inputs = node.inputs.map(current);
    const replacement = rule(node, hasOneUse);
    if (!replacement || replacement === node) continue;
    labelNewNodes([replacement], node.label);
    replacements.set(node, replacement);
    uses.set(replacement, (uses.get(replacement) ?? 0) + (uses.get(node) as number));
  }
  return outputs.map(current);
}

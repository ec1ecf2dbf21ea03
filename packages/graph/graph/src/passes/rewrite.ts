// What the rewriting passes share: one walk over the nodes, in which a rule may replace each by an equal one.
import type { Capabilities } from '@tsdnn/core';
import { type FpmathMode, forEachPaced } from '@tsdnn/primitives/lowering';
import { countUses, labelNewNodes, type Node, sortNodes } from '../nodes/node.js';

/** Sees a node after its inputs were replaced. `hasOneUse` tells whether an input would die along with it. */
export type Rule = (node: Node, hasOneUse: (input: Node) => boolean) => Node | undefined;

export interface Target {
  readonly capabilities: Capabilities;
  /** Default: `strict`. */
  readonly fpmath?: FpmathMode;
  readonly varyingSizes?: boolean;
}

export interface PassContext extends Target {
  readonly outputs: readonly Node[];
}

/** Makes the rule for one walk over `nodes`. */
export type Pass = (nodes: readonly Node[], context: PassContext) => Rule;

export interface Rewritten {
  readonly outputs: readonly Node[];
  /** Those that are alive, sorted. */
  readonly nodes: readonly Node[];
  readonly uses: Map<Node, number>;
}

function survey(outputs: readonly Node[]): Rewritten {
  const nodes = sortNodes(outputs);
  return { outputs, nodes, uses: countUses(nodes, outputs) };
}

function runPass(before: Rewritten, pass: Pass, target: Target): Rewritten {
  const { outputs, nodes, uses } = before;
  const hasOneUse = (node: Node): boolean => (uses.get(node) ?? 1) === 1;
  const rule = pass(nodes, { ...target, outputs });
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
  return replacements.size === 0 ? before : survey(outputs.map(current));
}

export async function rewrite(outputs: readonly Node[], passes: readonly Pass[], target: Target): Promise<Rewritten> {
  let state = survey(outputs);
  await forEachPaced(passes, (pass) => {
    state = runPass(state, pass, target);
  });
  return state;
}

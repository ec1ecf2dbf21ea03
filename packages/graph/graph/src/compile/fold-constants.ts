// Runs the ops that depend on no input, once and on the engine, and puts constants in their place.
import { type Engine, Memory } from '@tsdnn/core';
import { denseLayout, type ValueCache } from '@tsdnn/primitives/lowering';
import { ancestorsOf, type GraphDescription, removeDeadOps, type Value } from '../description.js';
import { coversBuffer } from '../nodes/coordinates.js';
import { constantNode, literalOf } from '../nodes/create.js';
import { isView, type Node, sortNodes, typicalCount } from '../nodes/node.js';
import { isComputable } from '../ops/computable.js';
import { findPositional } from '../passes/attention-parts.js';
import { layoutOfView } from '../passes/choose-layouts.js';
import { ConstantStore } from './constant-store.js';
import { lowerOps } from './lower-ops.js';
import { constantsUnder } from './outline.js';
import { compileOrRestore } from './stored-plans.js';

/** From here on, a stored mask costs attention more than comparing positions does, and hides which keys it can skip. */
const LARGE_MASK_ELEMENTS = 256 * 256;

/** Whether the node is a large condition on positions, as a causal mask is. */
function isPositionalMask(node: Node): boolean {
  if (node.dtype !== 'boolean' || typicalCount(node.shape) < LARGE_MASK_ELEMENTS) return false;
  const parts = sortNodes([node]);
  const positional = findPositional(parts);
  return parts.every((part) => positional.has(part) || literalOf(part) !== undefined);
}

/** Whether a plan has the node for nothing: it is known, or is a constant that is only rearranged or repeated. */
function isFree(node: Node): boolean {
  if (literalOf(node) !== undefined || node.op.kind === 'constant' || isPositionalMask(node)) return true;
  const [source] = node.inputs;
  if (!isView(node) || source.op.kind !== 'constant') return false;
  const { count } = source.op.constant;
  const layout = layoutOfView(node, denseLayout(source.dtype, source.shape));
  return typicalCount(node.shape) > count || (layout !== undefined && coversBuffer(layout, count));
}

/** A store of its own lets the sources go afterwards. */
async function evaluate(engine: Engine, nodes: readonly Node[], cache: ValueCache | undefined): Promise<Node[]> {
  if (nodes.length === 0) return [];
  const constants = new ConstantStore(engine, cache);
  const results: Memory[] = [];
  try {
    const lower = async (): Promise<{ inputs: []; outputs: readonly Node[] }> => ({ inputs: [], outputs: nodes });
    using program = (
      await compileOrRestore({ engine, constants, fuse: true, cache }, 'constants', constantsUnder(nodes), lower)
    ).program;
    for (const { dtype, shape } of nodes) results.push(Memory.create(engine, { dtype, shape: shape as number[] }));
    await program.run(results);
    const arrays = await Promise.all(results.map((result) => result.read()));
    return nodes.map(({ dtype, shape }, at) => constantNode(dtype, shape, arrays[at], true));
  } finally {
    for (const result of results) result.dispose();
    constants.dispose();
  }
}

/** `cache` is for this call alone. */
export async function foldConstants(
  engine: Engine,
  graph: GraphDescription,
  cache?: ValueCache,
): Promise<GraphDescription> {
  const fixed = new Set<Value | undefined>([undefined, ...graph.constants.keys()]);
  const deferred = new Set<Value | undefined>();
  // What only the engine can compute must be there before an op whose shape it decides is folded, in a later round.
  const opaque = new Set<Value | undefined>();
  let needsAnotherRound = false;
  const fixedOps = graph.ops.filter((op) => {
    const { definition, operands, results } = op;
    const { folding } = definition;
    if (!operands.every((operand) => fixed.has(operand))) return false;
    if (
      operands.some((operand, at) => definition.operands[at]?.known && opaque.has(operand) && !deferred.has(operand))
    ) {
      needsAnotherRound = true;
      return false;
    }
    const isOpaque =
      !definition.ignoresElements && (!isComputable(op) || operands.some((operand) => opaque.has(operand)));
    if (isOpaque) for (const result of results) opaque.add(result);
    const isDeferred = folding === 'deferred' || (folding === 'transparent' && deferred.has(operands[0]));
    for (const result of results) fixed.add(result);
    if (isDeferred) for (const result of results) deferred.add(result);
    return true;
  });
  const remainingOps = graph.ops.filter(({ results }) => !fixed.has(results[0]) || deferred.has(results[0]));
  const needed = ancestorsOf(
    remainingOps,
    graph.outputs.map(({ value }) => value),
  );
  const values = fixedOps.flatMap(({ results }) =>
    results.filter((result) => needed.has(result) && !deferred.has(result)),
  );
  const outputs = values.map((value) => ({ name: '', value }));
  const nodes = await lowerOps(engine, { ...graph, inputs: [], ops: fixedOps, outputs }, []);

  const costly = [...nodes.keys()].filter((at) => !isFree(nodes[at]));
  const costlyNodes = costly.map((at) => nodes[at]);
  const computed = await evaluate(engine, costlyNodes, cache);
  for (const [position, at] of costly.entries()) nodes[at] = computed[position];
  for (const { op } of sortNodes(nodes)) if (op.kind === 'constant') op.constant.shared = true;
  const constants = new Map([...graph.constants, ...values.map((value, at) => [value, nodes[at]] as const)]);
  const folded = removeDeadOps({ ...graph, constants, ops: remainingOps });
  return needsAnotherRound ? foldConstants(engine, folded, cache?.within('next round')) : folded;
}

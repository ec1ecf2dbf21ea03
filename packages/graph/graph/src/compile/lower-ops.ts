// Shape inference: lowers each op to nodes for given inputs, and explains what does not fit.
import {
  bitsOf,
  describeValue,
  type Engine,
  formatShape,
  InvalidArgumentError,
  MAX_ELEMENTS,
  MAX_RANK,
  OutOfMemoryError,
  UnimplementedError,
} from '@tsdnn/core';
import { extent, forEachPaced } from '@tsdnn/primitives/lowering';
import { ancestorsOf, type GraphDescription, type Op, type Value } from '../description.js';
import { labelNewNodes, type Node } from '../nodes/node.js';
import { lowerOp } from '../ops/lower-op.js';

/** The node of each of the graph's outputs. `inputs` has one for each of its inputs. */
export async function lowerOps(engine: Engine, graph: GraphDescription, inputs: readonly Node[]): Promise<Node[]> {
  const nodes = new Map<Value | undefined, Node>(graph.constants);
  for (const [slot, { name, value }] of graph.inputs.entries()) {
    labelNewNodes([inputs[slot]], `input ${describeValue(name)}`);
    nodes.set(value, inputs[slot]);
  }
  await forEachPaced(graph.ops, (op) => {
    try {
      lowerInto(engine, nodes, op);
    } catch (error) {
      throw labelled(op, error, describeOrigins(graph, op, inputs));
    }
  });
  return graph.outputs.map(({ value }) => nodes.get(value) as Node);
}

function lowerInto(engine: Engine, nodes: Map<Value | undefined, Node>, op: Op): void {
  const operands = op.operands.map((operand) => nodes.get(operand) as Node);
  const types = op.results.map(({ dtype }) => dtype);
  const results = lowerOp(op.definition, operands, op.attributes, types, (block, inner) => {
    for (const nested of block.ops) {
      try {
        lowerInto(engine, inner, nested);
      } catch (error) {
        throw labelled(nested, error);
      }
    }
    return block.results.map((result) => inner.get(result) as Node);
  });
  labelNewNodes(results, op.label);
  for (const [at, result] of results.entries()) nodes.set(op.results[at], checkSize(engine, op, result));
}

function labelled({ label }: Op, error: unknown, origins = ''): unknown {
  if (error instanceof UnimplementedError) return new UnimplementedError(`${label}: ${error.message}`);
  return error instanceof InvalidArgumentError ? new InvalidArgumentError(label, `${error.message}${origins}`) : error;
}

function checkSize({ device }: Engine, { label }: Op, result: Node): Node {
  const { dtype, shape } = result;
  if (shape.length > MAX_RANK) {
    throw new InvalidArgumentError('result', `expected at most ${MAX_RANK} axes, got ${formatShape(shape)}`);
  }
  // Empty axes count as 1, because the strides of an empty tensor must be exact too.
  const isTooLarge = !extent.isAtMost(extent.product(shape.map((size) => size || 1)), MAX_ELEMENTS);
  if (isTooLarge || (extent.range(extent.product(shape))[0] * bitsOf(dtype)) / 8 > device.memoryBytes) {
    throw new OutOfMemoryError(`${label}: a result of ${formatShape(shape)} is too large for ${device.engine}`);
  }
  return result;
}

function describeOrigins(graph: GraphDescription, { operands }: Op, inputs: readonly Node[]): string {
  const ancestors = ancestorsOf(graph.ops, operands);
  const origins = graph.inputs.flatMap(({ name, value }, slot) =>
    ancestors.has(value) ? [`input ${describeValue(name)} of shape ${formatShape(inputs[slot].shape)}`] : [],
  );
  return origins.length > 0 ? `; this follows from ${origins.join(' and ')}` : '';
}

// Lowers logical ops to nodes, which is also how their shapes are inferred.
import {
  checkShape,
  type DataType,
  InvalidArgumentError,
  type MemoryDescriptor,
  UnimplementedError,
} from '@tsdnn/core';
import { cast, createNode, nearest } from '../nodes/create.js';
import { labelNewNodes, type Node } from '../nodes/node.js';
import { isNarrowFloat } from '../nodes/types.js';
import { type LogicalOp, labelOf, whyUnsupported } from './op.js';
import { sizesOf } from './ops/record.js';
import { recordOf } from './ops/table.js';
import { isKnown, type LogicalTensor, mergeTensors } from './tensor.js';

/** Both are by id. A tensor has no node if its shape does not follow from the known ones. */
export interface LoweredOps {
  readonly nodes: Map<number, Node>;
  readonly tensors: Map<number, LogicalTensor>;
}

/** The tensor's shape is known. */
export function inputNode(tensor: LogicalTensor, slot: number, descriptor?: MemoryDescriptor): Node {
  const { id, dtype, shape = [], property } = tensor;
  const node = createNode({ kind: 'input', slot, descriptor, isConstant: property === 'constant' }, [], dtype, shape);
  return Object.assign(node, { label: `tensor ${id}` });
}

function converted(node: Node, dtype: DataType): Node {
  if (node.dtype === dtype || dtype === 'boolean') return cast(node, dtype);
  return nearest(cast(node, 'f32'), dtype);
}

function lowerOp(op: LogicalOp, inputs: readonly Node[]): Node[] {
  const record = recordOf(op.kind);
  const label = labelOf(op);
  try {
    const operands = inputs.map((node) => (isNarrowFloat(node.dtype) && !record.keepsTypes ? cast(node, 'f32') : node));
    const results = [record.lower?.(operands, op.attributes, op.outputs) ?? []].flat();
    const outputs = op.outputs.map(({ dtype }, at) => converted(results[at], dtype));
    for (const output of outputs) checkShape('result', sizesOf(output));
    labelNewNodes(outputs, label);
    return outputs;
  } catch (error) {
    if (error instanceof UnimplementedError) throw new UnimplementedError(`${label}: ${error.message}`);
    throw error instanceof InvalidArgumentError ? new InvalidArgumentError(label, error.message) : error;
  }
}

/** `ops` are sorted. `nodes` has those of the inputs, if they are to be compiled. */
export function lowerLogicalOps(ops: readonly LogicalOp[], nodes = new Map<number, Node>()): LoweredOps {
  const tensors = new Map<number, LogicalTensor>();
  for (const op of ops) {
    for (const tensor of [...op.inputs, ...op.outputs]) if (!tensors.has(tensor.id)) tensors.set(tensor.id, tensor);
    for (const tensor of op.inputs) {
      if (!nodes.has(tensor.id) && isKnown(tensor.shape)) nodes.set(tensor.id, inputNode(tensor, nodes.size));
    }
    const inputs = op.inputs.map(({ id }) => nodes.get(id));
    if (whyUnsupported(op) || !inputs.every((input) => input !== undefined)) continue;
    for (const [at, node] of lowerOp(op, inputs).entries()) {
      const declared = op.outputs[at];
      tensors.set(declared.id, mergeTensors(labelOf(op), declared, { ...declared, shape: sizesOf(node) }));
      nodes.set(declared.id, node);
    }
  }
  return { nodes, tensors };
}

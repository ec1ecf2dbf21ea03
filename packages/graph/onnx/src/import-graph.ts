// Builds a tsdnn graph from an ONNX graph.
import { describeValue, InvalidModelError, UnimplementedError } from '@tsdnn/core';
import type { Graph, TensorInfo } from '@tsdnn/graph';
import { forEachPaced, paced } from '@tsdnn/primitives/lowering';
import type { OnnxFile } from './file/decode.js';
import { orderNodes } from './file/node-order.js';
import { OnnxType, type ValueInfoProto } from './file/proto.js';
import { dataTypeOf } from './file/tensors.js';
import { ModelImport, NameScope } from './scope.js';

/** What exporters write for a size that they know nothing of. Two such sizes need not be equal. */
const PLACEHOLDER = /^(|\?|\*|-1|none|unk|unknown)$/i;

/** The ops that append to a cache of keys and values. */
const APPENDING_OPS = ['Concat', 'Attention', 'MultiHeadAttention', 'GroupQueryAttention'];

export interface ImportedGraph {
  readonly graph: Graph;
  readonly outputs: readonly TensorInfo[];
}

function checkIsTensor(owner: string, { kind = 'tensorType' }: ValueInfoProto): void {
  if (kind !== 'tensorType') throw new UnimplementedError(`${owner} is not a tensor, but has a ${kind}`);
}

/** A size without a name of its own is called after its tensor and axis. */
function shapeOf({ name, shape = [] }: ValueInfoProto): TensorInfo['shape'] {
  return shape.map(({ size }, axis) => {
    if (typeof size === 'bigint' && size >= 0) return Number(size);
    return typeof size === 'string' && !PLACEHOLDER.test(size) ? size : `${name}[${axis}]`;
  });
}

function addInput(scope: NameScope, info: ValueInfoProto): void {
  const { name, kind, shape, elemType } = info;
  const owner = `input ${describeValue(name)}`;
  checkIsTensor(owner, info);
  if (!shape) throw new InvalidModelError(`${owner} does not state its ${kind ? 'rank' : 'type'}`);
  scope.bind(name, scope.graph.input(name, shapeOf(info), dataTypeOf(owner, elemType)));
}

function addOutput(scope: NameScope, info: ValueInfoProto): TensorInfo {
  const { name } = info;
  const owner = `output ${describeValue(name)}`;
  checkIsTensor(owner, info);
  const value = scope.find(owner, name);
  scope.graph.output(name, value);
  return { name, dtype: value.dtype, shape: shapeOf(info) };
}

/** Every op has an importer, and every tensor has its data. */
export async function importGraph({ graph: proto, opset, producer, functions }: OnnxFile): Promise<ImportedGraph> {
  const scope = new NameScope(new ModelImport(functions, producer), { opset, depth: 0, attributes: new Map() });
  await paced(() => scope.addWeights(proto));
  // Older files list their weights among the inputs too.
  for (const input of proto.input.filter(({ name }) => !scope.has(name))) addInput(scope, input);
  const order = await paced(() => orderNodes(proto.node));
  await forEachPaced(order, (position) => scope.addNode(proto.node[position], position));
  return { graph: scope.graph, outputs: await paced(() => proto.output.map((output) => addOutput(scope, output))) };
}

function holdsTokens(info: ValueInfoProto): boolean {
  const isInteger = info.elemType === OnnxType.INT64 || info.elemType === OnnxType.INT32;
  return isInteger && typeof shapeOf(info)[1] === 'string';
}

/** Whether the model takes rows of token ids, or appends to an input and gives that back, as a decoder does. */
export function readsSequences({ graph, nodes }: OnnxFile): boolean {
  if (graph.input.some(holdsTokens)) return true;
  const [inputs, outputs] = [graph.input, graph.output].map((infos) => new Set(infos.map(({ name }) => name)));
  return nodes.some(
    ({ opType, input, output }) =>
      APPENDING_OPS.includes(opType) &&
      input.some((name) => inputs.has(name)) &&
      output.some((name) => outputs.has(name)),
  );
}

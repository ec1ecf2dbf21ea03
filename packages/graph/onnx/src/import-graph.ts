// Builds a tsdnn graph from an ONNX graph.
import { describeValue, InvalidModelError, UnimplementedError } from '@tsdnn/core';
import type { Graph, TensorInfo } from '@tsdnn/graph';
import { TensorProto_DataType as OnnxType, type TypeProto_Tensor, type ValueInfoProto } from 'onnx-buf';
import type { OnnxFile } from './file/decode.js';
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

function tensorTypeOf(owner: string, { type }: ValueInfoProto): TypeProto_Tensor | undefined {
  if (type?.value.case === 'tensorType' || type?.value.case === undefined) return type?.value.value;
  throw new UnimplementedError(`${owner} is not a tensor, but has a ${type.value.case}`);
}

/** A size without a name of its own is called after its tensor and axis. */
function shapeOf(name: string, type: TypeProto_Tensor | undefined): TensorInfo['shape'] {
  return (type?.shape?.dim ?? []).map(({ value: size }, axis) => {
    if (size.case === 'dimValue' && size.value >= 0) return Number(size.value);
    return size.case === 'dimParam' && !PLACEHOLDER.test(size.value) ? size.value : `${name}[${axis}]`;
  });
}

function addInput(scope: NameScope, info: ValueInfoProto): void {
  const { name } = info;
  const owner = `input ${describeValue(name)}`;
  const type = tensorTypeOf(owner, info);
  if (!type?.shape) throw new InvalidModelError(`${owner} does not state its ${type ? 'rank' : 'type'}`);
  scope.bind(name, scope.graph.input(name, shapeOf(name, type), dataTypeOf(owner, type.elemType)));
}

function addOutput(scope: NameScope, info: ValueInfoProto): TensorInfo {
  const { name } = info;
  const owner = `output ${describeValue(name)}`;
  const type = tensorTypeOf(owner, info);
  const value = scope.find(owner, name);
  scope.graph.output(name, value);
  return { name, dtype: value.dtype, shape: shapeOf(name, type) };
}

/** Every op has an importer, and every tensor has its data. */
export function importGraph({ graph: proto, opset, functions }: OnnxFile): ImportedGraph {
  const scope = new NameScope(new ModelImport(functions), { opset, depth: 0, attributes: new Map() });
  scope.addWeights(proto);
  // Older files list their weights among the inputs too.
  for (const input of proto.input.filter(({ name }) => !scope.has(name))) addInput(scope, input);
  scope.addNodes(proto.node);
  return { graph: scope.graph, outputs: proto.output.map((output) => addOutput(scope, output)) };
}

function holdsTokens(info: ValueInfoProto): boolean {
  const type = tensorTypeOf('an input', info);
  const isInteger = type?.elemType === OnnxType.INT64 || type?.elemType === OnnxType.INT32;
  return isInteger && typeof shapeOf(info.name, type)[1] === 'string';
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

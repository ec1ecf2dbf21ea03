// Which field of a message each number in an ONNX file stands for.
// biome-ignore-all lint/suspicious/noAssignInExpressions: a line for each field keeps the tables readable
import {
  AttributeProto,
  FunctionProto,
  GraphProto,
  ModelProto,
  NodeProto,
  type OperatorSetIdProto,
  TensorProto,
  ValueInfoProto,
} from './proto.js';
import { type Fields, WireReader } from './wire.js';

/** Of `TensorProto.DataLocation`. */
const EXTERNAL = 1;

const ENTRY: Fields<TensorProto['externalData'][number]> = {
  1: (entry, reader) => (entry.key = reader.string()),
  2: (entry, reader) => (entry.value = reader.string()),
};

const TENSOR: Fields<TensorProto> = {
  1: (tensor, reader) => reader.list('int64', tensor.dims),
  2: (tensor, reader) => (tensor.dataType = reader.int32()),
  4: (tensor, reader) => tensor.floatData.push(reader.floatBytes()),
  5: (tensor, reader) => reader.list('int32', tensor.int32Data),
  7: (tensor, reader) => reader.list('int64', tensor.int64Data),
  8: (tensor, reader) => (tensor.name = reader.string()),
  9: (tensor, reader) => (tensor.rawData = reader.bytes()),
  10: (tensor, reader) => tensor.doubleData.push(reader.floatBytes()),
  13: (tensor, reader) => tensor.externalData.push(reader.message(ENTRY, { key: '', value: '' })),
  14: (tensor, reader) => (tensor.isExternal = reader.int32() === EXTERNAL),
};

const ATTRIBUTE: Fields<AttributeProto> = {
  1: (attribute, reader) => (attribute.name = reader.string()),
  2: (attribute, reader) => (attribute.f = reader.float()),
  3: (attribute, reader) => (attribute.i = reader.int64()),
  4: (attribute, reader) => (attribute.s = reader.bytes()),
  5: (attribute, reader) => (attribute.t = reader.message(TENSOR, attribute.t ?? new TensorProto())),
  6: (attribute, reader) => (attribute.g = reader.message(GRAPH, attribute.g ?? new GraphProto())),
  7: (attribute, reader) => reader.list('float', attribute.floats),
  8: (attribute, reader) => reader.list('int64', attribute.ints),
  9: (attribute, reader) => attribute.strings.push(reader.bytes()),
  20: (attribute, reader) => (attribute.type = reader.int32()),
  21: (attribute, reader) => (attribute.refAttrName = reader.string()),
};

const NODE: Fields<NodeProto> = {
  1: (node, reader) => node.input.push(reader.string()),
  2: (node, reader) => node.output.push(reader.string()),
  3: (node, reader) => (node.name = reader.string()),
  4: (node, reader) => (node.opType = reader.string()),
  5: (node, reader) => node.attribute.push(reader.message(ATTRIBUTE, new AttributeProto())),
  7: (node, reader) => (node.domain = reader.string()),
  8: (node, reader) => (node.overload = reader.string()),
};

type Dimensions = NonNullable<ValueInfoProto['shape']>;

const DIMENSION: Fields<Dimensions[number]> = {
  1: (dimension, reader) => (dimension.size = reader.int64()),
  2: (dimension, reader) => (dimension.size = reader.string()),
};

const SHAPE: Fields<Dimensions> = { 1: (shape, reader) => shape.push(reader.message(DIMENSION, { size: '' })) };

const TENSOR_TYPE: Fields<ValueInfoProto> = {
  1: (info, reader) => (info.elemType = reader.int32()),
  2: (info, reader) => (info.shape = reader.message(SHAPE, info.shape ?? [])),
};

const TYPE: Fields<ValueInfoProto> = {
  1: (info, reader) => (reader.message(TENSOR_TYPE, info).kind = 'tensorType'),
  4: (info, reader) => (reader.message({}, info).kind = 'sequenceType'),
  5: (info, reader) => (reader.message({}, info).kind = 'mapType'),
  8: (info, reader) => (reader.message({}, info).kind = 'sparseTensorType'),
  9: (info, reader) => (reader.message({}, info).kind = 'optionalType'),
};

const VALUE_INFO: Fields<ValueInfoProto> = {
  1: (info, reader) => (info.name = reader.string()),
  2: (info, reader) => reader.message(TYPE, info),
};

const GRAPH: Fields<GraphProto> = {
  1: (graph, reader) => graph.node.push(reader.later(NODE, new NodeProto())),
  5: (graph, reader) => graph.initializer.push(reader.later(TENSOR, new TensorProto())),
  11: (graph, reader) => graph.input.push(reader.message(VALUE_INFO, new ValueInfoProto())),
  12: (graph, reader) => graph.output.push(reader.message(VALUE_INFO, new ValueInfoProto())),
  15: (graph, reader) => (reader.message({}, graph).hasSparseInitializers = true),
};

const OPERATOR_SET: Fields<OperatorSetIdProto> = {
  1: (set, reader) => (set.domain = reader.string()),
  2: (set, reader) => (set.version = reader.int64()),
};

function addOperatorSet({ opsetImport }: FunctionProto | ModelProto, reader: WireReader): void {
  opsetImport.push(reader.message(OPERATOR_SET, { domain: '', version: 0n }));
}

const FUNCTION: Fields<FunctionProto> = {
  1: (own, reader) => (own.name = reader.string()),
  4: (own, reader) => own.input.push(reader.string()),
  5: (own, reader) => own.output.push(reader.string()),
  7: (own, reader) => own.node.push(reader.later(NODE, new NodeProto())),
  9: addOperatorSet,
  10: (own, reader) => (own.domain = reader.string()),
  11: (own, reader) => own.attributeProto.push(reader.message(ATTRIBUTE, new AttributeProto())),
  13: (own, reader) => (own.overload = reader.string()),
};

const MODEL: Fields<ModelProto> = {
  2: (model, reader) => (model.producerName = reader.string()),
  7: (model, reader) => (model.graph = reader.message(GRAPH, model.graph ?? new GraphProto())),
  8: addOperatorSet,
  25: (model, reader) => model.functions.push(reader.message(FUNCTION, new FunctionProto())),
};

/** The tensors' bytes are views of `bytes`. */
export function readModelProto(bytes: Uint8Array): Promise<ModelProto> {
  return WireReader.decode(bytes, MODEL, new ModelProto());
}

/** For a file that holds one tensor. */
export function readTensorProto(bytes: Uint8Array): Promise<TensorProto> {
  return WireReader.decode(bytes, TENSOR, new TensorProto());
}

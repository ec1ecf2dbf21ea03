// The parts of ONNX's messages that inference needs, under the names and numbers of onnx.proto.
import type { ConstantSource } from '@tsdnn/graph/lowering';

export enum OnnxType {
  UNDEFINED,
  FLOAT,
  UINT8,
  INT8,
  UINT16,
  INT16,
  INT32,
  INT64,
  STRING,
  BOOL,
  FLOAT16,
  DOUBLE,
  UINT32,
  UINT64,
  COMPLEX64,
  COMPLEX128,
  BFLOAT16,
  FLOAT8E4M3FN,
  FLOAT8E4M3FNUZ,
  FLOAT8E5M2,
  FLOAT8E5M2FNUZ,
  UINT4,
  INT4,
  FLOAT4E2M1,
  FLOAT8E8M0,
  UINT2,
  INT2,
}

export enum AttributeType {
  UNDEFINED,
  FLOAT,
  INT,
  STRING,
  TENSOR,
  GRAPH,
  FLOATS,
  INTS,
  STRINGS,
  TENSORS,
  GRAPHS,
  SPARSE_TENSOR,
  SPARSE_TENSORS,
  TYPE_PROTO,
  TYPE_PROTOS,
}

const NO_BYTES: Uint8Array = new Uint8Array(0);

export class TensorProto {
  name = '';
  dataType: number = OnnxType.UNDEFINED;
  readonly dims: bigint[] = [];
  rawData: Uint8Array = NO_BYTES;
  /** The bytes of the floats, in as many pieces as the file has them in. */
  readonly floatData: Uint8Array[] = [];
  readonly doubleData: Uint8Array[] = [];
  readonly int32Data: number[] = [];
  readonly int64Data: bigint[] = [];
  isExternal = false;
  readonly externalData: { key: string; value: string }[] = [];
  /** For data that is left in its file. A large `rawData` then has only its length, and not the bytes. */
  source: ConstantSource | undefined = undefined;
}

export class AttributeProto {
  name = '';
  refAttrName = '';
  type: AttributeType = AttributeType.UNDEFINED;
  f = 0;
  i = 0n;
  s: Uint8Array = NO_BYTES;
  t: TensorProto | undefined = undefined;
  g: GraphProto | undefined = undefined;
  readonly floats: number[] = [];
  readonly ints: bigint[] = [];
  readonly strings: Uint8Array[] = [];
}

export class NodeProto {
  name = '';
  domain = '';
  opType = '';
  overload = '';
  readonly input: string[] = [];
  readonly output: string[] = [];
  readonly attribute: AttributeProto[] = [];
}

/** It takes in the messages that nest in it. */
export class ValueInfoProto {
  name = '';
  /** Absent if it states no type. */
  kind: 'tensorType' | 'sequenceType' | 'mapType' | 'sparseTensorType' | 'optionalType' | undefined = undefined;
  elemType: number = OnnxType.UNDEFINED;
  /** Absent if it states no rank. A size of which nothing is known is the empty name. */
  shape: { size: bigint | string }[] | undefined = undefined;
}

export class GraphProto {
  readonly node: NodeProto[] = [];
  readonly initializer: TensorProto[] = [];
  hasSparseInitializers = false;
  readonly input: ValueInfoProto[] = [];
  readonly output: ValueInfoProto[] = [];
}

export interface OperatorSetIdProto {
  domain: string;
  version: bigint;
}

export class FunctionProto {
  name = '';
  domain = '';
  overload = '';
  readonly input: string[] = [];
  readonly output: string[] = [];
  readonly attributeProto: AttributeProto[] = [];
  readonly node: NodeProto[] = [];
  readonly opsetImport: OperatorSetIdProto[] = [];
}

export class ModelProto {
  producerName = '';
  graph: GraphProto | undefined = undefined;
  readonly opsetImport: OperatorSetIdProto[] = [];
  readonly functions: FunctionProto[] = [];
}

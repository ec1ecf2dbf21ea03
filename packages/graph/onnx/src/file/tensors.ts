// ONNX's element types and tensors as tsdnn's.
import {
  arrayTypeOf,
  byteLengthOf,
  checkShape,
  type DataType,
  describeValue,
  elementCount,
  formatShape,
  type HostTensor,
  InvalidModelError,
  type Shape,
  UnimplementedError,
} from '@tsdnn/core';
import { type ConstantSource, isLarge, type LargeTensor } from '@tsdnn/graph/lowering';
import { OnnxType, type TensorProto } from './proto.js';
import { joinBytes } from './source.js';

const DATA_TYPES = new Map<OnnxType, DataType>([
  [OnnxType.FLOAT, 'f32'],
  [OnnxType.FLOAT16, 'f16'],
  [OnnxType.BFLOAT16, 'bf16'],
  [OnnxType.FLOAT8E4M3FN, 'f8_e4m3'],
  [OnnxType.FLOAT8E5M2, 'f8_e5m2'],
  [OnnxType.INT64, 's64'],
  [OnnxType.INT32, 's32'],
  [OnnxType.INT8, 's8'],
  [OnnxType.UINT8, 'u8'],
  [OnnxType.INT4, 's4'],
  [OnnxType.UINT4, 'u4'],
  [OnnxType.BOOL, 'boolean'],
]);

export function dataTypeOf(owner: string, type: number): DataType {
  const dtype = DATA_TYPES.get(type);
  if (dtype) return dtype;
  if (type === OnnxType.DOUBLE) {
    throw new UnimplementedError(
      `${owner} has the type DOUBLE; the option narrowDoubles (--narrow-doubles) computes it in f32`,
    );
  }
  const known = [...DATA_TYPES.keys()].map((key) => OnnxType[key]).join(', ');
  throw new UnimplementedError(`${owner} has the type ${OnnxType[type] ?? type}; tsdnn takes ${known}`);
}

export interface TensorHeader {
  /** As messages call the tensor. */
  readonly owner: string;
  readonly dtype: DataType;
  readonly shape: Shape;
  readonly byteLength: number;
}

export function headerOf({ name, dims, dataType }: TensorProto): TensorHeader {
  const owner = `tensor ${describeValue(name)}`;
  const dtype = dataTypeOf(owner, dataType);
  const shape = checkShape(`the shape of ${owner}`, dims.map(Number));
  return { owner, dtype, shape, byteLength: byteLengthOf(dtype, elementCount(shape)) };
}

export function checkByteLength({ owner, dtype, shape, byteLength }: TensorHeader, found: number): void {
  if (found === byteLength) return;
  throw new InvalidModelError(`${owner} has ${found} bytes, but ${formatShape(shape)} ${dtype} takes ${byteLength}`);
}

export type FileTensor = Required<HostTensor> | LargeTensor;

/** Gives a tensor whose bytes lie in one piece a source for them, which `readTensor` takes if it is large. */
export function leaveInFile(tensor: TensorProto, sourceOf: (view: Uint8Array) => ConstantSource): void {
  const pieces = tensor.rawData.length > 0 ? [tensor.rawData] : tensor.floatData;
  if (!tensor.isExternal && pieces.length === 1) tensor.source = sourceOf(pieces[0]);
}

/** The result may share the tensor's bytes. */
export function readTensor(tensor: TensorProto): FileTensor {
  const header = headerOf(tensor);
  const { dtype, shape } = header;
  if (tensor.isExternal && tensor.source) return { shape, dtype, contents: tensor.source };
  const ArrayType = arrayTypeOf(dtype);
  const rawData = tensor.rawData.length === 0 && dtype === 'f32' ? joinBytes(tensor.floatData) : tensor.rawData;
  if (rawData.length > 0 || dtype === 'f32') {
    checkByteLength(header, rawData.length);
    if (isLarge(dtype, shape)) return { shape, dtype, contents: tensor.source ?? rawData };
    return { shape, dtype, data: new ArrayType(new Uint8Array(rawData).buffer) };
  }
  const values = dtype === 's64' ? tensor.int64Data : tensor.int32Data;
  checkByteLength(header, values.length * ArrayType.BYTES_PER_ELEMENT);
  const data = new ArrayType(values.length);
  data.set(values as number[] & bigint[]);
  return { shape, dtype, data };
}

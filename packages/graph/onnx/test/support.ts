// Builds small ONNX files, and compares tsdnn's results on them with ONNX Runtime's.
import { create, type MessageInitShape, toBinary } from '@bufbuild/protobuf';
import type { HostTensor } from '@tsdnn/core';
import { randomTensor } from '@tsdnn/reference';
import {
  AttributeProto_AttributeType as AttributeType,
  type GraphProtoSchema,
  ModelProtoSchema,
  TensorProto_DataType as OnnxType,
} from 'onnx-buf';
import { InferenceSession, Tensor } from 'onnxruntime-node';
import type { Model } from '../src/index.js';

export type GraphFields = MessageInitShape<typeof GraphProtoSchema>;

/** A float is given as `{ float }`, since JavaScript cannot tell 1.0 from 1. */
export type Attributes = Record<string, number | number[] | string | { float: number } | HostTensor>;

const TYPES: Record<string, readonly [OnnxType, Tensor.Type]> = {
  Float32Array: [OnnxType.FLOAT, 'float32'],
  BigInt64Array: [OnnxType.INT64, 'int64'],
  Int32Array: [OnnxType.INT32, 'int32'],
  Uint8Array: [OnnxType.BOOL, 'bool'],
};

let lastSeed = 0;

export function floats(shape: number[], min = -2, max = 2): HostTensor<Float32Array> {
  return randomTensor(shape, { seed: ++lastSeed, min, max });
}

export function longs(values: (number | bigint)[], shape = [values.length]): HostTensor {
  return { shape, data: BigInt64Array.from(values, BigInt) };
}

export function flags(shape: number[]): HostTensor {
  return { shape, data: Uint8Array.from(floats(shape).data, (value) => Number(value > 0)) };
}

export function tensorProto(name: string, { shape, data }: HostTensor) {
  const rawData = new Uint8Array(data.buffer as ArrayBuffer);
  return { name, dims: shape.map(BigInt), dataType: TYPES[data.constructor.name][0], rawData };
}

export function valueInfo(name: string, { shape, data }: HostTensor, sizes: readonly (number | string)[] = shape) {
  const dim = sizes.map((size) => ({
    value:
      typeof size === 'string'
        ? { case: 'dimParam' as const, value: size }
        : { case: 'dimValue' as const, value: BigInt(size) },
  }));
  const value = { elemType: TYPES[data.constructor.name][0], shape: { dim } };
  return { name, type: { value: { case: 'tensorType' as const, value } } };
}

export function nodeProto(opType: string, input: string[], output: string[], attributes: Attributes = {}) {
  const attribute = Object.entries(attributes).map(([name, value]) => {
    if (typeof value === 'number') return { name, type: AttributeType.INT, i: BigInt(value) };
    if (typeof value === 'string') return { name, type: AttributeType.STRING, s: new TextEncoder().encode(value) };
    if (Array.isArray(value)) return { name, type: AttributeType.INTS, ints: value.map(BigInt) };
    if ('float' in value) return { name, type: AttributeType.FLOAT, f: value.float };
    return { name, type: AttributeType.TENSOR, t: tensorProto('', value) };
  });
  return { opType, input, output, attribute };
}

export function modelBytes(graph: GraphFields, opset = 18): Uint8Array {
  const model = { irVersion: 9n, opsetImport: [{ version: BigInt(opset) }], graph: { name: 'test', ...graph } };
  return toBinary(ModelProtoSchema, create(ModelProtoSchema, model as MessageInitShape<typeof ModelProtoSchema>));
}

export function openPeer(model: string | Uint8Array): Promise<InferenceSession> {
  return InferenceSession.create(model as string, { logSeverityLevel: 3, intraOpNumThreads: 1 });
}

/** Each output of both, as [ours, theirs]. */
export async function runBoth(model: Model, peer: InferenceSession, inputs: Record<string, HostTensor>) {
  const feeds = Object.entries(inputs).map(([name, { shape, data }]) => [
    name,
    new Tensor(TYPES[data.constructor.name][1] as 'float32', data as Float32Array, shape),
  ]);
  const [ours, theirs] = [await model.run(inputs), await peer.run(Object.fromEntries(feeds))];
  return model.outputs.map(({ name }) => [
    ours[name],
    { shape: theirs[name].dims, data: theirs[name].data } as HostTensor,
  ]);
}

// Builds small ONNX files, and compares tsdnn's results on them with ONNX Runtime's.

import { create, type MessageInitShape, toBinary } from '@bufbuild/protobuf';
import type { HostTensor } from '@tsdnn/core';
import { encode, randomTensor, randomValues } from '@tsdnn/reference';
import {
  AttributeProto_AttributeType as AttributeType,
  type GraphProtoSchema,
  ModelProtoSchema,
  TensorProto_DataType as OnnxType,
} from 'onnx-buf';
import { env, InferenceSession, Tensor } from 'onnxruntime-node';
import { MAX_KEPT_BYTES } from '../src/file/source.js';
import type { Model } from '../src/index.js';

// Some of its kernels warn of their own quirks, whatever a session's level is.
env.logLevel = 'error';

export type GraphFields = MessageInitShape<typeof GraphProtoSchema>;

/** A float is given as `{ float }`, since JavaScript cannot tell 1.0 from 1. */
export type Attributes = Record<
  string,
  | number
  | number[]
  | string
  | string[]
  | { float: number }
  | { floats: number[] }
  | { graph: GraphFields }
  | { refersTo: string; type: AttributeType }
  | HostTensor
>;

const TYPES: Record<string, readonly [OnnxType, Tensor.Type]> = {
  Float32Array: [OnnxType.FLOAT, 'float32'],
  BigInt64Array: [OnnxType.INT64, 'int64'],
  Int32Array: [OnnxType.INT32, 'int32'],
  Int8Array: [OnnxType.INT8, 'int8'],
  Uint8Array: [OnnxType.BOOL, 'bool'],
  u8: [OnnxType.UINT8, 'uint8'],
  s4: [OnnxType.INT4, 'int4'],
  u4: [OnnxType.UINT4, 'uint4'],
  f16: [OnnxType.FLOAT16, 'float16'],
};

const typeOf = ({ dtype, data }: HostTensor) => TYPES[dtype as string] ?? TYPES[data.constructor.name];

let lastSeed = 0;

export function floats(shape: number[], min = -2, max = 2): HostTensor<Float32Array> {
  return randomTensor(shape, { seed: ++lastSeed, min, max });
}

export function longs(values: (number | bigint)[], shape = [values.length]): HostTensor {
  return { shape, data: BigInt64Array.from(values, BigInt) };
}

/** Over the whole range of the type. */
export function integers(
  shape: number[],
  dtype: 'u8' | 's8' | 's4' | 'u4' | 's32',
  min?: number,
  max?: number,
): HostTensor {
  return { shape, dtype, data: encode(dtype, randomValues(shape, dtype, { seed: ++lastSeed, min, max }).data) };
}

export function halves(shape: number[]): HostTensor {
  return { shape, dtype: 'f16', data: encode('f16', floats(shape).data) };
}

export function scalar(value: number): HostTensor {
  return { shape: [], data: Float32Array.of(value) };
}

export function flags(shape: number[]): HostTensor {
  return { shape, data: Uint8Array.from(floats(shape).data, (value) => Number(value > 0)) };
}

export function tensorProto(name: string, tensor: HostTensor) {
  const { shape, data } = tensor;
  const rawData = new Uint8Array(data.buffer as ArrayBuffer);
  return { name, dims: shape.map(BigInt), dataType: typeOf(tensor)[0], rawData };
}

export function valueInfo(name: string, tensor: HostTensor, sizes: readonly (number | string)[] = tensor.shape) {
  const dim = sizes.map((size) => ({
    value:
      typeof size === 'string'
        ? { case: 'dimParam' as const, value: size }
        : { case: 'dimValue' as const, value: BigInt(size) },
  }));
  const value = { elemType: typeOf(tensor)[0], shape: { dim } };
  return { name, type: { value: { case: 'tensorType' as const, value } } };
}

/** An op outside the default domain starts with its own. */
export function nodeProto(op: string, input: string[], output: string[], attributes: Attributes = {}) {
  const attribute = Object.entries(attributes).map(([name, value]) => {
    if (typeof value === 'number') return { name, type: AttributeType.INT, i: BigInt(value) };
    if (typeof value === 'string') return { name, type: AttributeType.STRING, s: new TextEncoder().encode(value) };
    if (Array.isArray(value) && typeof value[0] === 'string') {
      return {
        name,
        type: AttributeType.STRINGS,
        strings: value.map((text) => new TextEncoder().encode(String(text))),
      };
    }
    if (Array.isArray(value)) return { name, type: AttributeType.INTS, ints: value.map(BigInt) };
    if ('graph' in value) return { name, type: AttributeType.GRAPH, g: { name, ...value.graph } };
    if ('refersTo' in value) return { name, type: value.type, refAttrName: value.refersTo };
    if ('floats' in value) return { name, type: AttributeType.FLOATS, floats: value.floats };
    if ('float' in value) return { name, type: AttributeType.FLOAT, f: value.float };
    return { name, type: AttributeType.TENSOR, t: tensorProto('', value) };
  });
  const cut = op.lastIndexOf('.');
  return { domain: op.slice(0, Math.max(cut, 0)), opType: op.slice(cut + 1), input, output, attribute };
}

export function modelBytes(graph: GraphFields, opset = 18, functions: object[] = [], producerName = ''): Uint8Array {
  const others = ['com.microsoft', 'local'].map((domain) => ({ domain, version: 1n }));
  const opsetImport = [{ version: BigInt(opset) }, ...others];
  const model = {
    irVersion: 10n,
    producerName,
    opsetImport,
    graph: { name: 'test', ...graph },
    functions: functions.map((own) => ({ domain: 'local', opsetImport, ...own })),
  };
  return toBinary(ModelProtoSchema, create(ModelProtoSchema, model as MessageInitShape<typeof ModelProtoSchema>));
}

export function openPeer(model: string | Uint8Array): Promise<InferenceSession> {
  return InferenceSession.create(model as string, { logSeverityLevel: 3, intraOpNumThreads: 1 });
}

/** Each output of both, as [ours, theirs]. */
export async function runBoth(model: Model, peer: InferenceSession, inputs: Record<string, HostTensor>) {
  const feeds = Object.entries(inputs).map(([name, tensor]) => [
    name,
    new Tensor(typeOf(tensor)[1] as 'float32', tensor.data as Float32Array, tensor.shape),
  ]);
  const [ours, theirs] = [await model.run(inputs), await peer.run(Object.fromEntries(feeds))];
  return model.outputs.map(({ name }) => [
    ours[name],
    { shape: theirs[name].dims, data: theirs[name].data } as HostTensor,
  ]);
}

/** Unused weights that make a model's file so large that it stays on the disk. */
export const PADDING = tensorProto('padding', { shape: [MAX_KEPT_BYTES], data: new Uint8Array(MAX_KEPT_BYTES) });

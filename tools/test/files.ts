// Small ONNX models and .npy files, and a folder to put them in.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { create, toBinary } from '@bufbuild/protobuf';
import { ModelProtoSchema, TensorProto_DataType } from 'onnx-buf';
import { onTestFinished } from 'vitest';

type Port = [name: string, type: keyof typeof TensorProto_DataType, shape: (number | string)[]];
type Node = [opType: string, inputs: string[], output: string];

export function onnxModel(inputs: Port[], nodes: Node[], outputs: Port[]) {
  const toValueInfo = ([name, type, shape]: Port) => {
    const dim = shape.map((size) => ({
      value: typeof size === 'string' ? { case: 'dimParam', value: size } : { case: 'dimValue', value: BigInt(size) },
    }));
    return {
      name,
      type: { value: { case: 'tensorType', value: { elemType: TensorProto_DataType[type], shape: { dim } } } },
    };
  };
  const graph = {
    input: inputs.map(toValueInfo),
    node: nodes.map(([opType, input, output]) => ({ opType, input, output: [output] })),
    output: outputs.map(toValueInfo),
  };
  return toBinary(
    ModelProtoSchema,
    create(ModelProtoSchema, { irVersion: 8n, opsetImport: [{ version: 17n }], graph }),
  );
}

/** y = relu(x). */
export function reluModel(shape: Port[2]) {
  return onnxModel([['x', 'FLOAT', shape]], [['Relu', ['x'], 'y']], [['y', 'FLOAT', shape]]);
}

const SETTERS = {
  b1: 'setUint8',
  i1: 'setInt8',
  u1: 'setUint8',
  i2: 'setInt16',
  u2: 'setUint16',
  i4: 'setInt32',
  u4: 'setUint32',
  i8: 'setBigInt64',
  u8: 'setBigUint64',
  f2: 'setUint16',
  f4: 'setFloat32',
  f8: 'setFloat64',
};

/** Laid out as numpy.save does. `values` are in the file's order, and those of float16 are its bits. */
export function npyFile(
  descr: string,
  shape: number[],
  values: (number | bigint)[],
  { fortran = false, version = 1 } = {},
) {
  const tuple = shape.length === 1 ? `${shape[0]},` : shape.join(', ');
  const dictionary = `{'descr': '${descr}', 'fortran_order': ${fortran ? 'True' : 'False'}, 'shape': (${tuple}), }`;
  const prefix = Buffer.alloc(version === 1 ? 10 : 12);
  const header = `${dictionary.padEnd(192 - prefix.length - 1)}\n`;
  prefix.write('\x93NUMPY', 'latin1');
  prefix[6] = version;
  prefix.writeUInt16LE(header.length, 8);
  const size = Number(descr.slice(2));
  const data = new DataView(new ArrayBuffer(values.length * size));
  const setter = SETTERS[descr.slice(1)];
  for (const [index, value] of values.entries()) {
    data[setter](index * size, setter.includes('Big') ? BigInt(value) : value, descr[0] === '<');
  }
  return Buffer.concat([prefix, Buffer.from(header), new Uint8Array(data.buffer)]);
}

/** A folder with these files, for the length of one test. Returns a function from a name to its path. */
export function scratchFolder(files: Record<string, Uint8Array | string> = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'tsdnn-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, contents] of Object.entries(files)) writeFileSync(join(folder, name), contents);
  return (name: string) => join(folder, name);
}

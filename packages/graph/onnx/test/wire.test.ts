// The reader of ONNX's messages, against what a protocol buffer library writes.
import { create, toBinary } from '@bufbuild/protobuf';
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { AttributeProto_AttributeType, ModelProtoSchema, TensorProto_DataType } from 'onnx-buf';
import { expect, it } from 'vitest';
import { AttributeType, OnnxType } from '../src/file/proto.js';
import { readModelProto } from '../src/file/schema.js';
import { readTensor } from '../src/file/tensors.js';

const LONGS = [0n, 127n, 128n, -1n, 2n ** 49n - 1n, 2n ** 49n, 2n ** 53n + 1n, 2n ** 63n - 1n, -(2n ** 63n)];

const field = (number: number, bytes: Uint8Array) =>
  new BinaryWriter().tag(number, WireType.LengthDelimited).bytes(bytes).finish();

it("has ONNX's numbers for types", () => {
  expect({ ...OnnxType }).toEqual({ ...TensorProto_DataType });
  expect({ ...AttributeType }).toEqual({ ...AttributeProto_AttributeType });
});

it('reads numbers over their whole range, and any text, and skips what it does not need', async () => {
  const attribute = { name: 'größe ✓', f: -0, i: -(2n ** 63n), ints: LONGS, floats: [1.5, Number.NaN, -Infinity] };
  const tensor = { int32Data: [0, -1, 2 ** 31 - 1, -(2 ** 31)], int64Data: LONGS };
  const graph = {
    docString: 'skipped',
    node: [{ attribute: [attribute] }],
    initializer: [{ ...tensor, doubleData: [1, 2] }],
  };
  const model = await readModelProto(toBinary(ModelProtoSchema, create(ModelProtoSchema, { irVersion: -1n, graph })));
  expect(model.graph?.node[0].attribute[0]).toMatchObject(attribute);
  expect(model.graph?.initializer[0]).toMatchObject(tensor);
});

it('takes lists packed or not, and merges a message that comes twice', async () => {
  const tensor = new BinaryWriter().tag(2, WireType.Varint).int32(OnnxType.FLOAT);
  tensor.tag(1, WireType.LengthDelimited).fork().int64(1).int64(3).join();
  tensor.tag(4, WireType.Bit32).float(1).tag(4, WireType.LengthDelimited).fork().float(2).float(3).join();
  tensor.tag(99, WireType.Bit64).double(4).tag(98, WireType.Bit32).float(5);
  const once = field(7, field(5, tensor.finish()));
  const expected = { shape: [1, 3], dtype: 'f32', data: Float32Array.of(1, 2, 3) };
  expect((await readModelProto(Uint8Array.of(...once, ...once))).graph?.initializer.map(readTensor)).toEqual([
    expected,
    expected,
  ]);
});

it('refuses what is cut short, of another wire type, or nested without end', async () => {
  await expect(readModelProto(field(7, Uint8Array.of(0x0a, 5, 0)))).rejects.toThrow('a field reaches past its end');
  await expect(readModelProto(Uint8Array.of(0x08, 0x80))).rejects.toThrow('a number has no end');
  await expect(readModelProto(Uint8Array.of(0x38, 1))).rejects.toThrow('the wire type 0, not 2');
  let graph = new Uint8Array(0);
  for (let depth = 0; depth < 40; depth++) graph = field(1, field(5, field(6, graph)));
  await expect(readModelProto(field(7, graph))).rejects.toThrow('nest deeper than 100');
});

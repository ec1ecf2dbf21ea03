// Turns a model's doubles into floats, for callers who ask for that.
import { describeValue, InvalidModelError, UnimplementedError } from '@tsdnn/core';
import type { OnnxFile } from './decode.js';
import { OnnxType, type TensorProto } from './proto.js';
import { joinBytes } from './source.js';

/** The attributes whose integers are element types. */
const TYPE_ATTRIBUTES = ['to', 'dtype', 'output_dtype', 'output_datatype'];

async function narrowTensor(tensor: TensorProto): Promise<void> {
  const owner = `tensor ${describeValue(tensor.name)}`;
  if (tensor.isExternal)
    throw new UnimplementedError(`${owner} has doubles in external data, which cannot be narrowed`);
  const bytes = new Uint8Array(tensor.rawData.length > 0 ? tensor.rawData : joinBytes(tensor.doubleData));
  if (tensor.rawData.length > 0) await tensor.source?.read(bytes, 0);
  if (bytes.length % Float64Array.BYTES_PER_ELEMENT !== 0) {
    throw new InvalidModelError(`${owner} has ${bytes.length} bytes, which is no whole number of doubles`);
  }
  tensor.dataType = OnnxType.FLOAT;
  tensor.rawData = new Uint8Array(new Float32Array(new Float64Array(bytes.buffer)).buffer);
  tensor.source = undefined;
}

/** Changes the file in place. */
export async function narrowDoubles({ graph, nodes, tensors }: OnnxFile): Promise<void> {
  for (const tensor of tensors) if (tensor.dataType === OnnxType.DOUBLE) await narrowTensor(tensor);
  for (const input of graph.input) if (input.elemType === OnnxType.DOUBLE) input.elemType = OnnxType.FLOAT;
  for (const attribute of nodes.flatMap((node) => node.attribute)) {
    const isDouble = TYPE_ATTRIBUTES.includes(attribute.name) && attribute.i === BigInt(OnnxType.DOUBLE);
    if (isDouble) attribute.i = BigInt(OnnxType.FLOAT);
  }
}

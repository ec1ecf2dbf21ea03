// Decodes an ONNX file, and says what a file is when it is something else.
import { fromBinary } from '@bufbuild/protobuf';
import { InvalidModelError, UnimplementedError } from '@tsdnn/core';
import { type GraphProto, type ModelProto, ModelProtoSchema } from 'onnx-buf';

/** Earlier opsets broadcast by another rule. */
const OLDEST_OPSET = 7;

/** Enough of a file's start to tell its kind. */
const SNIFFED_BYTES = 256;

const IMPOSTORS: readonly (readonly [RegExp, string])[] = [
  [/^\s*version https:\/\/git-lfs/, 'a Git LFS pointer; fetch the real file with `git lfs pull`'],
  [/^\s*<(!doctype|html|head|body|\?xml|!--)/i, 'a web page; download the raw file instead'],
  [/^\s*\{\s*"/, 'JSON text'],
  [/^PK.{4}\0/s, 'a zip archive, such as a PyTorch checkpoint; unpack it or export it to ONNX'],
];

export interface OnnxFile {
  readonly graph: GraphProto;
  /** The version of the default domain. */
  readonly opset: number;
}

export function isDefaultDomain(domain: string): boolean {
  return domain === '' || domain === 'ai.onnx';
}

/** What the file is instead, if it is one of the things that people get by mistake. */
export function describeImpostor(bytes: Uint8Array): string | undefined {
  const start = new TextDecoder().decode(bytes.subarray(0, SNIFFED_BYTES));
  return bytes.length === 0 ? 'empty' : IMPOSTORS.find(([pattern]) => pattern.test(start))?.[1];
}

export function decodeModel(name: string, bytes: Uint8Array): OnnxFile {
  const impostor = describeImpostor(bytes);
  if (impostor) throw new InvalidModelError(`${name} is not an ONNX model: it is ${impostor}`);
  const damaged = `${name} is truncated, or is not an ONNX model`;
  let model: ModelProto;
  try {
    model = fromBinary(ModelProtoSchema, bytes, { readUnknownFields: false });
  } catch (cause) {
    throw new InvalidModelError(`${damaged}: ${(cause as Error).message}`, { cause });
  }
  const { graph, opsetImport } = model;
  if (!graph || opsetImport.length === 0)
    throw new InvalidModelError(`${damaged}: it has no ${graph ? 'opset' : 'graph'}`);
  // A model without the default domain has only ops that are refused by name.
  const opset = Number(opsetImport.find(({ domain }) => isDefaultDomain(domain))?.version ?? OLDEST_OPSET);
  if (opset >= OLDEST_OPSET) return { graph, opset };
  throw new UnimplementedError(`${name} uses opset ${opset}; convert it to opset ${OLDEST_OPSET} or later`);
}

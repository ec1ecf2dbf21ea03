// Decodes an ONNX file, and says what a file is when it is something else.
import { InvalidModelError, UnimplementedError } from '@tsdnn/core';
import { paced } from '@tsdnn/primitives/lowering';
import type {
  AttributeProto,
  FunctionProto,
  GraphProto,
  ModelProto,
  NodeProto,
  OperatorSetIdProto,
  TensorProto,
} from './proto.js';
import { readModelProto } from './schema.js';

/** Earlier opsets broadcast by another rule. */
const OLDEST_OPSET = 7;

/** Enough of a file's start to tell its kind. */
export const SNIFFED_BYTES = 256;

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
  readonly producer: string;
  /** By `functionKeyOf` the nodes that call them. */
  readonly functions: ReadonlyMap<string, FunctionProto>;
  /** All of them, also those in subgraphs and in the functions that are called. */
  readonly nodes: readonly NodeProto[];
  readonly tensors: readonly TensorProto[];
}

export function functionKeyOf({ domain, opType, overload }: Pick<NodeProto, 'domain' | 'opType' | 'overload'>): string {
  return `${domain.length} ${opType.length} ${domain}${opType}${overload}`;
}

/** The version of the default domain. */
export function opsetOf(owner: string, imports: readonly OperatorSetIdProto[], fallback: number): number {
  const opset = Number(imports.find(({ domain }) => isDefaultDomain(domain))?.version ?? fallback);
  if (opset >= OLDEST_OPSET) return opset;
  throw new UnimplementedError(`${owner} uses opset ${opset}; convert it to opset ${OLDEST_OPSET} or later`);
}

function contentsOf(graph: GraphProto, functions: OnnxFile['functions']): Pick<OnnxFile, 'nodes' | 'tensors'> {
  const [nodes, tensors]: [NodeProto[], TensorProto[]] = [[], []];
  // A set is walked to its end while it grows.
  const bodies = new Set<GraphProto | FunctionProto>([graph]);
  const visit = ({ g, t }: AttributeProto): void => {
    if (g) bodies.add(g);
    if (t) tensors.push(t);
  };
  for (const body of bodies) {
    if ('initializer' in body) for (const tensor of body.initializer) tensors.push(tensor);
    else body.attributeProto.forEach(visit);
    for (const node of body.node) {
      nodes.push(node);
      node.attribute.forEach(visit);
      const callee = functions.size > 0 && functions.get(functionKeyOf(node));
      if (callee) bodies.add(callee);
    }
  }
  return { nodes, tensors };
}

export function isDefaultDomain(domain: string): boolean {
  return domain === '' || domain === 'ai.onnx';
}

/** What the file is instead, if it is one of the things that people get by mistake. */
export function describeImpostor(bytes: Uint8Array): string | undefined {
  const start = new TextDecoder().decode(bytes.subarray(0, SNIFFED_BYTES));
  return bytes.length === 0 ? 'empty' : IMPOSTORS.find(([pattern]) => pattern.test(start))?.[1];
}

export async function decodeModel(name: string, bytes: Uint8Array): Promise<OnnxFile> {
  const impostor = describeImpostor(bytes);
  if (impostor) throw new InvalidModelError(`${name} is not an ONNX model: it is ${impostor}`);
  const damaged = `${name} is truncated, or is not an ONNX model`;
  let model: ModelProto;
  try {
    model = await readModelProto(bytes);
  } catch (cause) {
    throw new InvalidModelError(`${damaged}: ${(cause as Error).message}`, { cause });
  }
  const { graph, opsetImport } = model;
  if (!graph || opsetImport.length === 0)
    throw new InvalidModelError(`${damaged}: it has no ${graph ? 'opset' : 'graph'}`);
  const functions = new Map(
    model.functions.map((own) => [
      functionKeyOf({ domain: own.domain, opType: own.name, overload: own.overload }),
      own,
    ]),
  );
  // A model without the default domain has no op whose meaning depends on its version.
  return {
    graph,
    opset: opsetOf(name, opsetImport, OLDEST_OPSET),
    producer: model.producerName,
    functions,
    ...(await paced(() => contentsOf(graph, functions))),
  };
}

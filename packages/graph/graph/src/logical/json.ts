// oneDNN's JSON form of a graph, which its dumps write and benchdnn reads.
import {
  checkArrayLength,
  checkChoice,
  checkObject,
  describeValue,
  InvalidArgumentError,
  InvalidModelError,
} from '@tsdnn/core';
import { LogicalGraph, type LogicalGraphOptions } from './graph.js';
import { type LogicalOp, labelOf } from './op.js';
import { checkKind, recordOf } from './ops/table.js';
import { type LogicalTensor, type LogicalTensorOptions, UNKNOWN } from './tensor.js';

/** The release of oneDNN whose ops these are. */
const VERSION = '3.13.0';

/** A hundred thousand ops, as oneDNN indents them. */
const MAX_JSON_LENGTH = 2 ** 28;

/** A size that is not known. JavaScript holds this number exactly, but prints it rounded. */
const UNKNOWN_SIZE = -(2 ** 63);

const OLD_KINDS: ReadonlyMap<unknown, string> = new Map([['BiasAddBackprop', 'BiasAddBackward']]);

type Fields = Readonly<Record<string, unknown>>;

function fieldsOf(argument: string, value: unknown): Fields {
  return checkObject(argument, value) as Fields;
}

function readTensor(argument: string, given: unknown): LogicalTensorOptions {
  const { id, dtype, shape, stride, layout_type, property_type } = fieldsOf(argument, given);
  const sizesOf = (name: string, list: unknown): number[] | undefined => {
    const sizes = list === undefined ? undefined : checkArrayLength(`${argument}.${name}`, list as number[]);
    // A lone marker stands for a list of unknown length.
    if (sizes?.length === 1 && sizes[0] === UNKNOWN_SIZE) return undefined;
    return sizes?.map((size) => (size === UNKNOWN_SIZE ? UNKNOWN : size));
  };
  const sizes = sizesOf('shape', shape);
  return {
    id,
    dtype,
    shape: sizes,
    strides: sizes && layout_type === 'strided' ? sizesOf('stride', stride) : undefined,
    // An opaque layout is that of the library that wrote the file.
    layout: layout_type === 'opaque' ? 'any' : layout_type,
    property: property_type === 'undef' ? undefined : property_type,
  } as LogicalTensorOptions;
}

function readOp(given: unknown, at: number): LogicalOp {
  const { id, name, kind: spelt, attrs = {}, inputs, outputs } = fieldsOf(`graph[${at}]`, given);
  const kind = checkKind(`graph[${at}].kind`, OLD_KINDS.get(spelt) ?? spelt);
  const label = labelOf({ id, kind, name } as LogicalOp);
  const attributes = Object.entries(fieldsOf(`${label}: attrs`, attrs)).map(([key, entry]) => {
    const { type, value } = fieldsOf(`${label}: ${key}`, entry);
    return [key, type === 'bool' && (value === 0 || value === 1) ? value === 1 : value];
  });
  const tensorsOf = (side: string, list: unknown): LogicalTensorOptions[] =>
    checkArrayLength(`${label}: ${side}`, list as unknown[]).map((tensor, port) =>
      readTensor(`${label}: ${side}[${port}]`, tensor),
    );
  return {
    id,
    name,
    kind,
    attributes: Object.fromEntries(attributes),
    inputs: tensorsOf('inputs', inputs),
    outputs: tensorsOf('outputs', outputs),
  } as LogicalOp;
}

function parse(source: string | Uint8Array): unknown {
  if (typeof source !== 'string' && !(source instanceof Uint8Array)) {
    throw new InvalidArgumentError('source', 'expected JSON text or its bytes');
  }
  if (source.length > MAX_JSON_LENGTH)
    throw new InvalidModelError(`the graph is over the limit of ${MAX_JSON_LENGTH} bytes`);
  const text = typeof source === 'string' ? source : new TextDecoder().decode(source);
  if (text.includes('\0'))
    throw new InvalidModelError('the graph holds NUL bytes, as UTF-16 does; expected UTF-8 text');
  try {
    return JSON.parse(text.trimStart());
  } catch (error) {
    throw new InvalidModelError(`the graph is not valid JSON: ${(error as Error).message}`, { cause: error });
  }
}

/** A fault in the text or in its ops, a cycle too, is an `InvalidModelError`. */
export function readGraphJson(source: string | Uint8Array): LogicalGraph {
  const parsed = parse(source);
  try {
    const { graph: ops, fpmath_mode, engine_kind = 'cpu', output_ports = [] } = fieldsOf('the file', parsed);
    checkChoice('engine_kind', engine_kind, ['cpu', 'gpu']);
    const graph = new LogicalGraph({ fpmath: fpmath_mode } as LogicalGraphOptions);
    for (const [at, op] of checkArrayLength('graph', ops as unknown[]).entries()) graph.addOp(readOp(op, at));
    // An output that other ops read too would otherwise stay inside its partition.
    const listed = new Set(checkArrayLength('output_ports', output_ports as unknown[]));
    const sorted = graph.ops;
    for (const { kind, inputs } of sorted) if (kind === 'End') listed.delete(inputs[0].id);
    for (const tensor of sorted.flatMap(({ inputs }) => inputs))
      if (listed.delete(tensor.id)) graph.op('End', [tensor]);
    return graph;
  } catch (error) {
    throw error instanceof InvalidArgumentError ? new InvalidModelError(error.message, { cause: error }) : error;
  }
}

function writeTensor({ id, dtype, shape, strides, layout, property }: LogicalTensor): Fields {
  // A lone marker would lose the rank, and oneDNN takes any negative size for an unknown one.
  const marker = shape?.length === 1 ? UNKNOWN : UNKNOWN_SIZE;
  return {
    id,
    dtype,
    shape: shape?.map((size) => (size === UNKNOWN ? marker : size)) ?? [UNKNOWN_SIZE],
    stride: strides ?? (shape?.length === 0 ? [] : [UNKNOWN_SIZE]),
    layout_type: layout,
    property_type: property,
  };
}

function writeOp(op: LogicalOp): Fields {
  const { id, name, kind, attributes, inputs, outputs } = op;
  const attrs = Object.entries(recordOf(kind).attributes).flatMap(([key, { type }]) => {
    const value = attributes[key];
    if ([value].flat().some(Number.isNaN))
      throw new InvalidArgumentError(labelOf(op), `JSON cannot hold the NaN in ${key}`);
    // oneDNN tells which of two lists is meant by which is present.
    const isLeftOut = Array.isArray(value) && value.length === 0 && key !== 'shape' && key !== 'order';
    return isLeftOut ? [] : [[key, { type, value: type === 'bool' ? Number(value) : value }]];
  });
  return {
    id,
    name,
    kind,
    attrs: Object.fromEntries(attrs),
    inputs: inputs.map(writeTensor),
    outputs: outputs.map(writeTensor),
  };
}

/** JSON has no infinity, but a number past the range of f32 becomes one when it is read. */
function finite(_: string, value: unknown): unknown {
  return value === Infinity || value === -Infinity ? Math.sign(value) * Number.MAX_VALUE : value;
}

export function writeGraphJson(graph: LogicalGraph): string {
  if (!(graph instanceof LogicalGraph)) {
    throw new InvalidArgumentError('graph', `expected a LogicalGraph, got ${describeValue(graph)}`);
  }
  const { ops, fpmath } = graph;
  const made = new Set(ops.flatMap(({ outputs }) => outputs.map(({ id }) => id)));
  const read = new Set(ops.flatMap(({ inputs }) => inputs.map(({ id }) => id)));
  const marked = new Set(ops.flatMap(({ kind, inputs }) => (kind === 'End' ? [inputs[0].id] : [])));
  const file = {
    version: VERSION,
    engine_kind: 'cpu',
    fpmath_mode: fpmath,
    input_ports: [...read].filter((id) => !made.has(id)),
    output_ports: [...made].filter((id) => !read.has(id) || marked.has(id)),
    graph: ops.map(writeOp),
  };
  const text = JSON.stringify(file, finite, 2);
  return `${text.replace(new RegExp(`(?<=^ +)${UNKNOWN_SIZE}(?=,?$)`, 'gm'), String(BigInt(UNKNOWN_SIZE)))}\n`;
}

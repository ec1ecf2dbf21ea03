// Edits the ops of a graph file as the options of --graph ask.
import { type DataType, describeValue, InvalidArgumentError, MemoryDescriptor, type Shape } from '@tsdnn/core';
import {
  attributeTypesOf,
  LogicalGraph,
  type LogicalOp,
  type LogicalOpKind,
  type LogicalTensor,
  UNKNOWN,
} from '@tsdnn/graph';
import { parseChoice, parseInteger, parseReal } from '../input/option.js';
import type { GraphValues, ShapeEdit } from './options.js';

const FLOATS: readonly DataType[] = ['f32', 'bf16', 'f16'];

type Ops = readonly LogicalOp[];

export function graphOf(ops: Ops, fpmath?: LogicalGraph['fpmath']): LogicalGraph {
  const graph = new LogicalGraph({ fpmath });
  for (const op of ops) graph.addOp(op);
  return graph;
}

export function mapTensors(ops: Ops, edit: (tensor: LogicalTensor) => LogicalTensor): LogicalOp[] {
  return ops.map((op) => ({ ...op, inputs: op.inputs.map(edit), outputs: op.outputs.map(edit) }));
}

function madeIds(ops: Ops): Set<number> {
  return new Set(ops.flatMap(({ outputs }) => outputs.map(({ id }) => id)));
}

/** The tensor with other sizes, and without gaps in its old order of axes. */
export function resized(tensor: LogicalTensor, shape: Shape | undefined): LogicalTensor {
  const { shape: old = [], strides } = tensor;
  if (String(old) === String(shape) && tensor.shape) return tensor;
  if (!shape || !strides || old.length !== shape.length || shape.length === 0)
    return { ...tensor, shape, strides: undefined };
  const { tag } = MemoryDescriptor.from({ shape: old.map(Math.abs), strides });
  return { ...tensor, shape, strides: MemoryDescriptor.from({ shape, tag }).strides };
}

/** Gives each tensor that an op makes the shape that now follows from the inputs. */
export function inferAgain(ops: Ops): LogicalOp[] {
  const made = madeIds(ops);
  const open = mapTensors(ops, (tensor) => (made.has(tensor.id) ? resized(tensor, undefined) : tensor));
  const inferred = graphOf(open).inferShapes();
  return mapTensors(ops, (tensor) => resized(tensor, inferred.get(tensor.id)?.shape ?? tensor.shape));
}

function withLayout(tensor: LogicalTensor, { strides, tag }: ShapeEdit = {}): LogicalTensor {
  if (!strides && !tag) return tensor;
  const descriptor = MemoryDescriptor.from({ shape: tensor.shape ?? [], strides, tag }, `tensor ${tensor.id}`);
  if (descriptor.blocks.length > 0)
    throw new InvalidArgumentError('--in-shapes', `expected a tag without blocks, got ${tag}`);
  return { ...tensor, layout: descriptor.isAny ? 'any' : 'strided', strides: descriptor.strides };
}

/** The batch is the first size of the first input. Weights that happen to start with the same size keep it. */
function withBatch(ops: Ops, batch: number): LogicalOp[] {
  const old = ops[0]?.inputs[0]?.shape?.[0];
  const isWeights = ({ kind, inputs }: LogicalOp): boolean =>
    kind === 'MatMul' ? inputs[1].shape?.length === 2 : kind.startsWith('Conv') && !kind.endsWith('Weights');
  const kept = new Set(ops.filter(isWeights).map(({ inputs }) => inputs[1].id));
  for (const { inputs, outputs } of ops.toReversed())
    if (kept.has(outputs[0]?.id)) for (const { id } of inputs) kept.add(id);
  const isBatched = (shape?: Shape): shape is Shape => shape !== undefined && shape.length > 1 && shape[0] === old;
  const edited = mapTensors(ops, (tensor) =>
    isBatched(tensor.shape) && !kept.has(tensor.id) ? resized(tensor, tensor.shape.with(0, batch)) : tensor,
  );
  return edited.map((op) => {
    const name = ['shape', 'src_shape', 'dst_shape'].find((key) => isBatched(op.attributes[key] as Shape));
    return name
      ? { ...op, attributes: { ...op.attributes, [name]: (op.attributes[name] as Shape).with(0, batch) } }
      : op;
  });
}

/** A dash gives the default. */
function parseAttribute(kind: LogicalOpKind, name: string, text: string): unknown {
  const type = attributeTypesOf(kind).get(name);
  if (!type) throw new InvalidArgumentError('--op-attrs', `${kind} has no attribute ${describeValue(name)}`);
  if (text === '-') return undefined;
  if (type === 'string') return text;
  if (type === 'bool') return ['1', 'true'].includes(parseChoice(name, text, ['0', '1', 'false', 'true']));
  const parse = (item: string): number =>
    type.startsWith('f32') ? parseReal(name, item) : parseInteger(name, item, Number.MIN_SAFE_INTEGER);
  return type.endsWith('[]') ? text.split('x').map(parse) : parse(text);
}

function editOps(given: Ops, { 'op-kind': kinds, 'op-attrs': edits }: GraphValues): LogicalOp[] {
  /** The readers of a removed op's result read its first input. */
  const bypasses = new Map<number, LogicalTensor>();
  return given.flatMap((op) => {
    const inputs = op.inputs.map((tensor) => bypasses.get(tensor.id) ?? tensor);
    const kind = kinds.get(op.id) ?? op.kind;
    if (kind === 'undef') {
      for (const { id } of op.outputs) bypasses.set(id, inputs[0]);
      return [];
    }
    const kept = Object.entries(op.attributes).filter(([name]) => attributeTypesOf(kind).has(name));
    const edited = (edits.get(op.id) ?? []).map(([name, text]) => [name, parseAttribute(kind, name, text)]);
    return { ...op, kind, inputs, attributes: Object.fromEntries([...kept, ...edited]) };
  });
}

function checkIds(ops: Ops, values: GraphValues): void {
  const tensors = new Set(ops.flatMap(({ inputs, outputs }) => [...inputs, ...outputs].map(({ id }) => id)));
  for (const [name, edits] of Object.entries(values)) {
    const isForOps = name.startsWith('op-');
    const known = isForOps ? new Set(ops.map(({ id }) => id)) : tensors;
    const stranger = edits instanceof Map ? [...edits.keys()].find((id) => !known.has(id)) : undefined;
    if (stranger === undefined) continue;
    throw new InvalidArgumentError(`--${name}`, `the graph has no ${isForOps ? 'op' : 'tensor'} ${stranger}`);
  }
}

/** `given` are sorted. Without an option that may change them, the shapes stay as the file has them. */
export function rewriteOps(given: Ops, values: GraphValues): LogicalOp[] {
  checkIds(given, values);
  const { 'in-shapes': shapes, 'tensor-property': properties, dt, mb } = values;
  const edited = editOps(given, values);
  const ops = mapTensors(mb > 0 ? withBatch(edited, mb) : edited, (tensor) => {
    const { id } = tensor;
    const forFloats = dt !== 'undef' && FLOATS.includes(tensor.dtype) ? (dt as DataType) : undefined;
    const property = properties.get(id) ?? tensor.property;
    const shape = shapes.get(id)?.shape ?? tensor.shape;
    return {
      ...(shape?.includes(UNKNOWN) ? tensor : resized(tensor, shape)),
      dtype: (typeof dt === 'string' ? forFloats : dt.get(id)) ?? tensor.dtype,
      property: property === 'undef' ? 'variable' : property,
    };
  });
  const keepsShapes = mb + shapes.size + values['op-attrs'].size + values['op-kind'].size === 0;
  return mapTensors(keepsShapes ? ops : inferAgain(ops), (tensor) => withLayout(tensor, shapes.get(tensor.id)));
}

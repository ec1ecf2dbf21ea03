// Makes nodes. One whose elements are known becomes a constant at once, and so does one that has none.
import {
  arrayTypeOf,
  byteLengthOf,
  type DataType,
  elementCount,
  formatShape,
  InvalidArgumentError,
  type Shape,
  type TypedArray,
} from '@tsdnn/core';
import { type Extent, extent, FUNCTIONS, type FunctionName } from '@tsdnn/primitives/lowering';
import { computeEntries, isAllExact, isExact, MAX_KNOWN_ELEMENTS } from './known-values.js';
import type { LargeTensor, Node, Operation, Sizes } from './node.js';
import { isCoded, isNarrowFloat } from './types.js';

export function isEmpty(shape: Sizes): boolean {
  return shape.some((size) => size === 0 || (typeof size !== 'number' && extent.isEqual(size, 0)));
}

export function createNode(op: Operation, inputs: readonly Node[], dtype: DataType, shape: Sizes): Node {
  if (isEmpty(shape)) return constantOf(dtype, shape, []);
  const entries = computeEntries(op, inputs, dtype, shape);
  const node: Node = { op, inputs, dtype, shape, entries, label: undefined };
  // A view stays one, so that it shares its source's memory.
  if (!entries || op.kind === 'remap' || op.kind === 'reshape' || !isAllExact(node)) return node;
  const values = Array.from(entries);
  return values.every((value) => typeof value === 'number') ? constantOf(dtype, shape, values) : node;
}

export function constantNode(dtype: DataType, shape: Sizes, data: TypedArray, shared = false): Node {
  let entries: ArrayLike<number> | undefined;
  if (data.length <= MAX_KNOWN_ELEMENTS && !isCoded(dtype)) {
    if (dtype === 's64') entries = Array.from(data as BigInt64Array, Number);
    else entries = dtype === 'boolean' ? Array.from(data as Uint8Array, Math.sign) : (data as Float32Array);
  }
  const [count, { byteLength }] = [extent.product(shape) as number, data];
  const bytes = new Uint8Array(data.buffer, data.byteOffset, byteLength);
  const op: Operation = { kind: 'constant', constant: { count, byteLength, shared, bytes } };
  return { op, inputs: [], dtype, shape, entries, label: 'constant' };
}

/** Whether passes never read such a constant's elements. */
export function isLarge(dtype: DataType, shape: Shape): boolean {
  const count = elementCount(shape);
  return Math.min(count, byteLengthOf(dtype, count)) > MAX_KNOWN_ELEMENTS;
}

export function largeConstantNode({ dtype, shape, contents }: LargeTensor): Node {
  const count = elementCount(shape);
  const [bytes, source] = 'read' in contents ? [undefined, contents] : [contents, undefined];
  const constant = { count, byteLength: byteLengthOf(dtype, count), shared: true, bytes, source };
  return { op: { kind: 'constant', constant }, inputs: [], dtype, shape, entries: undefined, label: 'constant' };
}

export function arrayOf(dtype: DataType, values: readonly number[]): TypedArray {
  if (dtype === 's64') return BigInt64Array.from(values, BigInt);
  const data = new (arrayTypeOf(dtype))(values.length) as Float32Array;
  data.set(values);
  return data;
}

/** It copies bytes, so a Float16Array gives its codes. Unlike `slice`, it also copies a Node Buffer. */
export function copyArray({ buffer, byteOffset, byteLength }: TypedArray, dtype: DataType): TypedArray {
  return new (arrayTypeOf(dtype))(new Uint8Array(buffer, byteOffset, byteLength).slice().buffer);
}

function constantOf(dtype: DataType, shape: Sizes, values: readonly number[]): Node {
  return constantNode(dtype, shape, arrayOf(dtype, values));
}

export function scalar(value: number, dtype: DataType = 'f32'): Node {
  return constantOf(dtype, [], [value]);
}

/** The one number that all of a node's elements are, where that is plain to see. Kernels hold it in their code. */
export function literalOf(node: Node): number | undefined {
  const { entries } = node.op.kind === 'remap' && node.entries?.length !== 1 ? node.inputs[0] : node;
  const entry = entries?.length === 1 ? entries[0] : undefined;
  return typeof entry === 'number' && isExact(node.dtype, entry) ? entry : undefined;
}

/** The start and the step of a constant whose elements, in row-major order, count evenly. */
export function progressionOf({ op, entries }: Node): [start: number, step: number] | undefined {
  if (op.kind !== 'constant' || !entries || entries.length < 2) return undefined;
  const values = Array.from(entries as ArrayLike<number>);
  const [start, step] = [values[0], values[1] - values[0]];
  return values.every((value, at) => value === start + at * step) ? [start, step] : undefined;
}

/** `shape` has at most one axis. */
export function sequence(dtype: DataType, shape: Sizes, start: Extent, step: Extent = 0): Node {
  return createNode({ kind: 'sequence', start, step }, [], dtype, shape);
}

/** The shape that all of `shapes` broadcast to, by NumPy's rule. */
export function broadcastShapes(shapes: readonly Sizes[], shown: readonly Sizes[] = shapes): Sizes {
  const rank = Math.max(...shapes.map((shape) => shape.length));
  const result = new Array<Extent>(rank).fill(1);
  for (const shape of shapes) {
    shape.forEach((size, at) => {
      const axis = rank - shape.length + at;
      if (result[axis] === 1) result[axis] = size;
      else if (size !== 1 && !extent.same(size, result[axis])) {
        throw new InvalidArgumentError('shapes', `cannot broadcast ${shown.map(formatShape).join(' with ')}`);
      }
    });
  }
  return result;
}

/** Plain numbers take the type of the other operands. */
export function map(name: FunctionName, operands: readonly (Node | number)[], alpha = 0, beta = 0): Node {
  const { dtype } = operands.findLast((operand) => typeof operand !== 'number') as Node;
  const inputs = operands.map((operand) => (typeof operand === 'number' ? scalar(operand, dtype) : operand));
  const shape = broadcastShapes(inputs.map((input) => input.shape));
  return createNode({ kind: 'map', name, alpha, beta }, inputs, FUNCTIONS[name].givesBool ? 'boolean' : dtype, shape);
}

export function cast(source: Node, dtype: DataType): Node {
  if (source.dtype === dtype) return source;
  if (isNarrowFloat(dtype)) return nearest(cast(source, 'f32'), dtype);
  const wide = isNarrowFloat(source.dtype) && dtype !== 'f32' ? cast(source, 'f32') : source;
  return createNode({ kind: 'cast' }, [wide], dtype, source.shape);
}

/** `source` is f32. Unlike a cast to an integer, this rounds and saturates. */
export function nearest(source: Node, dtype: DataType): Node {
  return dtype === 'f32' ? source : createNode({ kind: 'nearest' }, [source], dtype, source.shape);
}

/** The pieces agree on every axis but `axis`. */
export function concat(pieces: readonly Node[], axis: number): Node {
  const size = pieces.reduce((sum: Extent, piece) => extent.add(sum, piece.shape[axis]), 0);
  const kept = pieces.filter((piece) => piece.shape[axis] !== 0);
  if (kept.length === 1) return kept[0];
  return createNode({ kind: 'concat', axis }, kept, pieces[0].dtype, pieces[0].shape.with(axis, size));
}

/** Each piece of a concat with the coordinate at which it starts. */
export function piecesOf({ inputs }: Node, axis: number): { readonly piece: Node; readonly start: Extent }[] {
  let end: Extent = 0;
  return inputs.map((piece) => {
    const start = end;
    end = extent.add(start, piece.shape[axis]);
    return { piece, start };
  });
}

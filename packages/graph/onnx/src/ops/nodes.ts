// What the lowerings of ONNX's ops share: arithmetic on nodes, positions, and checks of shapes.
import { type DataType, formatShape, InvalidArgumentError } from '@tsdnn/core';
import {
  broadcastShapes,
  COMPUTED_TYPES,
  checkSingle,
  concat,
  entriesOf,
  expand,
  gather,
  map,
  type Node,
  type OperandDefinition,
  reshape,
  type Sizes,
  sameSizes,
  scalar,
  sequence,
  slice,
} from '@tsdnn/graph/lowering';
import { type Extent, extent } from '@tsdnn/primitives/lowering';

type Term = Node | number;

export const add = (a: Term, b: Term): Node => map('add', [a, b]);
export const sub = (a: Term, b: Term): Node => map('sub', [a, b]);
export const mul = (a: Term, b: Term): Node => map('mul', [a, b]);
export const div = (a: Term, b: Term): Node => map('div', [a, b]);

/** Between two plain numbers, the result is f32. */
export function select(condition: Node, a: Term, b: Term): Node {
  return map('select', [condition, typeof a === 'number' && typeof b === 'number' ? scalar(a) : a, b]);
}

export function numbers(name: string): OperandDefinition {
  return { name, types: COMPUTED_TYPES.filter((dtype) => dtype !== 'boolean') };
}

/** Numbers or booleans. */
export function elements(name: string): OperandDefinition {
  return { name, types: COMPUTED_TYPES };
}

export function ofOwnType(operand: OperandDefinition): OperandDefinition {
  return { ...operand, ownType: true };
}

export function ones(count: number): number[] {
  return new Array<number>(count).fill(1);
}

/** A size as a scalar. */
export function sizeAs(dtype: DataType, size: Extent): Node {
  return sequence(dtype, [], size);
}

/** Each element's position along `axis`, shaped to broadcast to `shape`. */
export function positionsAlong(shape: Sizes, axis: number, dtype: DataType = 's32'): Node {
  return reshape(sequence(dtype, [shape[axis]], 0, 1), [shape[axis], ...ones(shape.length - axis - 1)]);
}

export function filled(value: number, dtype: DataType, shape: Sizes): Node {
  return expand(scalar(value, dtype), shape);
}

export function flat(node: Node): Node {
  return reshape(node, [extent.product(node.shape)]);
}

export function reversed(node: Node, axis: number): Node {
  return slice(node, axis, extent.subtract(node.shape[axis], 1), node.shape[axis], -1);
}

/** `node` lengthened to `size` along `axis`, with `value` in the `before` first places and at the end. */
export function padded(node: Node, axis: number, size: Extent, value: number, before: Extent = 0): Node {
  const after = extent.subtract(size, extent.add(before, node.shape[axis]));
  const margin = (count: Extent): Node => filled(value, node.dtype, node.shape.with(axis, count));
  return concat([margin(before), node, margin(after)], axis);
}

/** Indices as s32 counted from the start. One outside the axis fails the run, as it does in any lookup. */
export function checkedIndices(indices: Node, size: Extent): Node {
  return gather(sequence('s32', [size], 0, 1), [indices], ['lookup'], indices.shape);
}

/** The one element of an operand that is marked as known. */
export function singleOf(name: string, node: Node): Extent {
  checkSingle(name, node.shape);
  return entriesOf(name, node)[0];
}

/** The same, where it must not vary within a plan. */
export function numberOf(name: string, node: Node): number {
  return extent.concrete(singleOf(name, node));
}

export function asScalar(name: string, node: Node): Node {
  checkSingle(name, node.shape);
  return reshape(node, []);
}

export function misfit(name: string, { shape }: Node, expected: string): InvalidArgumentError {
  return new InvalidArgumentError(name, `expected ${expected}, got the shape ${formatShape(shape)}`);
}

export function expectRank(name: string, node: Node, ...ranks: readonly number[]): Sizes {
  if (ranks.includes(node.shape.length)) return node.shape;
  throw misfit(name, node, `${ranks.join(' or ')} axes`);
}

export function expectShape(name: string, node: Node, shape: Sizes): Node {
  if (sameSizes(node.shape, shape)) return node;
  throw misfit(name, node, `the shape ${formatShape(shape)}`);
}

export function expectBroadcast(name: string, node: Node, shape: Sizes): Node {
  if (sameSizes(broadcastShapes([node.shape, shape]), shape)) return node;
  throw misfit(name, node, `a shape that broadcasts to ${formatShape(shape)}`);
}

/** The size of each of `parts` equal parts of an axis. */
export function partOf(name: string, node: Node, axis: number, parts: Extent): Extent {
  const size = extent.isAtMost(1, parts) ? extent.divideExactly(node.shape[axis], parts) : undefined;
  if (size !== undefined) return size;
  throw misfit(name, node, `a multiple of ${parts} on axis ${axis}`);
}

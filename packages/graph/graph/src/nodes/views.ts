// Makes views. A chain of them collapses into one wherever the coordinates stay affine.
import { alwaysHolds, type Extent, extent, type Linear, linear } from '@tsdnn/primitives/lowering';
import {
  broadcastCoordinates,
  composeAll,
  flatten,
  ownCoordinates,
  sameCoordinates,
  unflatten,
} from './coordinates.js';
import { createNode, isEmpty, literalOf, piecesOf, scalar } from './create.js';
import { isView, type Node, type Sizes, sameSizes } from './node.js';

interface Reading {
  readonly source: Node;
  readonly coordinates: readonly Linear[];
}

/** The view of `shape` that reads `source` at `coordinates`, which stay inside it. */
export function remap(source: Node, shape: Sizes, coordinates: readonly Linear[]): Node {
  let reading: Reading = { source, coordinates: composeAll(coordinates, ownCoordinates(shape), shape.length) };
  if (!isEmpty(shape)) {
    for (let deeper: Reading | undefined = reading; deeper; deeper = lookThrough(deeper, shape)) reading = deeper;
  }
  const isWhole = sameSizes(reading.source.shape, shape) && sameCoordinates(reading.coordinates, ownCoordinates(shape));
  if (isWhole) return reading.source;
  return createNode({ kind: 'remap', coordinates: reading.coordinates }, [reading.source], source.dtype, shape);
}

/** The same elements, read from an input of the source. */
function lookThrough({ source, coordinates }: Reading, space: Sizes): Reading | undefined {
  const { op, inputs } = source;
  if (op.kind === 'remap') {
    return { source: inputs[0], coordinates: composeAll(op.coordinates, coordinates, space.length) };
  }
  if (op.kind === 'reshape') {
    const inner = unflatten(flatten(source.shape, coordinates, space.length), space, inputs[0].shape);
    return inner && { source: inputs[0], coordinates: inner };
  }
  if (op.kind !== 'concat') return undefined;
  for (const { piece, start } of piecesOf(source, op.axis)) {
    const position = shifted(coordinates[op.axis], start);
    if (alwaysHolds({ position, limit: piece.shape[op.axis] }, space)) {
      return { source: piece, coordinates: coordinates.with(op.axis, position) };
    }
  }
  return undefined;
}

/** A coordinate counted from `start`. */
export function shifted(coordinate: Linear, start: Extent): Linear {
  return { ...coordinate, offset: extent.subtract(coordinate.offset, start) };
}

/** Whether the node is a view of all its source's elements in their row-major order. */
export function keepsOrder({ op, inputs, shape }: Node): boolean {
  if (op.kind !== 'remap') return op.kind === 'reshape';
  const [own, read] = [
    flatten(shape, ownCoordinates(shape), shape.length),
    flatten(inputs[0].shape, op.coordinates, shape.length),
  ];
  return sameCoordinates([own], [read]) && extent.same(extent.product(shape), extent.product(inputs[0].shape));
}

/** `shape` has as many elements as `given`. */
export function reshape(given: Node, shape: Sizes): Node {
  if (sameSizes(given.shape, shape)) return given;
  const literal = isEmpty(shape) ? 0 : literalOf(given);
  if (literal !== undefined) return expand(scalar(literal, given.dtype), shape);
  const source = keepsOrder(given) ? given.inputs[0] : given;
  const coordinates = unflatten(flatten(shape, ownCoordinates(shape), shape.length), shape, source.shape);
  return coordinates
    ? remap(source, shape, coordinates)
    : createNode({ kind: 'reshape' }, [source], source.dtype, shape);
}

/** `source` broadcasts to `shape`. */
export function expand(source: Node, shape: Sizes): Node {
  return remap(source, shape, broadcastCoordinates(source.shape, ownCoordinates(shape), shape.length));
}

/** Axis `order[i]` becomes axis `i`. */
export function transpose(source: Node, order: readonly number[]): Node {
  const shape = order.map((axis) => source.shape[axis]);
  const coordinates = source.shape.map((_, axis) => linear(order.length, { [order.indexOf(axis)]: 1 }));
  return remap(source, shape, coordinates);
}

/** `size` elements along `axis`, from `start`, `step` apart. */
export function slice(source: Node, axis: number, start: Extent, size: Extent, step = 1): Node {
  const shape = source.shape.with(axis, size);
  return remap(source, shape, ownCoordinates(shape).with(axis, linear(shape.length, { [axis]: step }, start)));
}

/** The node under a chain of views, and those views from the innermost on. */
export function viewsOver(node: Node): { readonly source: Node; readonly views: readonly Node[] } {
  const views: Node[] = [];
  let source = node;
  for (; isView(source); source = source.inputs[0]) views.push(source);
  return { source, views: views.reverse() };
}

/** The same views over another source of the same shape. */
export function withViews(source: Node, views: readonly Node[]): Node {
  return views.reduce(
    (inner, { op, shape }) => (op.kind === 'remap' ? remap(inner, shape, op.coordinates) : reshape(inner, shape)),
    source,
  );
}

export function removeAxes(source: Node, axes: readonly number[]): Node {
  const shape = source.shape.filter((_, axis) => !axes.includes(axis));
  return reshape(source, shape);
}

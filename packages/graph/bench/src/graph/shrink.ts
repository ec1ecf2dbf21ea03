// Makes a graph smaller. A size changes wherever it occurs, and shape inference says which changes still fit together.
import { elementCount, InvalidArgumentError } from '@tsdnn/core';
import type { LogicalOp } from '@tsdnn/graph';
import { inferAgain, mapTensors, resized } from './rewrite.js';

/** Smaller sizes are kernels, or few enough already. */
const SMALLEST_CHANGED = 4;

/** A reshape or a quantisation by groups ties several sizes together. */
const MOST_TIED_SIZES = 3;

/** Bounds the search in a graph with very many different sizes. */
const MOST_CANDIDATES = 12;

const SHAPE_ATTRIBUTES = ['shape', 'src_shape', 'dst_shape', 'weights_shape', 'sizes'];

type Ops = readonly LogicalOp[];

/** From old sizes to new ones. */
type Change = ReadonlyMap<number, number>;

function shapesOf(ops: Ops): (readonly number[])[] {
  return ops.flatMap(({ inputs, outputs }) => [...inputs, ...outputs].map(({ shape = [] }) => shape));
}

function* subsets(sizes: readonly number[], count: number): Generator<number[]> {
  if (count === 0) yield [];
  else
    for (const [at, size] of sizes.entries())
      for (const rest of subsets(sizes.slice(at + 1), count - 1)) yield [size, ...rest];
}

/** Sizes that a stride ties are halved together, and those that a kernel ties lose the same number. */
function* changesOf(shapes: readonly (readonly number[])[], largest: readonly number[]): Generator<Change> {
  const descending = (sizes: readonly number[]): number[] =>
    [...new Set(sizes)].filter((size) => size >= SMALLEST_CHANGED).sort((a, b) => b - a);
  for (const size of descending(largest)) {
    const others = descending(shapes.flat().filter((other) => other !== size)).slice(0, MOST_CANDIDATES);
    for (let count = 0; count < MOST_TIED_SIZES; count++) {
      for (const tied of subsets(others, count)) {
        const sizes = [size, ...tied];
        yield new Map(sizes.map((old) => [old, Math.ceil(old / 2)]));
        if (count > 0) yield new Map(sizes.map((old) => [old, old - Math.floor(Math.min(...sizes) / 2)]));
      }
    }
  }
}

/** Nothing, if the ops no longer fit together. */
function changed(given: Ops, change: Change): Ops | undefined {
  const resize = (shape: readonly number[]): number[] => shape.map((size) => change.get(size) ?? size);
  const ops = mapTensors(given, (tensor) => resized(tensor, tensor.shape && resize(tensor.shape))).map((op) => {
    const attributes = Object.entries(op.attributes).map(([name, value]) => {
      if (SHAPE_ATTRIBUTES.includes(name)) return [name, resize(value as number[])];
      const isPerChannel = op.attributes.qtype === 'per_channel' && Array.isArray(value);
      return [name, isPerChannel ? value.slice(0, change.get(value.length)) : value];
    });
    return { ...op, attributes: Object.fromEntries(attributes) };
  });
  try {
    return inferAgain(ops);
  } catch (error) {
    if (error instanceof InvalidArgumentError) return undefined;
    throw error;
  }
}

function totalOf(ops: Ops): number {
  return shapesOf(ops).reduce((sum, shape) => sum + elementCount(shape), 0);
}

function shrinkOnce(ops: Ops, limit: number): Ops | undefined {
  const shapes = shapesOf(ops);
  const largest = shapes.reduce((most, shape) => (elementCount(shape) > elementCount(most) ? shape : most), []);
  if (elementCount(largest) <= limit) return undefined;
  for (const change of changesOf(shapes, largest)) {
    const smaller = changed(ops, change);
    if (smaller && totalOf(smaller) < totalOf(ops)) return smaller;
  }
  return undefined;
}

/** Goes on until no tensor has more than `limit` elements, or no change fits. */
export function shrinkOps(given: Ops, limit: number): Ops {
  let ops: Ops = inferAgain(given);
  for (let smaller: Ops | undefined = ops; smaller; smaller = shrinkOnce(ops, limit)) ops = smaller;
  return ops;
}

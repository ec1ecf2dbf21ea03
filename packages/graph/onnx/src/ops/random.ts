// Importers of the ops that make noise. It follows from a seed, so that every run and every engine gives the same.
import type { DataType } from '@tsdnn/core';
import type { Graph, Operand, Value } from '@tsdnn/graph';
import {
  cast,
  checkSizes,
  createNode,
  entriesOf,
  knownIntegers,
  map,
  type Node,
  reshape,
  type Sizes,
  scalar,
  sequence,
} from '@tsdnn/graph/lowering';
import { extent } from '@tsdnn/primitives/lowering';
import type { Importer, Importers, OnnxNode } from '../node.js';
import { add, mul, sub } from './nodes.js';

/** How many nodes without a seed each graph has so far. */
const unseededCounts = new WeakMap<Graph, number>();

/** Gives numbers in [0, 1). Those of each stream are independent. */
type Draw = (stream: 0 | 1) => Node;

type Distribution = (node: OnnxNode) => (draw: Draw) => Node;

const uniform: Distribution = (node) => {
  const [low, high] = [node.float('low') ?? 0, node.float('high') ?? 1];
  return (draw) => add(mul(draw(0), high - low), low);
};

/** By Box and Muller's method. */
const normal: Distribution = (node) => {
  const [mean, scale] = [node.float('mean') ?? 0, node.float('scale') ?? 1];
  return (draw) => {
    const radius = map('sqrt', [mul(map('log', [sub(1, draw(0))]), -2)]);
    return add(mul(mul(radius, map('cos', [mul(draw(1), 2 * Math.PI)])), scale), mean);
  };
};

/** The bits of the node's seed, and a number that tells the nodes without one apart. */
function keyOf(node: OnnxNode): [number, number] {
  const [seed, { graph }] = [node.float('seed'), node.scope];
  if (seed !== undefined) return [new Int32Array(Float32Array.of(seed).buffer)[0], 0];
  const position = (unseededCounts.get(graph) ?? 0) + 1;
  unseededCounts.set(graph, position);
  return [0, position];
}

function drawsOf(shape: Sizes, [seed, position]: readonly number[]): Draw {
  const counters = sequence('s32', [extent.product(shape)], 0, 1);
  return (stream) => {
    const key = [seed, 2 * position + stream].map((word) => scalar(word, 's32'));
    const op = { kind: 'map', name: 'uniform', alpha: 0, beta: 0 } as const;
    return reshape(createNode(op, [counters, ...key], 'f32', counters.shape), shape);
  };
}

function noise(node: OnnxNode, distribution: Distribution, shape: Operand, fallback: DataType): Value[] {
  // It would be the same in each iteration.
  if (node.scope.isInLoop) node.refuse('noise in a loop');
  const [sample, key, dtype] = [distribution(node), keyOf(node), node.dataType('dtype', fallback)];
  const lower = ([sizes]: readonly Node[]): Node =>
    cast(sample(drawsOf(checkSizes('shape', entriesOf('shape', sizes)), key)), dtype);
  return node.lower([knownIntegers('shape')], lower, { operands: [shape], types: [dtype] });
}

function ofShape(distribution: Distribution): Importer {
  return (node) => noise(node, distribution, node.integers('shape') ?? node.lack('the attribute shape'), 'f32');
}

function likeInput(distribution: Distribution): Importer {
  return (node) => noise(node, distribution, node.op('shape', node.inputs), node.input(0).dtype);
}

export const RANDOM_IMPORTERS: Importers = {
  RandomNormal: ofShape(normal),
  RandomNormalLike: likeInput(normal),
  RandomUniform: ofShape(uniform),
  RandomUniformLike: likeInput(uniform),
};

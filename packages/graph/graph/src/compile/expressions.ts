// Turns the members of a kernel into one expression over its space.
import {
  apply,
  compose,
  constant,
  convert,
  dequantize,
  type Expression,
  encoded,
  inside,
  type Linear,
  linear,
  load,
  locate,
  mapQuantization,
  position,
  RESULT,
  reduce,
  scalarTypeOf,
  unpacked,
  type View,
} from '@tsdnn/primitives/lowering';
import { composeAll, flatten, sameCoordinates } from '../nodes/coordinates.js';
import { literalOf, piecesOf, progressionOf } from '../nodes/create.js';
import type { Node, Sizes } from '../nodes/node.js';
import { parametersOf } from '../nodes/quantization.js';
import { isHalf } from '../nodes/types.js';
import { shifted } from '../nodes/views.js';
import { inputCoordinates, type KernelGroup } from '../passes/kernel-group.js';

/** The nodes that are already in memory. */
export interface StoredNodes {
  has(node: Node): boolean;
  /** It is about to be read at `indices`. */
  viewOf(node: Node, indices: readonly (Linear | Expression)[]): View;
}

export function literalExpression(node: Node): Expression | undefined {
  const literal = literalOf(node);
  return literal === undefined ? undefined : constant(literal, scalarTypeOf(node.dtype));
}

export class ExpressionBuilder {
  private readonly built = new Map<Node, { readonly coordinates: readonly Linear[]; readonly value: Expression }[]>();

  constructor(
    private readonly group: KernelGroup,
    private readonly space: Sizes,
    private readonly stored: StoredNodes,
  ) {}

  /** The recursion is no deeper than the kernel has members. */
  valueAt(given: Node, givenCoordinates: readonly Linear[]): Expression {
    const literal = literalExpression(given);
    if (literal) return literal;
    let [node, coordinates] = [given, givenCoordinates];
    for (; node.op.kind === 'remap' && !this.stored.has(node); node = node.inputs[0]) {
      coordinates = composeAll(node.op.coordinates, coordinates, this.space.length);
    }
    const earlier = this.built.get(node) ?? [];
    const found = earlier.find((other) => sameCoordinates(other.coordinates, coordinates));
    const value = found?.value ?? literalExpression(node) ?? this.build(node, coordinates);
    if (!found) this.built.set(node, [...earlier, { coordinates, value }]);
    return value;
  }

  private build(node: Node, coordinates: readonly Linear[]): Expression {
    const { group, space } = this;
    if (this.stored.has(node)) return this.read(node, coordinates);
    const { op, inputs } = node;
    const type = scalarTypeOf(node.dtype);
    const operand = (input: Node): Expression =>
      this.valueAt(input, inputCoordinates(group, node, input, coordinates, space.length));
    switch (op.kind) {
      case 'map':
        // A random number is a float that is made from words.
        return { ...apply(op.name, inputs.map(operand), op.alpha, op.beta), type };
      case 'cast':
        return convert(operand(inputs[0]), type);
      case 'nearest': {
        // The root's store rounds by itself.
        const exact = operand(inputs[0]);
        return node === group.root || isHalf(node.dtype) ? exact : unpacked(encoded(exact, node.dtype), 0, node.dtype);
      }
      case 'dequantize':
        return dequantize(operand(inputs[0]), mapQuantization(parametersOf(node), operand));
      case 'reduce':
        return reduce(op.combiner, operand(inputs[0]));
      case 'constant': {
        const [start, step] = progressionOf(node) as [number, number];
        const flat = flatten(node.shape, coordinates, space.length);
        return convert(position(compose(linear(1, { 0: step }, start), [flat], space.length)), type);
      }
      case 'sequence': {
        const term = linear(coordinates.length, { 0: op.step }, op.start);
        return convert(position(compose(term, coordinates, space.length)), type);
      }
      case 'gather': {
        const lookups = inputs.slice(1).map(operand);
        const indices = op.axes.map((axis) =>
          axis === 'lookup' ? (lookups.shift() as Expression) : coordinates[axis],
        );
        return this.read(inputs[0], indices);
      }
      case 'concat':
        return this.choosePiece(node, op.axis, coordinates);
      default:
        return RESULT;
    }
  }

  private read(node: Node, indices: readonly (Linear | Expression)[]): Expression {
    return load(locate(this.stored.viewOf(node, indices), this.space, indices));
  }

  /** A load outside its piece gives zero, so padding with zeros costs no more than a mask. */
  private choosePiece(node: Node, axis: number, coordinates: readonly Linear[]): Expression {
    let chosen: Expression | undefined;
    for (const { piece, start } of piecesOf(node, axis)) {
      if (Object.is(literalOf(piece), 0)) continue;
      const bound = { position: shifted(coordinates[axis], start), limit: piece.shape[axis] };
      const literal = literalExpression(piece);
      const value = literal ?? this.read(piece, coordinates.with(axis, bound.position));
      chosen = chosen || literal ? apply('select', [inside([bound]), value, chosen ?? 0]) : value;
    }
    return chosen ?? constant(0, scalarTypeOf(node.dtype));
  }
}

// Lets the lowering of one op use others.
import { arrayOf, constantNode } from '../nodes/create.js';
import type { Node } from '../nodes/node.js';
import { checkAttributes, type OpDefinition } from './definition.js';
import { type AttributesOf, OPS, type OpKind, type ResultOf } from './table.js';

/** The operands have types that the op takes, with floats as f32. A list stands for a constant of s64. */
export function applyOp<Kind extends OpKind>(
  kind: Kind,
  operands: readonly (Node | readonly number[] | undefined)[],
  attributes: AttributesOf<Kind> | undefined = undefined,
): ResultOf<Kind, Node> {
  const definition = OPS[kind] as OpDefinition;
  const nodes = operands.map((operand) =>
    Array.isArray(operand) ? constantNode('s64', [operand.length], arrayOf('s64', operand)) : operand,
  );
  return definition.lower(nodes as Node[], checkAttributes(kind, definition, attributes)) as ResultOf<Kind, Node>;
}

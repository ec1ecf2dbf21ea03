// Exporters spell a padding mask with a row for each query, all alike. Such work is done once, and repeated as a view.
import { type Extent, extent } from '@tsdnn/primitives/lowering';
import { cast, createNode, literalOf, scalar } from '../nodes/create.js';
import { isMap, type Node, sameSizes, typicalCount } from '../nodes/node.js';
import { expand, slice, viewsOver } from '../nodes/views.js';
import type { Rule } from './rewrite.js';

/** Whether a boolean is true everywhere, as `positions >= 0` is. */
function alwaysHolds(node: Node): boolean {
  const { source } = viewsOver(node);
  if (source.entries) return Array.from(source.entries).every((entry) => entry === 1);
  if (!isMap(source, 'ge')) return false;
  const [{ op }, limit] = [viewsOver(source.inputs[0]).source, literalOf(source.inputs[1])];
  const rises = op.kind === 'sequence' && extent.surelyAtMost(0, op.step);
  return rises && Number.isSafeInteger(limit) && extent.surelyAtMost(limit as number, op.start);
}

/** The node with one element along each axis that only repeats it. */
function withoutRepeats(node: Node): Node {
  const { op, shape } = node;
  if (op.kind !== 'remap') return node;
  const repeats = (size: Extent, axis: number): boolean =>
    size !== 1 && op.coordinates.every(({ coefficients }) => coefficients[axis] === 0);
  return shape.reduce((rest: Node, size, axis) => (repeats(size, axis) ? slice(rest, axis, 0, 1) : rest), node);
}

export function shrinkRepeats(): Rule {
  return (node) => {
    const { op, inputs, dtype, shape } = node;
    if (isMap(node, 'and') && inputs.some(alwaysHolds)) {
      return expand(inputs.find((input) => !alwaysHolds(input)) ?? scalar(1, dtype), shape);
    }
    const isOfMask = dtype === 'boolean' || inputs[0]?.dtype === 'boolean';
    if (!isOfMask || (op.kind !== 'map' && op.kind !== 'cast')) return undefined;
    const operands = inputs.map(withoutRepeats);
    const sizes = shape.map((size, axis) =>
      operands.every((operand) => (operand.shape.at(axis - shape.length) ?? 1) === 1) ? 1 : size,
    );
    return sameSizes(sizes, shape) ? undefined : expand(createNode(op, operands, dtype, sizes), shape);
  };
}

/** A mask is also made boolean and then looked up. The other way round, it need not be stored in between. */
export function gatherBeforeCasts(): Rule {
  return ({ op, inputs: [table, ...indices], dtype, shape }, hasOneUse) => {
    if (op.kind !== 'gather' || dtype !== 'boolean' || table.op.kind !== 'cast' || !hasOneUse(table)) return undefined;
    const [source] = table.inputs;
    const isCheap = source.op.kind === 'input' && typicalCount(shape) <= typicalCount(table.shape);
    return isCheap ? cast(createNode(op, [source, ...indices], source.dtype, shape), dtype) : undefined;
  };
}

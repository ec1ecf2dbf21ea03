// Tells which ops the host can work out while it makes a plan, so that their results may decide shapes.
import type { Op } from '../description.js';
import { FLOAT_TYPES } from '../nodes/types.js';
import type { OpDefinition } from './definition.js';
import { OPS, type OpKind } from './table.js';
import { VIEW_OPS } from './views.js';

const definitionsOf = (kinds: readonly OpKind[]): Set<OpDefinition> =>
  new Set(kinds.map((kind) => OPS[kind] as OpDefinition));

/** These follow nodes/known-values.ts. */
const ON_ANY_TYPE = definitionsOf([
  ...(Object.keys(VIEW_OPS) as OpKind[]),
  ...(['concat', 'pad', 'gather', 'gatherElements', 'gatherNd', 'range', 'cast'] as const),
  ...(['add', 'sub', 'mul', 'div', 'sqrt', 'floor', 'ceil'] as const),
]);
const ON_INTEGERS = definitionsOf([
  ...(['abs', 'min', 'max', 'remainder', 'reduce', 'select'] as const),
  ...(['eq', 'ne', 'le', 'ge', 'lt', 'gt', 'and', 'or', 'xor', 'not'] as const),
]);

export function isComputable({ definition, operands }: Op): boolean {
  const hasFloats = operands.some((operand) => operand && FLOAT_TYPES.includes(operand.dtype));
  return ON_ANY_TYPE.has(definition) || (ON_INTEGERS.has(definition) && !hasFloats);
}

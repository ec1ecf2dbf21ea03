// Lowers one op. One on floats takes the narrow ones too: it computes in f32, and its results are rounded.
import type { DataType } from '@tsdnn/core';
import { cast } from '../nodes/create.js';
import type { Node } from '../nodes/node.js';
import { FLOAT_TYPES, isNarrowFloat } from '../nodes/types.js';
import type { BlockLowering, OpDefinition } from './definition.js';

/** A node for each of the op's results, which have `resultTypes`. */
export function lowerOp(
  definition: OpDefinition,
  operands: readonly Node[],
  attributes: Record<string, unknown>,
  resultTypes: readonly DataType[],
  lowerBlock?: BlockLowering,
): Node[] {
  const { operands: schema, keepsTypes } = definition;
  const sharesType = (at: number): boolean => !schema[Math.min(at, schema.length - 1)].ownType;
  const common = keepsTypes ? operands.find((operand, at) => operand && sharesType(at))?.dtype : 'f32';
  const converted = operands.map((operand, at) =>
    operand && common && FLOAT_TYPES.includes(operand.dtype) && (sharesType(at) || !keepsTypes)
      ? cast(operand, common)
      : operand,
  );
  const results = [definition.lower(converted, attributes, lowerBlock)].flat();
  return results.map((result, at) => (isNarrowFloat(resultTypes[at]) ? cast(result, resultTypes[at]) : result));
}

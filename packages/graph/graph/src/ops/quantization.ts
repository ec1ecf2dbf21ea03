// Quantisation and its reverse: for a whole tensor, by channel or by group.
import { formatShape, InvalidArgumentError } from '@tsdnn/core';
import { type Extent, extent } from '@tsdnn/primitives/lowering';
import { cast } from '../nodes/create.js';
import type { Node } from '../nodes/node.js';
import { dequantize, quantize } from '../nodes/quantization.js';
import { FLOAT_TYPES, INTEGER_TYPES } from '../nodes/types.js';
import { reshape } from '../nodes/views.js';
import { attribute, checkAxis, defineOp, floats, type OperandDefinition } from './definition.js';

const QUANTIZED_TYPES = [...INTEGER_TYPES.filter((dtype) => dtype !== 's64'), ...FLOAT_TYPES];

const PARAMETERS: readonly OperandDefinition[] = [
  { name: 'scales', types: FLOAT_TYPES, ownType: true },
  { name: 'zeroPoints', types: INTEGER_TYPES, ownType: true, optional: true },
];

const QUANTIZE_ATTRIBUTES = {
  axis: attribute.integer(1),
  dtype: attribute.choice(QUANTIZED_TYPES),
  roundFirst: attribute.flag(),
};

const DEQUANTIZE_ATTRIBUTES = { axis: attribute.integer(1), dtype: attribute.choice(FLOAT_TYPES, 'f32') };

/** A parameter with the rank of its tensor. It has one element, is a vector along `axis`, or has that rank already. */
function alignParameter(name: string, parameter: Node, { shape }: Node, axis: number): Node {
  const ones = shape.map((): Extent => 1);
  if (extent.product(parameter.shape) === 1) return reshape(parameter, ones);
  const isVector = parameter.shape.length === 1 && shape.length > 1;
  const counts = isVector ? ones.with(checkAxis('axis', axis, shape.length), parameter.shape[0]) : parameter.shape;
  const divides = (count: Extent, at: number): boolean =>
    extent.same(count, shape[at]) || (count !== 0 && extent.divideExactly(shape[at], count) !== undefined);
  if (counts.length === shape.length && counts.every(divides)) return reshape(parameter, counts);
  throw new InvalidArgumentError(
    name,
    `expected one element, or sizes that divide those of ${formatShape(shape)}, got ${formatShape(counts)}`,
  );
}

function alignParameters([src, scales, zeroPoints]: readonly Node[], axis: number): [Node, Node | undefined] {
  const offsets = zeroPoints?.dtype === 's64' ? cast(zeroPoints, 's32') : zeroPoints;
  return [alignParameter('scales', scales, src, axis), offsets && alignParameter('zeroPoints', offsets, src, axis)];
}

export const QUANTIZATION_OPS = {
  quantize: defineOp({
    operands: [floats('src'), ...PARAMETERS],
    attributes: QUANTIZE_ATTRIBUTES,
    resultType: ({ dtype }) => dtype,
    lower: (operands, { axis, dtype, roundFirst }) =>
      quantize(operands[0], ...alignParameters(operands, axis), dtype, roundFirst),
  }),
  dequantize: defineOp({
    operands: [{ name: 'src', types: QUANTIZED_TYPES }, ...PARAMETERS],
    keepsTypes: true,
    folding: 'deferred',
    attributes: DEQUANTIZE_ATTRIBUTES,
    resultType: ({ dtype }) => dtype,
    lower: (operands, { axis }) => dequantize(operands[0], ...alignParameters(operands, axis)),
  }),
};

// Quantisation and its reverse, with the scales and zero points as attributes or as inputs.
import { checkIntegers, type DataType, formatShape, InvalidArgumentError } from '@tsdnn/core';
import { constantNode } from '../../nodes/create.js';
import type { Node, Sizes } from '../../nodes/node.js';
import { reshape } from '../../nodes/views.js';
import { checkAxis } from '../../ops/definition.js';
import { QUANTIZATION_OPS } from '../../ops/quantization.js';
import type { LogicalTensor } from '../tensor.js';
import {
  attributes,
  checkShapeOf,
  defineRecord,
  floats,
  integerNode,
  ports,
  sizesOf,
  type ValuesOf,
} from './record.js';

const INTEGERS: readonly DataType[] = ['s8', 'u8', 's4', 'u4', 's32'];
const QUANTIZED: readonly DataType[] = [...INTEGERS, 'f8_e5m2', 'f8_e4m3', 'f4_e2m1'];

const AXIS = { axis: attributes.integer(1) };
const STATIC = {
  ...AXIS,
  qtype: attributes.choice(['per_tensor', 'per_channel'], 'per_tensor'),
  scales: attributes.numbers(),
  zps: attributes.integers(undefined, []),
};
const DYNAMIC = {
  ...AXIS,
  qtype: attributes.choice(['per_tensor', 'per_channel', 'per_group'], 'per_tensor'),
  group_shape: attributes.integers(1, []),
};
const PARAMETERS = [...floats('scales'), ...ports(INTEGERS, 'zps?')];

type Granularity = Omit<ValuesOf<typeof DYNAMIC>, 'group_shape'> & { readonly group_shape?: readonly number[] };

function parameterShape(src: Node, { qtype, axis, group_shape }: Granularity): Sizes {
  const shape = sizesOf(src);
  if (qtype === 'per_tensor') return [1];
  if (qtype === 'per_channel') return [shape[checkAxis('axis', axis, shape.length)]];
  const groups = checkIntegers('group_shape', group_shape, shape.length, 1);
  if (groups.every((group, at) => shape[at] % group === 0)) return groups.map((group, at) => shape[at] / group);
  throw new InvalidArgumentError(
    'group_shape',
    `expected divisors of ${formatShape(shape)}, got ${formatShape(groups)}`,
  );
}

/** One scale or zero point may always serve the whole tensor. */
function checkParameters([src, ...parameters]: readonly Node[], granularity: Granularity): Node[] {
  const shape = parameterShape(src, granularity);
  const checked = parameters.map((parameter, at) =>
    parameter.shape.every((size) => size === 1)
      ? reshape(parameter, [])
      : checkShapeOf(`${PARAMETERS[at].name} ${granularity.qtype}`, parameter, shape),
  );
  return [src, ...checked];
}

function quantize(inputs: readonly Node[], values: Granularity, [{ dtype }]: readonly LogicalTensor[]): Node {
  return QUANTIZATION_OPS.quantize.lower(checkParameters(inputs, values), {
    axis: values.axis,
    dtype,
    roundFirst: false,
  });
}

function dequantize(inputs: readonly Node[], values: Granularity): Node {
  return QUANTIZATION_OPS.dequantize.lower(checkParameters(inputs, values), { axis: values.axis, dtype: 'f32' });
}

function withParameters([src]: readonly Node[], { scales, zps }: ValuesOf<typeof STATIC>): Node[] {
  const factors = constantNode('f32', [scales.length], Float32Array.from(scales));
  return zps.length > 0 ? [src, factors, integerNode(zps)] : [src, factors];
}

export const QUANTIZATION_RECORDS = {
  Quantize: defineRecord({
    inputs: floats('src'),
    outputs: ports(QUANTIZED, 'dst'),
    attributes: STATIC,
    lower: (inputs, values, outputs) => quantize(withParameters(inputs, values), values, outputs),
  }),
  Dequantize: defineRecord({
    inputs: ports(QUANTIZED, 'src'),
    outputs: floats('dst'),
    keepsTypes: true,
    attributes: STATIC,
    lower: (inputs, values) => dequantize(withParameters(inputs, values), values),
  }),
  DynamicQuantize: defineRecord({
    inputs: [...floats('src'), ...PARAMETERS],
    outputs: ports(QUANTIZED, 'dst'),
    attributes: DYNAMIC,
    lower: quantize,
  }),
  DynamicDequantize: defineRecord({
    inputs: [...ports(QUANTIZED, 'src'), ...PARAMETERS],
    outputs: floats('dst'),
    keepsTypes: true,
    attributes: DYNAMIC,
    lower: dequantize,
  }),
  TypeCast: defineRecord({
    inputs: floats('src'),
    outputs: floats('dst'),
    keepsTypes: true,
    attributes: {},
    lower: ([src]) => src,
  }),
};

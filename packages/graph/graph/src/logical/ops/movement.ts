// The ops that only move elements, and the two that stand for a caller's own.
import { checkPermutation, type DataType, dataTypes } from '@tsdnn/core';
import { cast } from '../../nodes/create.js';
import { FLOAT_TYPES } from '../../nodes/types.js';
import { transpose } from '../../nodes/views.js';
import { checkAxes } from '../../ops/definition.js';
import { INDEXING_OPS } from '../../ops/indexing.js';
import { VIEW_OPS } from '../../ops/views.js';
import { attributes, defineRecord, integerNode, ports } from './record.js';

const MOVED: readonly DataType[] = [...FLOAT_TYPES, 's32', 's8', 'u8', 's4', 'u4', 'boolean'];

const VIEW = { inputs: ports(MOVED, 'src'), outputs: ports(MOVED, 'dst'), keepsTypes: true };

export const MOVEMENT_RECORDS = {
  Concat: defineRecord({
    ...VIEW,
    variadic: 'inputs',
    attributes: { axis: attributes.integer() },
    lower(inputs, values) {
      const isMixed = inputs.some(({ dtype }) => dtype !== inputs[0].dtype);
      return INDEXING_OPS.concat.lower(isMixed ? inputs.map((input) => cast(input, 'f32')) : inputs, values);
    },
  }),
  /** The strides of its two tensors say all that it does. */
  Reorder: defineRecord({ ...VIEW, attributes: {}, lower: ([src]) => src }),
  StaticReshape: defineRecord({
    ...VIEW,
    attributes: { shape: attributes.integers(-1), special_zero: attributes.flag() },
    lower: ([src], { shape, special_zero }) =>
      VIEW_OPS.reshape.lower([src, integerNode(shape)], { copyZeros: special_zero }),
  }),
  StaticTranspose: defineRecord({
    ...VIEW,
    attributes: { order: attributes.integers() },
    lower: ([src], { order }) =>
      transpose(src, checkPermutation('order', checkAxes(order, src.shape.length), src.shape.length)),
  }),
  /** Marks a tensor that the caller needs, although other ops read it too. */
  End: defineRecord({ inputs: ports(dataTypes, 'src'), outputs: [], attributes: {} }),
  /** Any op that the caller runs itself. */
  Wildcard: defineRecord({
    inputs: ports(dataTypes, 'src?'),
    outputs: ports(dataTypes, 'dst?'),
    variadic: 'both',
    attributes: {},
  }),
};

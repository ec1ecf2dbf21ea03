// Element-wise ops on several tensors, and those that make masks: indices and dropout.
import { type DataType, MemoryDescriptor } from '@tsdnn/core';
import { denseLayout, type FunctionName } from '@tsdnn/primitives/lowering';
import { cast, createNode, map, sequence } from '../../nodes/create.js';
import type { Node, Sizes } from '../../nodes/node.js';
import { FLOAT_TYPES } from '../../nodes/types.js';
import { expand, reshape, slice } from '../../nodes/views.js';
import { perChannel } from '../../ops/contractions.js';
import { checkAxis } from '../../ops/definition.js';
import { reduce } from '../../ops/statistics.js';
import {
  attributes,
  channelsFirst,
  checkScalar,
  checkShapeOf,
  DATA_FORMAT,
  defineRecord,
  floats,
  inDataFormat,
  type OpRecord,
  ports,
  type ValuesOf,
} from './record.js';

const NUMBER_TYPES: readonly DataType[] = [...FLOAT_TYPES, 's32'];

const BROADCAST = { auto_broadcast: attributes.choice(['numpy', 'none'], 'numpy') };

type Broadcast = ValuesOf<typeof BROADCAST>;

/** Integers become floats beside one. */
function operandsOf(given: readonly Node[], { auto_broadcast }: Broadcast): Node[] {
  if (auto_broadcast === 'none') for (const operand of given) checkShapeOf('src_1', operand, given[0].shape);
  const hasFloats = given.some(({ dtype }) => dtype === 'f32');
  return given.map((operand) => (hasFloats && operand.dtype === 's32' ? cast(operand, 'f32') : operand));
}

function binary(name: FunctionName, types = NUMBER_TYPES, outputTypes = types): OpRecord<Broadcast> {
  return {
    inputs: ports(types, 'src_0', 'src_1'),
    outputs: ports(outputTypes, 'dst'),
    attributes: BROADCAST,
    lower: (inputs, values) => map(name, operandsOf(inputs, values)),
  };
}

/** The coordinate along one axis times `step`, shaped to broadcast. */
function coordinate(shape: Sizes, axis: number, step: Sizes[number] = 1): Node {
  const sizes = shape.map((size, at) => (at === axis ? size : 1));
  return reshape(sequence('s32', [shape[axis]], 0, step), sizes);
}

/** The low and the high word of one s64, which some devices cannot compute with. No op makes one, so it is an input. */
function wordsOf(name: string, given: Node): Node[] {
  checkScalar(name, given);
  const { op } = given;
  const descriptor = MemoryDescriptor.from({ dtype: 's32', shape: [2] });
  const words = createNode(op.kind === 'input' ? { ...op, descriptor } : op, [], 's32', descriptor.shape);
  return [0, 1].map((at) => reshape(slice(words, 0, at, 1), []));
}

/** The numbers in [0, 1) that the primitives' dropout draws: by row-major index plus the offset. */
function chances(shape: Sizes, seed: Node, offset: Node): Node {
  const index = denseLayout('s32', shape).strides.reduce(
    (sum: Node, stride, axis) => map('add', [sum, coordinate(shape, axis, stride)]),
    wordsOf('offset', offset)[0],
  );
  return createNode(
    { kind: 'map', name: 'uniform', alpha: 0, beta: 0 },
    [index, ...wordsOf('seed', seed)],
    'f32',
    shape,
  );
}

export const ARITHMETIC_RECORDS = {
  Add: binary('add'),
  Subtract: binary('sub'),
  Multiply: binary('mul'),
  Divide: binary('div', FLOAT_TYPES),
  Maximum: binary('max'),
  Minimum: binary('min'),
  GreaterEqual: binary('ge', NUMBER_TYPES, ['boolean']),
  SquaredDifference: defineRecord({
    ...binary('sub'),
    lower: (inputs, values) => map('square', [map('sub', operandsOf(inputs, values))]),
  }),
  Select: defineRecord({
    ...binary('select'),
    inputs: [...ports(['boolean'], 'cond'), ...ports(NUMBER_TYPES, 'src_0', 'src_1')],
  }),
  BiasAdd: defineRecord({
    inputs: floats('src', 'bias'),
    outputs: floats('dst'),
    attributes: DATA_FORMAT,
    lower([given, bias], values) {
      const src = channelsFirst(given, values);
      return inDataFormat(map('add', [src, perChannel('bias', bias, src.shape)]), values);
    },
  }),
  BiasAddBackward: defineRecord({
    inputs: floats('diff_dst'),
    outputs: floats('diff_bias'),
    attributes: DATA_FORMAT,
    lower([given], values) {
      const gradient = channelsFirst(given, values);
      return reshape(reduce('sum', gradient, [...gradient.shape.keys()].toSpliced(1, 1)), [gradient.shape[1]]);
    },
  }),
  GenIndex: defineRecord({
    inputs: ports(NUMBER_TYPES, 'src'),
    outputs: ports(['s32'], 'dst'),
    attributes: { axis: attributes.integer() },
    lower: ([{ shape }], { axis }) => expand(coordinate(shape, checkAxis('axis', axis, shape.length)), shape),
  }),
  Dropout: defineRecord({
    inputs: [...floats('src'), ...ports(['s64'], 'seed', 'offset'), ...floats('probability')],
    outputs: floats('dst'),
    attributes: {},
    lower([src, seed, offset, given]) {
      const probability = checkScalar('probability', given);
      const stays = map('ge', [chances(src.shape, seed, offset), probability]);
      return map('select', [stays, map('mul', [src, map('div', [1, map('sub', [1, probability])])]), 0]);
    },
  }),
};

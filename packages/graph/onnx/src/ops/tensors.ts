// Importers of the ops that make, view, pick and join tensors.
import { elementCount, type HostTensor, InvalidModelError } from '@tsdnn/core';
import { AttributeType } from '../file/proto.js';
import type { FileTensor } from '../file/tensors.js';
import type { Importers, OnnxNode } from '../node.js';

/** Wider than any rank, and narrow enough for an attribute. */
const FARTHEST_AXIS = 64;

function constantOf(node: OnnxNode): FileTensor | HostTensor {
  const tensor = node.tensor('value');
  if (tensor) return tensor;
  const float = node.float('value_float');
  if (float !== undefined) return { shape: [], data: Float32Array.of(float) };
  const integer = node.attribute('value_int', AttributeType.INT)?.i;
  if (integer !== undefined) return { shape: [], data: BigInt64Array.of(integer) };
  const floats = node.floats('value_floats');
  if (floats) return { shape: [floats.length], data: Float32Array.from(floats) };
  const integers = node.attribute('value_ints', AttributeType.INTS)?.ints;
  if (integers) return { shape: [integers.length], data: BigInt64Array.from(integers) };
  node.refuseUnreadAttributes();
  return node.lack('the attribute value');
}

function clampedAxis(node: OnnxNode, name: string): number | undefined {
  const axis = node.integer(name);
  return axis && Math.min(Math.max(axis, -FARTHEST_AXIS), FARTHEST_AXIS);
}

export const TENSOR_IMPORTERS: Importers = {
  Concat: (node) => node.op('concat', node.inputs, { axis: node.integer('axis') }),
  Constant: (node) => node.scope.constant(constantOf(node)),
  ConstantOfShape: (node) => {
    const tensor = node.tensor('value') ?? { shape: [], data: Float32Array.of(0) };
    if (elementCount(tensor.shape) !== 1) {
      throw new InvalidModelError(`${node.label}: expected a value of one element, got ${elementCount(tensor.shape)}`);
    }
    return node.op('expand', [node.scope.constant({ ...tensor, shape: [] }), node.input(0)]);
  },
  Expand: (node) => node.op('expand', node.inputs),
  Flatten: (node) => node.op('flatten', node.inputs, { axis: node.integer('axis') }),
  Gather: (node) => node.op('gather', node.inputs, { axis: node.integer('axis') }),
  GatherElements: (node) => node.op('gatherElements', node.inputs, { axis: node.integer('axis') }),
  GatherND: (node) => node.op('gatherNd', node.inputs, { batchAxes: node.integer('batch_dims') }),
  Pad: (node) =>
    node.op(
      'pad',
      [node.input(0), node.integersOrInput('pads', 1), node.float('value') ?? node.inputs[2], node.inputs[3]],
      {
        mode: node.choice('mode', ['constant', 'edge', 'reflect', 'wrap']),
      },
    ),
  Range: (node) => {
    node.ignore('stash_type');
    return node.op('range', node.inputs);
  },
  Reshape: (node) => node.op('reshape', node.inputs, { copyZeros: !node.flag('allowzero') }),
  Shape: (node) => node.op('shape', node.inputs, { start: clampedAxis(node, 'start'), end: clampedAxis(node, 'end') }),
  Size: (node) => node.op('reduce', [node.op('shape', node.inputs)], { algorithm: 'mul' }),
  Slice: (node) => {
    const limits = ['starts', 'ends', 'axes'].map((name, at) => node.integersOrInput(name, at + 1));
    return node.op('slice', [node.input(0), ...limits, node.inputs[4]]);
  },
  Split: (node) =>
    node.op('split', [node.input(0), node.integersOrInput('split', 1)], {
      axis: node.integer('axis'),
      parts: node.integer('num_outputs') ?? node.outputCount,
    }),
  Squeeze: (node) => node.op('squeeze', [node.input(0), node.integersOrInput('axes', 1)]),
  Tile: (node) => node.op('tile', node.inputs),
  Transpose: (node) => node.op('transpose', node.inputs, { order: node.integers('perm') }),
  Unsqueeze: (node) => node.op('unsqueeze', [node.input(0), node.integersOrInput('axes', 1)]),
};

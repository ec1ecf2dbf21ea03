// The --matmul driver.
import { elementCount, formatShape, InvalidArgumentError, MAX_RANK, type Shape } from '@tsdnn/core';
import { describeMatmul } from '@tsdnn/primitives';
import { matmul } from '@tsdnn/reference';
import { type DimsDescriptor, parseDims } from '../input/descriptors.js';
import { integerOption, lackingOption } from '../input/option.js';
import { ATTRIBUTE_OPTIONS } from './attributes.js';
import type { Driver, Problem } from './driver.js';
import { bindPostOps } from './post-ops.js';
import { maskShape, WEIGHTED_OPTIONS, weightedTensors } from './tensor-options.js';

const OPTIONS = {
  ...WEIGHTED_OPTIONS,
  bia_mask: integerOption(2, 0, 2 ** MAX_RANK - 1),
  runtime_dims_masks: lackingOption('0:0', '0'),
  encoding: lackingOption('::'),
  grouped: lackingOption(),
  ...ATTRIBUTE_OPTIONS,
};

export const matmulDriver: Driver<typeof OPTIONS, DimsDescriptor> = {
  name: 'matmul',
  options: OPTIONS,
  csvFields: '%sdt%,%bia_dt%,%stag%,%wtag%,%dtag%',

  parseDescriptor(text): DimsDescriptor {
    const descriptor = parseDims(text);
    const { shapes } = descriptor;
    if (shapes.length < 2 || shapes.length > 3 || shapes.some((shape) => shape.length < 2)) {
      throw new InvalidArgumentError('descriptor', 'expected [BATCHx]MxK:[BATCHx]KxN, and at most a destination more');
    }
    return descriptor;
  },

  define({ shapes, name }, values): Problem {
    const [src, weights, dst = productShape(src, weights)] = shapes;
    const bias = values['bia-dt'] === 'undef' ? undefined : maskShape(dst, values.bia_mask);
    const tensors = weightedTensors({ src, weights, dst, bias }, values);
    const postOps = bindPostOps(values['attr-post-ops'], dst, dst.length - 1);
    return {
      descriptor: shapes.map(formatShape).join(':') + (name && `_n${name}`),
      name,
      operations: 2 * elementCount(dst) * src[src.length - 1],
      tensors,
      parameters: {},
      postOps,
      describe: (engine) => describeMatmul(engine, { ...tensors, postOps }),
      reference: (inputs) => matmul({ src: inputs.src, weights: inputs.weights, bias: inputs.bias }),
    };
  },
};

function productShape(src: Shape, weights: Shape): Shape {
  const batch = src.slice(0, -2).map((size, axis) => (size === 1 ? weights[axis] : size));
  return [...batch, src[src.length - 2], weights[weights.length - 1]];
}

// The --matmul driver.
import { elementCount, InvalidArgumentError, type Shape } from '@tsdnn/core';
import { maskedAxes, maskShape, parseMask } from '../attributes/masks.js';
import { nameDims, parseDims } from '../input/descriptors.js';
import { lackingOption } from '../input/option.js';
import { type Definition, defineDriver } from './driver.js';
import { encodingOption, withEncodings } from './sparse.js';
import { itemOf, listOption } from './tensor-options.js';
import { WEIGHTED_FIELDS, WEIGHTED_OPTIONS, weightedTensors } from './weighted.js';

const USAGE = '[BATCHx]MxK:[BATCHx]KxN, and at most a destination more';

export const matmulDriver = defineDriver({
  name: 'matmul',
  options: {
    ...WEIGHTED_OPTIONS,
    bia_mask: { default: '2', parse: parseMask },
    runtime_dims_masks: listOption('0:0', parseMask, 'SRC:WEI'),
    encoding: encodingOption,
    grouped: lackingOption(),
  },
  csvFields: WEIGHTED_FIELDS,

  parseDescriptor(text) {
    const descriptor = parseDims(text, USAGE, 2, 3);
    if (descriptor.shapes.every((shape) => shape.length >= 2)) return descriptor;
    throw new InvalidArgumentError('descriptor', `expected ${USAGE}`);
  },

  define(descriptor, values) {
    const [src, weights, dst = productShape(src, weights)] = descriptor.shapes;
    const channels = { per_oc: 1 << (dst.length - 1), per_ocic: 3 << (dst.length - 2) };
    const masks = values.runtime_dims_masks;
    const runtimeAxes = { src: maskedAxes(src, masks[0]), weights: maskedAxes(weights, itemOf(masks, 1)) };
    const dense: Definition = {
      ...nameDims(descriptor),
      operation: 'matmul',
      tensors: weightedTensors({ src, weights, dst, bias: maskShape(dst, values.bia_mask) }, values),
      parameters: masks.some(Boolean) ? { runtimeAxes } : {},
      operations: 2 * elementCount(dst) * src[src.length - 1],
      channelMasks: { src: channels, weights: channels, dst: channels },
    };
    return withEncodings(dense, values.encoding);
  },
});

function productShape(src: Shape, weights: Shape): Shape {
  const rank = Math.max(src.length, weights.length);
  const batch = Array.from({ length: rank - 2 }, (_, axis) => {
    const [own = 1, other = 1] = [src, weights].map((shape) => shape.at(axis - rank));
    return own === 1 ? other : own;
  });
  return [...batch, src[src.length - 2], weights[weights.length - 1]];
}

// The gradient of grouped weights, with neighbouring groups taken as one. A GPU's tiles and cache lines are then full,
// which repays the sums between different groups that are thrown away.

import type { DataType } from '@tsdnn/core';
import { LINE_WORDS } from '../../families/work-group/device.js';
import { perWordOf } from '../../problem/access.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import type { View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { isDepthwise, tapMajorOrder } from '../convolution.js';
import { lowerReorder } from '../reorder.js';
import { packingOf } from '../weights.js';

/** The channels of a merged group without a matrix unit, at most. With one, they fill a cache line. */
const PLAIN_CHANNELS = 16;

/** How many groups of weights with the shape [G, O/G, I/G, ...kernel] become one, for factors of `dtype`. */
export function groupsToMerge({ engine, fpmath }: ProgramBuilder, shape: readonly Extent[], dtype: DataType): number {
  if (engine.capabilities.schedule === 'vector' || isDepthwise(shape) || shape.includes(0)) return 1;
  const [groups, outputs, inputs] = shape.map(extent.concrete);
  const channels = packingOf(engine, dtype, dtype, fpmath).isInRuns ? LINE_WORDS * perWordOf(dtype) : PLAIN_CHANNELS;
  let count = Math.max(1, Math.floor(channels / Math.max(outputs, inputs)));
  while (groups % count !== 0) count--;
  return count;
}

/** `lowerMerged` fills the gradient of the merged weights, whose blocks on the diagonal then go to `diffWeights`. */
export function withMergedGroups(
  program: ProgramBuilder,
  count: number,
  diffWeights: View,
  lowerMerged: (merged: View) => void,
): void {
  const [groups, outputs, inputs, ...kernel] = diffWeights.shape.map(extent.concrete);
  const mergedShape = [groups / count, count * outputs, count * inputs, ...kernel];
  const merged = program.temporary('f32', mergedShape, tapMajorOrder(mergedShape));
  lowerMerged(merged);
  const shape = [groups / count, count, outputs, inputs, ...kernel];
  const [group, output, input] = merged.strides;
  const diagonal = extent.add(extent.multiply(output, outputs), extent.multiply(input, inputs));
  lowerReorder(
    program,
    { ...merged, shape, strides: [group, diagonal, ...merged.strides.slice(1)] },
    { ...diffWeights, shape, strides: [extent.multiply(diffWeights.strides[0], count), ...diffWeights.strides] },
  );
}

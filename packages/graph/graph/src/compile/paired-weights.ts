// Decides which contractions multiply in pairs. Every element of a row then adds its rounding to every result, even
// through a weight of zero, so sparse weights such as a filter bank's keep the plain sums.

import type { Capabilities } from '@tsdnn/core';
import { extent, FLOAT_BYTES, suitsPairs, takesPairs, type Window } from '@tsdnn/primitives/lowering';
import { type Constant, type Node, type Sizes, typicalCount } from '../nodes/node.js';
import { viewsOver } from '../nodes/views.js';

/** A run of this many weights from the middle covers whole rows, and every so many of them are looked at. */
const SAMPLED_RUN = 2 ** 13;
const SAMPLE_STEP = 61;

/** Weights are dense if most of them are within this factor of the largest. */
const NEGLIGIBLE_FACTOR = 2 ** -10;
const LEAST_DENSE_SHARE = 3 / 4;

/** Plans for sizes that vary share one form of the weights, which is chosen as for this many rows. */
const USUAL_ROWS = 128;

async function isDense({ count, bytes, source }: Constant): Promise<boolean> {
  const [start, byteLength] = [(count - SAMPLED_RUN) >>> 1, SAMPLED_RUN].map((elements) => elements * FLOAT_BYTES);
  const run = bytes?.subarray(start, start + byteLength) ?? new Uint8Array(byteLength);
  if (!bytes) await source?.read(run, start);
  const view = new DataView(run.buffer, run.byteOffset, byteLength);
  const sample: number[] = [];
  for (let at = 0; at < SAMPLED_RUN; at += SAMPLE_STEP) sample.push(Math.abs(view.getFloat32(at * FLOAT_BYTES, true)));
  const negligible = Math.max(...sample) * NEGLIGIBLE_FACTOR;
  return sample.filter((magnitude) => magnitude > negligible).length >= sample.length * LEAST_DENSE_SHARE;
}

/** Before any plan, while the elements can still be read. */
export async function markDenseWeights(capabilities: Capabilities, constants: Iterable<Node>): Promise<void> {
  if (!takesPairs(capabilities)) return;
  const marking = Array.from(constants, async (node) => {
    const { op, dtype } = viewsOver(node).source;
    if (op.kind === 'constant' && dtype === 'f32' && op.constant.count >= SAMPLED_RUN) {
      op.constant.isDense = await isDense(op.constant);
    }
  });
  await Promise.all(marking);
}

/** `node` is a matmul or a convolution. */
export function multipliesInPairs(
  { op, inputs, shape }: Node,
  capabilities: Capabilities,
  sizesVary: boolean,
): boolean {
  const [src, weights, ...parameters] = inputs;
  const { op: held } = viewsOver(weights).source;
  if (held.kind !== 'constant' || !held.constant.isDense || src.dtype !== 'f32') return false;
  const sizes = weights.shape.map(extent.typical);
  const [columns, depth, ...kernel] = op.kind === 'matmul' ? sizes.slice(-2).reverse() : sizes.slice(1);
  // Only the factors for input channels, which the copy of the rows can take.
  if (parameters.length > 0 && !hasChannelFactors(op, inputs)) return false;
  const taps = kernel.reduce((count, size) => count * size, 1);
  const rows = (typicalCount(shape) * depth * taps) / typicalCount(weights.shape);
  const usefulShare = op.kind === 'convolution' && !sizesVary ? insideShare(src, op.window, shape) : 1;
  return suitsPairs(capabilities, { rows: sizesVary ? USUAL_ROWS : rows, depth, taps, columns, usefulShare });
}

function hasChannelFactors(op: Node['op'], inputs: readonly Node[]): boolean {
  const [ofSource, ofWeights] = (op.kind === 'convolution' && op.parameters) || [];
  if (inputs.length !== 3 || ofWeights?.scales === undefined || ofSource.scales !== undefined) return false;
  const { shape, dtype } = inputs[ofWeights.scales];
  return dtype === 'f32' && extent.product(shape) === inputs[1].shape[2] && shape[2] !== 1;
}

/** Roughly, the share of a convolution's taps that miss the padding. */
function insideShare(src: Node, { kernel, strides, dilations }: Window, shape: Sizes): number {
  return kernel.reduce((share, taps, axis) => {
    const [inputs, outputs] = [src.shape, shape].map((sizes) => extent.typical(sizes[2 + axis]));
    const reach = (outputs - 1) * strides[axis] + (taps - 1) * dilations[axis] + 1;
    const missed = Math.max(0, reach - inputs) ** 2 / (2 * strides[axis] * dilations[axis]);
    return share * Math.max(0, 1 - missed / (outputs * taps));
  }, 1);
}

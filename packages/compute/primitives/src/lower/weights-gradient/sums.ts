// The gradient of weights as one contraction, or for a depthwise convolution as one reduction.
import { type Access, locate } from '../../problem/access.js';
import { apply, loadFloat, RESULT, reduce } from '../../problem/expression.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { identityIndices, type Linear, linear } from '../../problem/linear.js';
import { type Axis, type Role, spaceOf } from '../../problem/problem.js';
import { channelsLast, denseLayout, type View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { addDotProducts, suitsDotProducts } from '../contraction/dot-products.js';
import { type Contraction, typicalRows } from '../contraction/operands.js';
import { FEW_CHANNELS, isDepthwise, tapMajorOrder, withChannelsLast } from '../convolution.js';
import { storeAt } from '../elementwise.js';
import { copyPixels, paddedShape, withoutPadding } from '../padded-source.js';
import { lowerReorder } from '../reorder.js';
import { pointwiseWindow, type Window, windowIndices } from '../window.js';

/** The problem's space is the axes of the weights, and then the batch and the pixels of `diffDst`. */
const [GROUP, OUTPUT_CHANNEL, INPUT_CHANNEL, TAPS] = [0, 1, 2, 3];

/** The sums of a 3x3 kernel fit the registers of any CPU. */
const MOST_ROWS_AT_ONCE = 3;

/** With fewer rows of weights, the copies that pair images take longer than they save. */
const FEWEST_PAIRED_ROWS = 64;

export function addWeightSums(
  program: ProgramBuilder,
  src: View,
  diffDst: View,
  window: Window,
  diffWeights: View,
): void {
  const { shape } = diffWeights;
  const batch = shape.length;
  const space = [...shape, ...diffDst.shape.toSpliced(1, 1)];
  const own = identityIndices(space.length);
  const channel = (axis: number): Linear => linear(space.length, { [GROUP]: shape[axis], [axis]: 1 });
  const [source, over] = readableSource(program, src, window, diffDst.shape.slice(2));
  const positions = windowIndices(over, space.length, batch + 1, TAPS);
  const factors = {
    src: { view: source, indices: [own[batch], channel(INPUT_CHANNEL), ...positions] },
    weights: {
      view: withChannelsLast(program, diffDst),
      indices: [own[batch], channel(OUTPUT_CHANNEL), ...own.slice(batch + 1)],
    },
  };
  const [left, right] = [factors.src, factors.weights].map(({ view, indices }) => locate(view, space, indices));

  // The order of the sums in memory is the order in which they are tiled, so it must follow both factors.
  const order = tapMajorOrder(shape);
  const { strides } = denseLayout(diffWeights.dtype, shape, order);
  const isInOrder = shape.every((size, axis) => size === 1 || diffWeights.strides[axis] === strides[axis]);
  const sums = isInOrder ? diffWeights : program.temporary(diffWeights.dtype, shape, order);
  const roleOf = (axis: number): Role =>
    axis === GROUP || isDepthwise(shape) ? 'kept' : axis === OUTPUT_CHANNEL ? 'column' : 'row';
  const axes = space.map((size, axis): Axis => ({ size, role: axis >= batch ? 'reduced' : roleOf(axis) }));
  if (isDepthwise(shape)) {
    addDepthwiseSums(program, axes, left, right, sums);
  } else {
    const stores = [storeAt(sums, RESULT, space, own.slice(0, batch))];
    const contraction = { axes, depth: batch, ...factors, stores };
    if (pairsImages(program, contraction)) addDotProducts(program, contraction);
    else program.add({ family: 'contract', axes, left, right, stores });
  }
  if (!isInOrder) lowerReorder(program, sums, diffWeights);
}

/** Whether a CPU's dot products of bf16 pay for copies in which two images share each word. */
function pairsImages({ engine: { capabilities }, float }: ProgramBuilder, contraction: Contraction): boolean {
  const sizes = spaceOf(contraction).map(extent.typical);
  const isLarge = sizes[contraction.depth] >= 2 && typicalRows(contraction) >= FEWEST_PAIRED_ROWS;
  const isPlain = float === 'f32' && sizes[GROUP] === 1 && contraction.src.view.dtype === 'bf16' && !sizes.includes(0);
  return isLarge && isPlain && suitsDotProducts(capabilities, contraction);
}

/** Each row of a small kernel gets a sum of its own, so that all taps are served while the data passes once. */
function addDepthwiseSums(
  program: ProgramBuilder,
  all: readonly Axis[],
  src: Access,
  diffDst: Access,
  sums: View,
): void {
  const height = extent.concrete(all[TAPS].size);
  const rows = sums.shape.length > TAPS + 1 && height <= MOST_ROWS_AT_ONCE ? height : 1;
  const axes = rows > 1 ? all.with(TAPS, { size: 1, role: 'kept' }) : all;
  const shared = src.bounds.filter(({ position }) => rows === 1 || position.coefficients[TAPS] === 0);
  const gradient = loadFloat(diffDst);
  const stores = Array.from({ length: rows }, (_, row) => {
    const moved = (of: Linear): Linear => ({
      ...of,
      offset: extent.add(of.offset, extent.multiply(of.coefficients[TAPS], row)),
    });
    const bounds = src.bounds.map((bound) =>
      shared.includes(bound) ? bound : { ...bound, position: moved(bound.position) },
    );
    const sum = reduce(
      'sum',
      apply('mul', [loadFloat({ ...src, address: moved(src.address), bounds }), gradient]),
      shared,
    );
    const indices = identityIndices(axes.length).slice(0, sums.shape.length).map(moved);
    return storeAt(sums, RESULT, spaceOf({ axes }), indices, sum);
  });
  program.add({ family: 'reduce', axes, stores });
}

/** The source with its channels last, and the window that makes `counts` steps over it. */
function readableSource(program: ProgramBuilder, src: View, window: Window, counts: readonly Extent[]): [View, Window] {
  const skips = window.kernel.every((size) => size === 1) && window.strides.some((stride) => stride > 1);
  // The sum over the pixels that are left is then one run.
  const isSampled = skips && program.engine.capabilities.schedule === 'vector';
  // Few channels cannot fill a tile, so it spans taps too, which would cost checks for the padding.
  const padded = extent.typical(src.shape[1]) <= FEW_CHANNELS && paddedShape(src, window, counts);
  const shape = isSampled ? [...src.shape.slice(0, 2), ...counts] : padded;
  if (!shape) return [withChannelsLast(program, src), window];
  const copy = program.temporary(src.dtype, shape, channelsLast(shape.length));
  copyPixels(program, src, copy, isSampled ? window : { padding: window.padding });
  return [copy, isSampled ? pointwiseWindow(counts.length) : withoutPadding(window)];
}

// The gradients of a convolution's weights and bias: sums over the batch and the pixels.
import { type Access, locate } from '../problem/access.js';
import { apply, load, loadFloat, RESULT, reduce } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { extremes, identityIndices, type Linear, linear } from '../problem/linear.js';
import { type Axis, type Role, spaceOf } from '../problem/problem.js';
import { channelsLast, denseLayout, permute, type View, withUnitAxes } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { addDotProducts, suitsDotProducts } from './contraction/dot-products.js';
import { type Contraction, typicalRows } from './contraction/operands.js';
import {
  exchangedChannels,
  FEW_CHANNELS,
  isDepthwise,
  tapMajorOrder,
  turnedAround,
  withChannelsLast,
} from './convolution.js';
import { lowerDepthwiseGradient, suitsPatches } from './depthwise-gradient.js';
import { lowerMap, lowerReduce, read, storeAt } from './elementwise.js';
import { lowerReorder } from './reorder.js';
import { lowerFromTurns, smallGroupOf, turnsTemporary } from './small-groups.js';
import { pointwiseWindow, type Window, windowIndices } from './window.js';

/** The problem's space is the axes of the weights, and then the batch and the pixels of `diffDst`. */
const [GROUP, OUTPUT_CHANNEL, INPUT_CHANNEL, TAPS] = [0, 1, 2, 3];

/** The sums of a 3x3 kernel fit the registers of any CPU. */
const MOST_ROWS_AT_ONCE = 3;

/** With fewer rows of weights, the copies that pair images take longer than they save. */
const FEWEST_PAIRED_ROWS = 64;

/** A padded copy pays only while it is not much larger than the source. */
const LARGEST_PADDED_RATIO = 4;

/** `src` is [N, I, ...], `diffDst` [N, O, ...], `diffWeights` [G, O/G, I/G, ...kernel] and `diffBias` [O], without blocks. */
export function lowerWeightsGradient(
  program: ProgramBuilder,
  src: View,
  diffDst: View,
  window: Window,
  diffWeights: View,
  diffBias?: View,
): void {
  const isEmpty = [...src.shape, ...diffDst.shape].includes(0);
  const { shape, strides } = diffWeights;
  const isSmall = smallGroupOf(program.engine.capabilities, shape, 'f32') !== undefined;
  if ((isSmall || isDepthwise(shape)) && !isEmpty && suitsPatches(program, window)) {
    const factors = [src, diffDst].map((factor) => withChannelsLast(program, factor));
    const sums = isSmall
      ? turnsTemporary(program, shape)
      : { ...diffWeights, shape: shape.toSpliced(1, 1), strides: strides.toSpliced(1, 1) };
    lowerDepthwiseGradient(program, factors, window, sums, diffBias);
    if (isSmall) lowerFromTurns(program, sums, diffWeights);
    return;
  }
  const [groups, outputs, inputs] = shape.slice(0, TAPS).map(extent.typical);
  if (
    groups === 1 &&
    outputs <= FEW_CHANNELS &&
    inputs > outputs &&
    window.strides.every((stride) => stride === 1) &&
    !isEmpty
  ) {
    // Few outputs fill no vector. The window may as well slide over them, with its kernel turned around.
    const turned = turnedAround(window, diffWeights);
    addWeightSums(program, diffDst, src, turned.window, permute(turned.weights, exchangedChannels(shape.length)));
  } else addWeightSums(program, src, diffDst, window, diffWeights);
  if (diffBias) lowerBiasGradient(program, diffDst, diffBias);
}

function addWeightSums(program: ProgramBuilder, src: View, diffDst: View, window: Window, diffWeights: View): void {
  const { shape } = diffWeights;
  const batch = shape.length;
  const space = [...shape, ...diffDst.shape.toSpliced(1, 1)];
  const own = identityIndices(space.length);
  const channel = (axis: number): Linear => linear(space.length, { [GROUP]: shape[axis], [axis]: 1 });
  const [sampled, dense] = withoutStrides(program, src, window, diffDst.shape.slice(2));
  const [source, positions] = readableSource(
    program,
    sampled,
    space,
    windowIndices(dense, space.length, batch + 1, TAPS),
  );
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
  const axesWith = (roleOf: (axis: number) => Role): Axis[] =>
    space.map((size, axis) => ({ size, role: axis >= batch ? 'reduced' : roleOf(axis) }));
  if (isDepthwise(shape)) {
    addDepthwiseSums(
      program,
      axesWith(() => 'kept'),
      left,
      right,
      sums,
    );
  } else {
    const axes = axesWith((axis) => (axis === GROUP ? 'kept' : axis === OUTPUT_CHANNEL ? 'column' : 'row'));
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

/** On a CPU, a copy of the pixels that a pointwise window with strides meets, so that the sum is one run. */
function withoutStrides(program: ProgramBuilder, src: View, window: Window, counts: readonly Extent[]): [View, Window] {
  const skips = window.kernel.every((size) => size === 1) && window.strides.some((stride) => stride > 1);
  if (!skips || program.engine.capabilities.schedule !== 'vector') return [src, window];
  const shape = [...src.shape.slice(0, 2), ...counts];
  const copy = program.temporary(src.dtype, shape, channelsLast(shape.length));
  const positions = window.strides.map((stride, axis) =>
    linear(shape.length, { [2 + axis]: stride }, extent.multiply(window.padding[axis], -1)),
  );
  lowerMap(program, copy, load(locate(src, shape, [...identityIndices(shape.length).slice(0, 2), ...positions])));
  return [copy, pointwiseWindow(counts.length)];
}

/**
 * The source with its channels last, and where the windows lie in it. Few channels cannot fill a tile, so it spans
 * taps too; the padding is then copied in, so that it costs no checks.
 */
function readableSource(
  program: ProgramBuilder,
  src: View,
  space: readonly Extent[],
  positions: readonly Linear[],
): [source: View, positions: readonly Linear[]] {
  const moved = positions.map((position) => ({ ...position, offset: 0 }));
  const shape = [...src.shape.slice(0, 2), ...moved.map((position) => extent.add(extremes(position, space)[1], 1))];
  const [size, paddedSize] = [src.shape, shape].map((sizes) => extent.typical(extent.product(sizes)));
  if (extent.typical(src.shape[1]) > FEW_CHANNELS || size === 0 || paddedSize > LARGEST_PADDED_RATIO * size) {
    return [withChannelsLast(program, src), positions];
  }
  const copy = program.temporary(src.dtype, shape, channelsLast(shape.length));
  const offsets = [0, 0, ...positions.map((position) => position.offset)];
  // A row of pixels is copied as one run where it is one.
  const isRun = src.strides[1] === 1 && src.strides.at(-1) === src.shape[1];
  const asRuns = (view: View): View => ({
    ...view,
    shape: view.shape.with(1, 1).with(-1, extent.multiply(view.shape[1], view.shape.at(-1) as Extent)),
    strides: view.strides.with(-1, 1),
  });
  const [from, to] = isRun ? [src, copy].map(asRuns) : [src, copy];
  const shifts = isRun ? offsets.with(-1, extent.multiply(offsets[offsets.length - 1], src.shape[1])) : offsets;
  const indices = identityIndices(shape.length).map((index, axis) => ({ ...index, offset: shifts[axis] }));
  lowerMap(program, to, load(locate(from, to.shape, indices)));
  return [copy, moved];
}

/** `diffDst` is [N, O, ...] and `diffBias` [O], without blocks. */
export function lowerBiasGradient(program: ProgramBuilder, diffDst: View, diffBias: View): void {
  const { shape } = diffDst;
  const others = [...shape.keys()].toSpliced(1, 1);
  lowerReduce(program, shape, others, withUnitAxes(diffBias, 0, shape.length - 2), reduce('sum', read(diffDst, shape)));
}

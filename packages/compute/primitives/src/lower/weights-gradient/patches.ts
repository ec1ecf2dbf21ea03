// The gradient of the weights of a depthwise convolution on a CPU, or of small groups by their turns. Each task adds
// up its own sums over patches of pixels, and a reduction joins those.
import type { VectorCapabilities } from '@tsdnn/core';
import { lanesOf, tasksWorth } from '../../families/vector/grid.js';
import { reduce } from '../../problem/expression.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { denseLayout, slice, type View, withUnitAxes } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { isDepthwise, withChannelsLast } from '../convolution.js';
import { lowerReduce, read } from '../elementwise.js';
import { lowerFromTurns, smallGroupOf, turnsTemporary } from '../small-groups.js';
import type { Window } from '../window.js';
import { generatePatches, type PatchSums, unrolledAxesOf } from './patch-kernel.js';

/** Each task's sums have to be joined, so there are few, unless f32 would lose terms in them. */
const TASKS_PER_THREAD = 2;
const MOST_PIXELS_IN_A_TASK = 2 ** 16;

/** Tasks with channels of their own need no joining, but fewer are too short a run of memory. */
const FEWEST_CHANNELS_IN_A_TASK = 256;

const PRODUCTS_PER_MICROSECOND = 40_000;

/** `shape` is [G, O/G, I/G, ...kernel]. */
export function suitsPatches({ engine, float }: ProgramBuilder, shape: readonly Extent[], window: Window): boolean {
  const { capabilities } = engine;
  const lanesAreChannels = isDepthwise(shape) || smallGroupOf(capabilities, shape, 'f32') !== undefined;
  return (
    lanesAreChannels &&
    capabilities.schedule === 'vector' &&
    float === 'f32' &&
    unrolledAxesOf(window, capabilities) > 0
  );
}

/** Takes what `lowerWeightsGradient` does, but no empty tensors. */
export function addPatchSums(
  program: ProgramBuilder,
  src: View,
  diffDst: View,
  window: Window,
  diffWeights: View,
  diffBias: View | undefined,
): void {
  const { shape, strides } = diffWeights;
  const byTurns = isDepthwise(shape)
    ? { ...diffWeights, shape: shape.toSpliced(1, 1), strides: strides.toSpliced(1, 1) }
    : turnsTemporary(program, shape);
  const rows = extent.concrete(extent.product(byTurns.shape.slice(1)));
  const partials = addPartials(
    program,
    withChannelsLast(program, src),
    withChannelsLast(program, diffDst),
    window,
    rows,
  );
  join(program, partials, byTurns);
  if (!isDepthwise(shape)) lowerFromTurns(program, byTurns, diffWeights);
  if (diffBias) join(program, slice(partials, 1, rows, 1), diffBias);
}

/** `rows` are the taps of all turns. */
function addPartials(program: ProgramBuilder, src: View, diffDst: View, window: Window, rows: number): View {
  const capabilities = program.engine.capabilities as VectorCapabilities;
  const channels = diffDst.shape[1];
  const pixels = extent.typical(extent.product(diffDst.shape.toSpliced(1, 1)));
  const microseconds = (pixels * extent.typical(channels) * rows) / PRODUCTS_PER_MICROSECOND;
  const tasks = Math.min(tasksWorth(microseconds, capabilities), TASKS_PER_THREAD * capabilities.computeUnits);
  const wideParts = Math.max(1, Math.floor(extent.typical(channels) / FEWEST_CHANNELS_IN_A_TASK));
  const channelParts = extent.greatestCommonDivisor(tasks, wideParts);
  const pixelParts = Math.max(tasks / channelParts, Math.ceil(pixels / MOST_PIXELS_IN_A_TASK));
  // The padding spares masks, and keeps the rows out of each other's cache sets.
  const lanes = lanesOf(capabilities);
  const length = extent.multiply(extent.add(extent.ceilDivide(channels, lanes), 1), lanes);
  const partials = program.temporary('f32', [pixelParts, rows + 1, length]);
  const [sources, targets] = [{ src, diffDst }, { partials }];
  const sums: PatchSums = {
    family: 'routine',
    sources,
    targets,
    window,
    channelParts,
    microseconds,
    generate: generatePatches,
  };
  program.addRoutine(sums);
  return partials;
}

/** `target` is [C, ...], and its other axes are the first rows of `partials`. */
function join(program: ProgramBuilder, partials: View, target: View): void {
  const [count, , length] = partials.shape;
  const shape = [count, ...target.shape];
  const rows = denseLayout('f32', [...target.shape.slice(1), length]).strides.slice(0, -1);
  const parts = { ...partials, shape, strides: [partials.strides[0], 1, ...rows] };
  lowerReduce(program, shape, [0], withUnitAxes(target, 1, 0), reduce('sum', read(parts, shape)));
}

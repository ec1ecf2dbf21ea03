// Convolution: a contraction over taps and channels without im2col, or a window reduction when it is depthwise.
import { type Engine, formatTag, MemoryDescriptor, type Shape } from '@tsdnn/core';
import { locate } from '../problem/access.js';
import { apply, type Expression, load, RESULT, reduce } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { identityIndices, type Linear, linear } from '../problem/linear.js';
import { type Axis, spaceOf } from '../problem/problem.js';
import { channelsLast, type View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { storeAt } from './elementwise.js';
import { lowerReorder, withoutBlocks } from './reorder.js';
import { packedLayout, readableWeights } from './weights.js';
import type { Window } from './window.js';

/** The leading axes of the problem's space. Those of each spatial walk follow. */
const [BATCH, GROUP, OUTPUT_CHANNEL, INPUT_CHANNEL, SPATIAL] = [0, 1, 2, 3, 4];

const WALK_ROLES = ['row', 'reduced', 'kept'] as const;

/** Up to this many input channels, as in a picture, are read quickly enough from separate planes. */
const FEW_CHANNELS = 4;

/** `shape` is [G, O/G, I/G, ...kernel]. */
function isDepthwise(shape: readonly Extent[]): boolean {
  return shape[0] !== 1 && shape[1] === 1 && shape[2] === 1;
}

/** `shape` is [G, O/G, I/G, ...kernel]. */
export function convolutionWeightsLayout(engine: Engine, shape: Shape): MemoryDescriptor {
  const taps = [...shape.keys()].slice(3);
  if (!isDepthwise(shape)) return packedLayout(engine, shape, [0, 1, ...taps, 2], 1);
  return MemoryDescriptor.from({ shape, tag: formatTag({ order: [...taps, 1, 2, 0], blocks: [] }) });
}

/** `src` itself if its channels are contiguous, and otherwise a copy. */
export function withChannelsLast(program: ProgramBuilder, src: View): View {
  if (src.strides[1] === 1 || src.shape[1] === 1) return src;
  const copy = program.temporary(src.dtype, src.shape, channelsLast(src.shape.length));
  lowerReorder(program, src, copy);
  return copy;
}

/** How one spatial axis is walked. Each position is `offset + Σ steps * [output, tap, phase]`. */
export interface SpatialWalk {
  /** Phases are outputs with the same inputs and different weights, as a strided deconvolution has them. */
  readonly sizes: readonly [outputs: Extent, taps: number, phases: number];
  readonly src: WalkPosition;
  readonly weights: WalkPosition;
  readonly dst: WalkPosition;
}

export type WalkPosition = readonly [offset: Extent, output: number, tap: number, phase: number];

/**
 * `src` is [N, I, ...], `weights` [G, O/G, I/G, ...kernel] and `dst` [N, O, ...]. Only `weights` may have blocks, and
 * the others are fastest with their channels last. `value` is an expression over the axes of `dst`, in which `RESULT`
 * is the convolution.
 */
export function lowerConvolution(
  program: ProgramBuilder,
  src: View,
  weights: View,
  { kernel, strides, dilations, padding }: Window,
  dst: View,
  value: Expression = RESULT,
): void {
  const walks = kernel.map(
    (taps, axis): SpatialWalk => ({
      sizes: [dst.shape[2 + axis], taps, 1],
      src: [extent.multiply(padding[axis], -1), strides[axis], dilations[axis], 0],
      weights: [0, 0, 1, 0],
      dst: [0, 1, 0, 0],
    }),
  );
  addConvolution(program, readableSource(program, src, weights), weights, walks, dst, value);
}

export function readableSource(program: ProgramBuilder, src: View, weights: View): View {
  return extent.typical(weights.shape[2]) > FEW_CHANNELS ? withChannelsLast(program, src) : src;
}

/** One problem. The walks stay inside the weights; outside `src` they find zeros, and outside `dst` store nothing. */
export function addConvolution(
  program: ProgramBuilder,
  src: View,
  weights: View,
  walks: readonly SpatialWalk[],
  dst: View,
  value: Expression,
): void {
  const [groups, outputChannels, inputChannels] = weights.shape;
  const axes: Axis[] = [
    { size: dst.shape[0], role: 'row' },
    { size: groups, role: 'kept' },
    { size: outputChannels, role: 'column' },
    { size: inputChannels, role: 'reduced' },
    ...walks.flatMap(({ sizes }) => sizes.map((size, at) => ({ size, role: WALK_ROLES[at] }))),
  ];
  const rank = axes.length;
  const space = spaceOf({ axes });
  const own = identityIndices(rank);
  const positions = (tensor: 'src' | 'weights' | 'dst'): Linear[] =>
    walks.map(({ [tensor]: [offset, output, tap, phase] }, axis) => {
      const first = SPATIAL + WALK_ROLES.length * axis;
      return linear(rank, { [first]: output, [first + 1]: tap, [first + 2]: phase }, offset);
    });
  const inputChannel = linear(rank, { [GROUP]: inputChannels, [INPUT_CHANNEL]: 1 });
  const outputChannel = linear(rank, { [GROUP]: outputChannels, [OUTPUT_CHANNEL]: 1 });
  const left = locate(src, space, [own[BATCH], inputChannel, ...positions('src')]);
  const weightIndices = [own[GROUP], own[OUTPUT_CHANNEL], own[INPUT_CHANNEL], ...positions('weights')];
  const dstIndices = [own[BATCH], outputChannel, ...positions('dst')];

  if (isDepthwise(weights.shape)) {
    const right = locate(withoutBlocks(program, weights), space, weightIndices);
    const sum = reduce('sum', apply('mul', [load(left), load(right)]), left.bounds);
    program.add({
      family: 'reduce',
      axes: axes.map(({ size, role }) => ({ size, role: role === 'reduced' ? role : 'kept' })),
      stores: [storeAt(dst, value, space, dstIndices, sum)],
    });
    return;
  }
  const { view, panels } = readableWeights(program, weights, 1);
  const stores = [storeAt(dst, value, space, dstIndices)];
  const right = locate(view, space, weightIndices);
  program.add({ family: 'contract', axes, left, right, ...(panels && { panels }), stores });
}

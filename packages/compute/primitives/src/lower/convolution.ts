// Convolution: a contraction over taps and channels without im2col, or a window reduction when it is depthwise.

import { type DataType, type Engine, formatTag, MemoryDescriptor, type Shape } from '@tsdnn/core';
import { canVectorize } from '../families/analysis.js';
import { locate } from '../problem/access.js';
import type { Expression } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { identityIndices, type Linear, linear } from '../problem/linear.js';
import { type Axis, spaceOf } from '../problem/problem.js';
import { channelsLast, slice, type View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { addContraction, addWindowSums } from './contraction/index.js';
import type { Contraction, FactorAttributes } from './contraction/operands.js';
import { axesOf, storeAt, storeTo } from './elementwise.js';
import { withPaddedChannels } from './padded-channels.js';
import { lowerReorder } from './reorder.js';
import { smallGroupOf, smallGroupOrder, sumByTurns, weightsByTurns } from './small-groups.js';
import { type Packing, packedLayout } from './weights.js';
import { type Window, windowReach } from './window.js';

/** The leading axes of the problem's space. Those of each spatial walk follow. */
const [BATCH, GROUP, OUTPUT_CHANNEL, INPUT_CHANNEL, SPATIAL] = [0, 1, 2, 3, 4];

const WALK_ROLES = ['row', 'reduced', 'kept'] as const;

/** Up to this many input channels, as in a picture, are read quickly enough from separate planes. */
export const FEW_CHANNELS = 4;

/** With more in a group, tiles are faster. */
const THREAD_CHANNELS = 8;

/** What every method of convolution and deconvolution is given. */
export interface Convolution {
  /** [N, I, ...]. Like `dst`, it has no blocks, and is fastest with its channels last. */
  readonly src: View;
  /** [G, O/G, I/G, ...kernel]. */
  readonly weights: View;
  readonly window: Window;
  /** [N, O, ...]. */
  readonly dst: View;
  /** An expression over the axes of `dst`, in which `RESULT` is the convolution. */
  readonly value: Expression;
  readonly attributes?: FactorAttributes;
}

/** `shape` is [G, O/G, I/G, ...kernel]. */
export function isDepthwise(shape: readonly Extent[]): boolean {
  return shape[0] !== 1 && shape[1] === 1 && shape[2] === 1;
}

/** Whether a GPU gives each group's window to one thread, since a tile would read only a few bytes of each pixel. */
function fitsThreads({ capabilities }: Engine, [groups, outputs, inputs]: readonly Extent[]): boolean {
  const isSmall = [outputs, inputs].every((channels) => extent.typical(channels) <= THREAD_CHANNELS);
  return capabilities.schedule === 'work-group' && groups !== 1 && isSmall;
}

/** `shape` is [G, O/G, I/G, ...kernel]. */
export function convolutionWeightsLayout(engine: Engine, shape: Shape, packing?: Packing): MemoryDescriptor {
  const taps = [...shape.keys()].slice(3);
  const dtype = packing?.dtype ?? 'f32';
  if (smallGroupOf(engine.capabilities, shape, dtype) || (fitsThreads(engine, shape) && !isDepthwise(shape))) {
    return MemoryDescriptor.from({ shape, dtype, tag: formatTag({ order: smallGroupOrder(shape), blocks: [] }) });
  }
  if (!isDepthwise(shape)) return packedLayout(engine, shape, [0, 1, ...taps, 2], 1, packing);
  return tapMajorLayout(shape, dtype);
}

/** The order of weights without blocks in which a step along the output channels is a step in memory. */
export function tapMajorOrder(shape: readonly Extent[]): number[] {
  const taps = [...shape.keys()].slice(3);
  return isDepthwise(shape) ? [...taps, 1, 2, 0] : [0, ...taps, 2, 1];
}

export function tapMajorLayout(shape: Shape, dtype?: DataType): MemoryDescriptor {
  return MemoryDescriptor.from({ shape, dtype, tag: formatTag({ order: tapMajorOrder(shape), blocks: [] }) });
}

/** The order of axes in which weights of that rank, with groups, have their inputs and outputs exchanged. */
export function exchangedChannels(rank: number): number[] {
  return [...Array(rank).keys()].with(1, 2).with(2, 1);
}

/** The same taps seen from the other side of a window with strides of 1. The taps of `weights` have no blocks. */
export function turnedAround(window: Window, weights: View): Pick<Convolution, 'window' | 'weights'> {
  const [padding, paddingEnd] = [window.padding, window.paddingEnd].map((sizes) =>
    sizes.map((size, axis) => extent.subtract(windowReach(window, axis) - 1, size)),
  );
  return {
    weights: window.kernel.reduce((view, taps, axis) => slice(view, 3 + axis, taps - 1, taps, -1), weights),
    window: { ...window, padding, paddingEnd },
  };
}

/** `src` itself if its channels are contiguous, and otherwise a copy. */
export function withChannelsLast(program: ProgramBuilder, src: View): View {
  return src.strides[1] === 1 || src.shape[1] === 1 ? src : copyWithChannelsLast(program, src);
}

export function copyWithChannelsLast(program: ProgramBuilder, src: View): View {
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

type Walked = 'src' | 'weights' | 'dst';

/** A tensor's spatial indices, in a space that has the walks' axes after `leading` others. */
export function walkPositions(walks: readonly SpatialWalk[], tensor: Walked, leading: number): Linear[] {
  const rank = leading + WALK_ROLES.length * walks.length;
  return walks.map(({ [tensor]: [offset, output, tap, phase] }, axis) => {
    const first = leading + WALK_ROLES.length * axis;
    return linear(rank, { [first]: output, [first + 1]: tap, [first + 2]: phase }, offset);
  });
}

/** The axes of the taps in such a space. */
export function tapAxesOf(walks: readonly SpatialWalk[], leading: number): number[] {
  return walks.map((_, axis) => leading + WALK_ROLES.length * axis + WALK_ROLES.indexOf('reduced'));
}

export function lowerConvolution(program: ProgramBuilder, convolution: Convolution): void {
  const { dst } = convolution;
  const { kernel, strides, dilations, padding } = convolution.window;
  const walks = kernel.map(
    (taps, axis): SpatialWalk => ({
      sizes: [dst.shape[2 + axis], taps, 1],
      src: [extent.multiply(padding[axis], -1), strides[axis], dilations[axis], 0],
      weights: [0, 0, 1, 0],
      dst: [0, 1, 0, 0],
    }),
  );
  prepareWalks(program, withPaddedChannels(program, convolution))(walks);
}

function readableSource(program: ProgramBuilder, src: View, weights: View): View {
  return extent.typical(weights.shape[2]) > FEW_CHANNELS ? withChannelsLast(program, src) : src;
}

/** Adds one problem. The walks stay inside the weights; outside `src` they find zeros, and outside `dst` store nothing. */
export type WalkAdder = (walks: readonly SpatialWalk[]) => void;

/** Prepares the factors once for any number of problems. */
export function prepareWalks(program: ProgramBuilder, given: Convolution): WalkAdder {
  const { weights, dst, value, attributes = {} } = given;
  const isPlain = [attributes.src, attributes.weights].every((of) => !of?.scales && !of?.zeroPoints);
  const size = smallGroupOf(program.engine.capabilities, weights.shape, weights.dtype);
  const whole = { family: 'map', axes: axesOf(dst.shape), stores: [storeTo(dst, value)] } as const;
  if (!size || !isPlain || program.float !== 'f32' || !canVectorize(whole, 1) || dst.strides[1] !== 1) {
    const convolution = { ...given, src: readableSource(program, given.src, weights) };
    return (walks) => addProducts(program, convolution, walks);
  }
  const [src, turns] = [withChannelsLast(program, given.src), weightsByTurns(program, weights)];
  return (walks) => {
    const sizes = [...dst.shape.slice(0, 2), ...walks.flatMap((walk) => walk.sizes)];
    const [image, channel] = identityIndices(sizes.length);
    const positions = (tensor: Walked): Linear[] => walkPositions(walks, tensor, 2);
    const source = locate(src, sizes, [image, channel, ...positions('src')]);
    const sum = sumByTurns(source, turns, sizes, [channel, ...positions('weights')]);
    const stores = [storeAt(dst, value, sizes, [image, channel, ...positions('dst')], sum)];
    program.add({ family: 'reduce', axes: axesOf(sizes, tapAxesOf(walks, 2)), stores });
  };
}

function addProducts(
  program: ProgramBuilder,
  { src, weights, dst, value, attributes = {} }: Convolution,
  walks: readonly SpatialWalk[],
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
  const positions = (tensor: Walked): Linear[] => walkPositions(walks, tensor, SPATIAL);
  const inputChannel = linear(rank, { [GROUP]: inputChannels, [INPUT_CHANNEL]: 1 });
  const outputChannel = linear(rank, { [GROUP]: outputChannels, [OUTPUT_CHANNEL]: 1 });
  const srcIndices = [own[BATCH], inputChannel, ...positions('src')];
  const weightIndices = [own[GROUP], own[OUTPUT_CHANNEL], own[INPUT_CHANNEL], ...positions('weights')];
  const dstIndices = [own[BATCH], outputChannel, ...positions('dst')];

  const contraction: Contraction = {
    axes,
    depth: INPUT_CHANNEL,
    src: { ...attributes.src, view: src, indices: srcIndices },
    weights: { ...attributes.weights, view: weights, indices: weightIndices },
    stores: [storeAt(dst, value, space, dstIndices)],
  };
  if (isDepthwise(weights.shape) || fitsThreads(program.engine, weights.shape)) addWindowSums(program, contraction);
  else addContraction(program, contraction);
}

// A stack of recurrent layers, and the tensors that pass between its steps.
// Those have the axes [layer, step, direction, gate, sample, channel]. Steps count in the order of processing, so that
// both directions take a step in one launch. Only the copies from and to the arguments know about time.
import type { DataType } from '@tsdnn/core';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { denseLayout, type ProgramBuffer, permute, slice, type View, viewOf } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { CELLS, type RnnActivation, type RnnAlgorithm } from './cells.js';

export const rnnDirections = ['left2right', 'right2left', 'bidirectional_concat', 'bidirectional_sum'] as const;
export type RnnDirection = (typeof rnnDirections)[number];

/** An integer source or state is `real * scale + shift`, rounded. */
export interface RnnQuantization {
  readonly scale: number;
  readonly shift: number;
}

export interface Network {
  readonly algorithm: RnnAlgorithm;
  /** Only `vanilla_rnn` uses it. */
  readonly activation: RnnActivation;
  readonly direction: RnnDirection;
  readonly layers: number;
  readonly steps: number;
  readonly batch: Extent;
  /** The channels of the source, of the first state, of a gate, and of the later states. */
  readonly sourceChannels: number;
  readonly initialChannels: number;
  readonly gateChannels: number;
  readonly stateChannels: number;
  readonly projects: boolean;
  /** Present where the states are integers. */
  readonly quantization?: RnnQuantization;
}

/** What the backward direction needs of the forward one. Step 0 of `state` and `memory` is the initial value. */
export type History = Readonly<Record<'source' | 'state' | 'memory' | 'inner' | 'sums', View>>;

/** The sizes along the layers, the steps, the gates and the channels. One layer or step serves for all of them. */
export type SequenceSize = readonly [layers: number, steps: number, gates: number, channels: number];

/** Counted from the end, since the leading axes come and go. */
export const [GATE, SAMPLE, CHANNEL] = [-3, -2, -1];

/** The samples of all steps are evenly spaced rows, each of which holds its gates side by side. */
const MEMORY_ORDER = [0, 2, 1, 4, 3, 5];

/** Each part of the workspace starts on a cache line. */
const PART_ALIGNMENT = 16;

/** For each direction, whether it starts at the end of the sequence. */
export function reversalsOf({ direction }: Pick<Network, 'direction'>): boolean[] {
  return direction.startsWith('bidirectional') ? [false, true] : [direction === 'right2left'];
}

export function countTo(count: number): number[] {
  return [...Array(count).keys()];
}

function shapeOf(network: Network, [layers, steps, gates, channels]: SequenceSize): Extent[] {
  return [layers, steps, reversalsOf(network).length, gates, network.batch, channels];
}

export function sequence(program: ProgramBuilder, network: Network, size: SequenceSize, dtype: DataType = 'f32'): View {
  return program.temporary(dtype, shapeOf(network, size), MEMORY_ORDER);
}

export function historySizes(network: Network): Record<keyof History, SequenceSize> {
  const { layers, steps, gateChannels } = network;
  const cell = CELLS[network.algorithm];
  const hasInner = network.projects || cell.stages.length > 1;
  return {
    source: [1, steps, 1, network.sourceChannels],
    state: [layers, steps + 1, 1, Math.max(network.initialChannels, network.stateChannels)],
    memory: [layers, steps + 1, 1, cell.hasMemory ? gateChannels : 0],
    inner: [layers, steps, 1, hasInner ? gateChannels : 0],
    sums: [layers, steps, cell.sums, gateChannels],
  };
}

function partLength(network: Network, size: SequenceSize): Extent {
  return extent.multiply(extent.ceilDivide(extent.product(shapeOf(network, size)), PART_ALIGNMENT), PART_ALIGNMENT);
}

/** In f32 elements. */
export function workspaceLength(network: Network): Extent {
  return Object.values(historySizes(network)).reduce(
    (sum: Extent, size) => extent.add(sum, partLength(network, size)),
    0,
  );
}

export function historyIn(workspace: ProgramBuffer, network: Network): History {
  let offset: Extent = 0;
  const parts = Object.entries(historySizes(network)).map(([name, size]) => {
    const view = viewOf(workspace, { ...denseLayout('f32', shapeOf(network, size), MEMORY_ORDER), offset });
    offset = extent.add(offset, partLength(network, size));
    return [name, view];
  });
  return Object.fromEntries(parts);
}

/** `size` entries along an axis that counts from the end. */
export function part(view: View, axis: number, start: Extent, size: Extent = 1): View {
  return slice(view, view.shape.length + axis, start, size);
}

/** Fixes the leading axes and drops them. An axis of size 1 serves every index. */
export function at(view: View, ...indices: readonly Extent[]): View {
  const { length } = indices;
  const { offset } = indices.reduce(
    (rest: View, index, axis) => slice(rest, axis, view.shape[axis] === 1 ? 0 : index, 1),
    view,
  );
  const blocks = view.blocks.map(({ axis, size }) => ({ axis: axis - length, size }));
  return { ...view, shape: view.shape.slice(length), strides: view.strides.slice(length), offset, blocks };
}

/** `view`, which has no blocks, with its axes at the given positions among `rank`. The others have size 1. */
export function spread(view: View, rank: number, positions: readonly number[]): View {
  const own = Array.from({ length: rank }, (_, axis) => positions.indexOf(axis));
  return {
    ...view,
    shape: own.map((axis) => view.shape[axis] ?? 1),
    strides: own.map((axis) => view.strides[axis] ?? 0),
  };
}

/** A first or last state, [L, D, N, C], as a sequence of one step. */
export function asStep(state: View): View {
  return spread(state, 6, [0, 2, 4, 5]);
}

/** A bias or peephole, [L, D, G, H], with the axes of a sequence. */
export function asChannelwise(parameter: View): View {
  return spread(parameter, 6, [0, 2, 3, 5]);
}

/** What belongs to each direction of a tensor like `dstLayer`. */
export function sharesOf(network: Network, tensor: View): View[] {
  const { direction, stateChannels } = network;
  return reversalsOf(network).map((_, index) =>
    direction === 'bidirectional_concat' ? part(tensor, CHANNEL, index * stateChannels, stateChannels) : tensor,
  );
}

/** Each direction of one layer's sequence, in the order of time: [T, N, C]. */
export function inTimeOrder(network: Network, layer: View): View[] {
  return reversalsOf(network).map((isReversed, index) => {
    const own = at(permute(layer, [1, 2, 0, 3, 4]), index, 0);
    return isReversed ? slice(own, 0, network.steps - 1, network.steps, -1) : own;
  });
}

/** The rows of all steps of one layer's sequence, as one step. */
export function allSteps(layer: View): View {
  const [steps, ...shape] = layer.shape;
  const step = { ...layer, shape, strides: layer.strides.slice(1) };
  return { ...step, shape: shape.with(SAMPLE, extent.multiply(steps, shape.at(SAMPLE) as Extent)) };
}

/** The states that the steps of one layer give. */
export function outputsOf({ steps, stateChannels }: Network, states: View): View {
  return part(slice(states, 0, 1, steps), CHANNEL, 0, stateChannels);
}

/** The states that the steps of one layer start from. */
export function inputsOf({ steps, initialChannels }: Network, states: View): View {
  return part(slice(states, 0, 0, steps), CHANNEL, 0, initialChannels);
}

/** One step of all layers, with as many channels as `like` has. */
export function stepLike(like: View, states: View, step: number): View {
  return part(slice(states, 1, states.shape[1] === 1 ? 0 : step, 1), CHANNEL, 0, like.shape.at(CHANNEL));
}

// Convolutions on a CPU whose groups would fill only part of a vector. All channels are then the lanes, as in a
// depthwise one. Sum `turn` has the products of input channel `c` for output channel `c ^ turn`, so it ends in a swap.
import type { Capabilities, DataType } from '@tsdnn/core';
import { lanesOf } from '../families/vector/grid.js';
import { lineElementsOf } from '../families/vector/traffic.js';
import { type Access, locate } from '../problem/access.js';
import { apply, type Expression, load, loadFloat, reduce } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { identityIndices, type Linear, linear } from '../problem/linear.js';
import { slice, type View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { axesOf, readFloat, storeTo } from './elementwise.js';
import { lowerReorder } from './reorder.js';

/** The channels in a group of [G, O/G, I/G, ...kernel] weights of this type, if the method suits them. */
export function smallGroupOf(
  capabilities: Capabilities,
  shape: readonly Extent[],
  dtype: DataType,
): number | undefined {
  const [groups, size, inputs] = shape;
  if (capabilities.schedule !== 'vector' || typeof groups !== 'number' || typeof size !== 'number') return undefined;
  // A dot product of bf16 does twice the work in the lanes that it fills.
  const largest = { f32: 1 / 2, f16: 1 / 2, bf16: 1 / 4 }[dtype as string] ?? 0;
  const isSmall = size > 1 && size <= largest * lanesOf(capabilities) && Number.isInteger(Math.log2(size));
  return isSmall && size === inputs && groups > 1 ? size : undefined;
}

/** The order of such weights in which the input channels of all groups are one run. */
export function smallGroupOrder(shape: readonly Extent[]): number[] {
  return [...[...shape.keys()].slice(3), 1, 0, 2];
}

/** Weights in that order as [C, O/G, ...kernel]. */
function byInputChannel(weights: View): View {
  const [groups, size, , ...kernel] = weights.shape;
  return {
    ...weights,
    shape: [extent.multiply(groups, size), size, ...kernel],
    strides: [1, weights.strides[1], ...weights.strides.slice(3)],
  };
}

/** `weights` if they lie in that order, and otherwise an empty temporary that does. */
function inOrder(program: ProgramBuilder, weights: View): View {
  const { shape, strides, blocks } = weights;
  if (blocks.length === 0 && strides[2] === 1 && strides[0] === shape[2]) return weights;
  return program.temporary(weights.dtype, shape, smallGroupOrder(shape));
}

/** Both are [C, O/G, ...kernel]. Entry `c, at` goes to `c, at ^ c % size`, which leads from outputs to turns and back. */
function addTurning(program: ProgramBuilder, from: View, to: View): void {
  const size = extent.concrete(from.shape[1]);
  const space = from.shape.with(1, 1);
  const places = program.table(Int32Array.from({ length: extent.concrete(space[0]) }, (_, channel) => channel % size));
  const place = load(locate(places, space, identityIndices(space.length).slice(0, 1)));
  const isAt = Array.from({ length: size }, (_, at) => apply('eq', [place, at]));
  const entries = isAt.map((_, at) => readFloat(slice(from, 1, at, 1), space));
  const stores = entries.map((own, turn) => {
    const value = isAt.reduce(
      (other, holds, at) => (at === 0 ? other : apply('select', [holds, entries[at ^ turn], other])),
      own,
    );
    return storeTo(slice(to, 1, turn, 1), value);
  });
  program.add({ family: 'map', axes: axesOf(space), stores });
}

/** An f32 temporary for the [G, O/G, I/G, ...kernel] weights by turns, as [C, turns, ...kernel]. */
export function turnsTemporary(program: ProgramBuilder, shape: readonly Extent[]): View {
  const groups = extent.concrete(shape[0]);
  // Some idle groups keep the runs of channels out of each other's cache sets.
  const idle = lineElementsOf('f32') / extent.concrete(shape[1]);
  const padded = (Math.ceil(groups / idle) | 1) * idle;
  return byInputChannel(slice(program.temporary('f32', shape.with(0, padded), smallGroupOrder(shape)), 0, 0, groups));
}

export function lowerFromTurns(program: ProgramBuilder, turns: View, weights: View): void {
  const ordered = inOrder(program, weights);
  addTurning(program, turns, byInputChannel(ordered));
  if (ordered !== weights) lowerReorder(program, ordered, weights);
}

export function weightsByTurns(program: ProgramBuilder, weights: View): View {
  const [ordered, turns] = [inOrder(program, weights), turnsTemporary(program, weights.shape)];
  if (ordered !== weights) lowerReorder(program, weights, ordered);
  addTurning(program, byInputChannel(ordered), turns);
  return turns;
}

/** The convolution at each point of `space`. `indices` are the channel, and then the taps. */
export function sumByTurns(
  source: Access,
  turns: View,
  space: readonly Extent[],
  [channel, ...taps]: readonly Linear[],
): Expression {
  const input = loadFloat(source);
  let sums = Array.from({ length: extent.concrete(turns.shape[1]) }, (_, turn) => {
    const weight = load(locate(turns, space, [channel, linear(space.length, {}, turn), ...taps]));
    return reduce('sum', apply('mul', [input, weight]), source.bounds);
  });
  for (let distance = sums.length / 2; distance >= 1; distance /= 2) {
    const upper = sums.slice(distance);
    sums = upper.map((sum, turn) => apply('add', [sums[turn], apply('swapLanes', [sum], distance)]));
  }
  return sums[0];
}

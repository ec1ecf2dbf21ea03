// Convolutions whose output channels, as in a picture or a mask, are too few for a vector or a tile. Taps
// along the last axes count as more channels, and a second pass sums those products where their windows meet.

import { type Capabilities, elementCount } from '@tsdnn/core';
import { costOf } from '../families/analysis.js';
import { lanesOf } from '../families/vector/grid.js';
import { pitchOf } from '../families/work-group/unit-types.js';
import { locate } from '../problem/access.js';
import { type Expression, load, RESULT, reduce } from '../problem/expression.js';
import type { Extent } from '../problem/extent.js';
import * as extent from '../problem/extent.js';
import { compose, identityIndices } from '../problem/linear.js';
import { channelsLast, denseLayout, type View } from '../problem/view.js';
import type { ProgramBuilder } from '../program/program-builder.js';
import { type Convolution, FEW_CHANNELS, lowerConvolution } from './convolution.js';
import { axesOf, read, storeAt } from './elementwise.js';
import { lowerReorder } from './reorder.js';
import { packingOf } from './weights.js';
import { type Window, windowIndices } from './window.js';

/** In cycles: a vector of multiply-adds in a narrow tile, and a product's way through memory into its sum. */
const MULTIPLY_ADD_CYCLES = 0.55;
const PRODUCT_CYCLES = 1;

/** It takes more kernels and memory, so it must promise a clear gain. */
const LARGEST_TIME_RATIO = 0.5;

/** The products may take this many times the source's memory. */
export const LARGEST_PRODUCTS_RATIO = 4;

/** On a GPU. */
const NARROWEST_TILE = 8;

/** An epilogue of up to this many instructions costs less in idle lanes than in a pass of its own. */
const CHEAP_EPILOGUE = 6;

/** How many of the kernel's last axes give their taps to the channels; 0 for none. `weights` is [G, O/G, I/G, ...kernel]. */
export function planFewOutputs(
  capabilities: Capabilities,
  weights: readonly Extent[],
  { kernel, strides }: Window,
): number {
  const [groups, outputs, inputs] = weights.map(extent.typical);
  if (groups !== 1) return 0;
  if (capabilities.schedule !== 'vector') {
    // More axes would move more products through memory than they save loads of the source.
    const products = outputs * kernel[kernel.length - 1];
    const fillsTiles = Math.min(products, inputs) >= NARROWEST_TILE && products <= LARGEST_PRODUCTS_RATIO * inputs;
    return Number(outputs <= FEW_CHANNELS && strides.at(-1) === 1 && fillsTiles);
  }
  const cyclesOf = (spread: number): number => {
    const kept = kernel.length - spread;
    const products = outputs * elementCount(kernel.slice(kept));
    if (spread > 0 && products > LARGEST_PRODUCTS_RATIO * inputs) return Infinity;
    const vectors = Math.ceil(products / lanesOf(capabilities)) * inputs * elementCount(kernel.slice(0, kept));
    return (
      elementCount(strides.slice(kept)) * (vectors * MULTIPLY_ADD_CYCLES + (spread > 0 ? products * PRODUCT_CYCLES : 0))
    );
  };
  const cycles = [cyclesOf(0) * LARGEST_TIME_RATIO, ...kernel.map((_, axis) => cyclesOf(axis + 1))];
  return cycles.indexOf(Math.min(...cycles));
}

/** A copy of ungrouped weights in which output `tap * O + o` has the taps along the last `spread` axes. */
export function withTapsAsOutputs(program: ProgramBuilder, weights: View, spread: number): View {
  const [, outputs, inputs, ...kernel] = weights.shape;
  const kept = kernel.length - spread;
  const taps = kernel.map((_, axis) => 3 + axis);
  const [summed, columns] = [
    [...taps.slice(0, kept), 2],
    [...taps.slice(kept), 1],
  ];
  // A matrix unit reads each column as a run along the sum.
  const { isInRuns } = packingOf(program.engine, weights.dtype, weights.dtype, program.fpmath);
  const order = isInRuns ? [0, ...columns, ...summed] : [0, ...summed, ...columns];
  const copy = program.temporary(weights.dtype, weights.shape, order);
  lowerReorder(program, weights, copy);
  const count = extent.product([outputs, ...kernel.slice(kept)]);
  const shape = [1, count, inputs, ...kernel.map((size, axis) => (axis < kept ? size : 1))];
  return { ...denseLayout(weights.dtype, shape, order), buffer: copy.buffer };
}

/** [N, products, ...]. On a GPU each pixel starts a whole vector, so that its products are not stored one by one. */
export function temporaryForProducts(program: ProgramBuilder, shape: readonly Extent[]): View {
  const pitch = program.engine.capabilities.schedule === 'vector' ? shape[1] : pitchOf(shape[1], 'f32');
  return { ...program.temporary('f32', shape.with(1, pitch), channelsLast(shape.length)), shape };
}

/** `lower` writes sums with few channels. A costly `value` of them gets a pass of its own, in which all lanes work. */
export function withOwnEpilogue(
  program: ProgramBuilder,
  dst: View,
  value: Expression,
  lower: (dst: View, value: Expression) => void,
): void {
  const isChannelsLast = dst.shape[1] === 1 || dst.strides[1] === 1;
  if (program.engine.capabilities.schedule !== 'vector' || (isChannelsLast && costOf([value]) <= CHEAP_EPILOGUE)) {
    lower(dst, value);
    return;
  }
  const { shape } = dst;
  const sums = program.temporary('f32', shape, channelsLast(shape.length));
  lower(sums, RESULT);
  const stores = [storeAt(dst, value, shape, identityIndices(shape.length), read(sums, shape))];
  program.add({ family: 'map', axes: axesOf(shape), stores });
}

/** `spread` is what `planFewOutputs` gave. The factors are floats, without attributes. */
export function lowerFewOutputs(
  program: ProgramBuilder,
  spread: number,
  { src, weights, window, dst, value }: Convolution,
): void {
  const rank = dst.shape.length;
  const isSpread = (axis: number): boolean => axis >= window.kernel.length - spread;
  const part = (takesSpread: boolean): Window => {
    const own = <Size>(sizes: readonly Size[], neutral: Size): Size[] =>
      sizes.map((size, axis) => (isSpread(axis) === takesSpread ? size : neutral));
    const { kernel, strides, dilations, padding, paddingEnd } = window;
    const steps = { kernel: own(kernel, 1), strides: own(strides, 1), dilations: own(dilations, 1) };
    return { ...steps, padding: own(padding, 0), paddingEnd: own(paddingEnd, 0) };
  };
  const wide = withTapsAsOutputs(program, weights, spread);
  const sizes = dst.shape.map((size, axis) =>
    axis === 1 ? wide.shape[1] : isSpread(axis - 2) ? src.shape[axis] : size,
  );
  const products = temporaryForProducts(program, sizes);
  lowerConvolution(program, { src, weights: wide, window: part(false), dst: products, value: RESULT });

  const summing = part(true);
  const space = [...dst.shape, ...summing.kernel];
  const own = identityIndices(space.length);
  const { strides } = denseLayout('f32', [...summing.kernel, dst.shape[1]]);
  const channel = compose({ offset: 0, coefficients: strides }, [...own.slice(rank), own[1]], space.length);
  const access = locate(products, space, [own[0], channel, ...windowIndices(summing, space.length, 2, rank)]);
  const axes = axesOf(space, [...space.keys()].slice(rank));
  withOwnEpilogue(program, dst, value, (target, stored) => {
    const sum = reduce('sum', load(access), access.bounds);
    program.add({ family: 'reduce', axes, stores: [storeAt(target, stored, space, own.slice(0, rank), sum)] });
  });
}

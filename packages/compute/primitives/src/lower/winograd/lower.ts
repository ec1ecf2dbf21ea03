// A 3x3 convolution by Winograd's method: transform tiles of the input, multiply them by the transformed weights
// in one batch of matrix products, and transform back. It needs up to four times fewer multiplications.
import type { Engine, MemoryDescriptor, Shape } from '@tsdnn/core';
import { locate } from '../../problem/access.js';
import { type Expression, load, RESULT } from '../../problem/expression.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { identityIndices, type Linear, linear } from '../../problem/linear.js';
import type { View } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { withChannelsLast } from '../convolution.js';
import { axesOf, storeAt } from '../elementwise.js';
import { lowerMatmul, matmulWeightsLayout } from '../matmul.js';
import { unblock } from '../reorder.js';
import type { Window } from '../window.js';
import type { WinogradPlan } from './plan.js';
import {
  TAPS,
  transformFilter,
  transformInput,
  transformOutput,
  transformSquare,
  type WinogradTile,
} from './transforms.js';

/** Planes that are a power of two apart would compete for the same cache sets. */
const PLANE_GAP = 16;

function sideOf(tile: WinogradTile): number {
  return tile + TAPS - 1;
}

/** For weights of shape [1, O, I, 3, 3]: a packed [I, O] matrix for each point of a transformed tile. */
export function winogradWeightsLayout(
  engine: Engine,
  tile: WinogradTile,
  [, outputs, inputs]: Shape,
): MemoryDescriptor {
  return matmulWeightsLayout(engine, [sideOf(tile) ** 2, inputs, outputs]);
}

/** `weights` has no blocks, and `transformed` has the layout above. */
export function lowerWinogradWeights(
  program: ProgramBuilder,
  tile: WinogradTile,
  weights: View,
  transformed: View,
): void {
  const { physical, coordinates } = unblock(transformed);
  const space = physical.shape.with(0, 1);
  const fixed = (value: number): Linear => linear(space.length, {}, value);
  const values = transformSquare(transformFilter, tile, TAPS, (row, column) =>
    load(locate(weights, space, [fixed(0), coordinates[2], coordinates[1], fixed(row), fixed(column)])),
  );
  const own = identityIndices(space.length);
  const stores = values.map((value, point) => ({ value, target: locate(physical, space, own.with(0, fixed(point))) }));
  program.add({ family: 'map', axes: axesOf(space), stores });
}

/** Some of the tiles: how many images, rows and columns of them, and the first along each. */
interface Region {
  readonly counts: readonly number[];
  readonly starts: readonly Extent[];
}

/** As `lowerConvolution`, for a problem that `planWinograd` took, with weights from `lowerWinogradWeights`. */
export function lowerWinograd(
  program: ProgramBuilder,
  { tile, block }: WinogradPlan,
  given: View,
  weights: View,
  window: Window,
  dst: View,
  value: Expression = RESULT,
): void {
  const src = withChannelsLast(program, given);
  const [batch, outputs, ...sizes] = dst.shape.map(extent.concrete);
  const all = [batch, ...sizes.map((size) => Math.ceil(size / tile))];

  const lowerRegion = (region: Region): void => {
    const tiles = planes(program, tile, region, extent.concrete(src.shape[1]));
    const products = planes(program, tile, region, outputs);
    addInputTransform(program, tile, region, src, window, tiles);
    lowerMatmul(program, tiles, weights, products);
    addOutputTransform(program, tile, region, products, dst, value);
  };
  if (!block) {
    lowerRegion({ counts: all, starts: [0, 0, 0] });
    return;
  }
  const counts = [1, ...block];
  program.addPipeline(
    all.map((total, axis) => Math.ceil(total / counts[axis])),
    (position) => lowerRegion({ counts, starts: position.map((at, axis) => extent.multiply(at, counts[axis])) }),
  );
}

/** A [point, tile, channel] temporary. */
function planes(program: ProgramBuilder, tile: WinogradTile, { counts }: Region, channels: number): View {
  const [points, tiles] = [sideOf(tile) ** 2, extent.concrete(extent.product(counts))];
  const storage = program.temporary('f32', [points, tiles * channels + PLANE_GAP]);
  return { ...storage, shape: [points, tiles, channels], strides: [storage.strides[0], channels, 1] };
}

/** The transforms' space is [image, row, column, channel], in tiles. These index one point of the planes in it. */
function planeIndices({ counts: [, rows, columns] }: Region, point: number): Linear[] {
  return [linear(4, {}, point), linear(4, { 0: rows * columns, 1: columns, 2: 1 }), linear(4, { 3: 1 })];
}

/** These index an [N, C, H, W] tensor, at `shifts` from each tile's corner. */
function pixelIndices(tile: WinogradTile, { starts }: Region, shifts: readonly Extent[]): Linear[] {
  const pixels = shifts.map((shift, axis) =>
    linear(4, { [1 + axis]: tile }, extent.add(extent.multiply(starts[1 + axis], tile), shift)),
  );
  return [linear(4, { 0: 1 }, starts[0]), linear(4, { 3: 1 }), ...pixels];
}

function addInputTransform(
  program: ProgramBuilder,
  tile: WinogradTile,
  region: Region,
  src: View,
  { padding }: Window,
  tiles: View,
): void {
  const space = [...region.counts, src.shape[1]];
  const values = transformSquare(transformInput, tile, sideOf(tile), (...steps) => {
    const shifts = steps.map((step, axis) => extent.subtract(step, padding[axis]));
    return load(locate(src, space, pixelIndices(tile, region, shifts)));
  });
  const stores = values.map((value, point) => ({ value, target: locate(tiles, space, planeIndices(region, point)) }));
  program.add({ family: 'map', axes: axesOf(space), stores });
}

function addOutputTransform(
  program: ProgramBuilder,
  tile: WinogradTile,
  region: Region,
  products: View,
  dst: View,
  value: Expression,
): void {
  const space = [...region.counts, dst.shape[1]];
  const side = sideOf(tile);
  const results = transformSquare(transformOutput, tile, side, (row, column) =>
    load(locate(products, space, planeIndices(region, row * side + column))),
  );
  const stores = results.map((result, at) =>
    storeAt(dst, value, space, pixelIndices(tile, region, [Math.floor(at / tile), at % tile]), result),
  );
  program.add({ family: 'map', axes: axesOf(space), stores });
}

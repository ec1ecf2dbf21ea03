// The weights of Winograd's method: a packed [I, O] matrix for each point of a transformed tile.
import type { Engine, MemoryDescriptor, Shape } from '@tsdnn/core';
import { locate } from '../../problem/access.js';
import { apply, convert, type Expression, load, loadFloat, position, unpacked } from '../../problem/expression.js';
import type { Extent } from '../../problem/extent.js';
import * as extent from '../../problem/extent.js';
import { type Linear, linear } from '../../problem/linear.js';
import { type View, viewOf } from '../../problem/view.js';
import type { ProgramBuilder } from '../../program/program-builder.js';
import { convolutionWeightsLayout } from '../convolution.js';
import { axesOf } from '../elementwise.js';
import { matmulWeightsLayout } from '../matmul.js';
import { copyIn, unblock, withoutBlocks } from '../reorder.js';
import { isByte, packingOf, wordsOf } from '../weights.js';
import { BYTE_TRANSFORMS, bytePair } from './bytes.js';
import { floatTransforms, transformSquare, type WinogradTile } from './transforms.js';

/** In elements. Planes that are a power of two apart would compete for the same cache sets. */
export const PLANE_GAP = 16;

const [OUTPUTS, INPUTS] = [1, 2];

/** The space of the transform. A word of the weights has two halves, and any other element one. */
const [PANEL, STEP, HALF, LANE, RANK] = [0, 1, 2, 3, 4];

/** For weights of shape [1, O, I, taps, taps]. */
export function winogradWeightsLayout(
  engine: Engine,
  tile: WinogradTile,
  [, outputs, inputs, taps]: Shape,
): MemoryDescriptor {
  return matmulWeightsLayout(engine, [(tile + taps - 1) ** 2, inputs, outputs]);
}

/** Whether the weights lie in the engine's panels, in words or not. */
function isPacked(program: ProgramBuilder, weights: View): boolean {
  const [panel, ...others] = weights.blocks;
  const inWords = wordsOf(weights, INPUTS)?.blocks.length === 1 && program.engine.capabilities.schedule === 'vector';
  const isPanel = panel?.axis === OUTPUTS && panel.size === program.schedule.panelWidth;
  return isPanel && (others.length === 0 ? !isByte(weights.dtype) : inWords);
}

/** `weights`, or a copy, in a layout that `lowerWinogradWeights` reads in whole vectors. */
export function transformableWeights(program: ProgramBuilder, weights: View): View {
  const { dtype, blocks, strides, shape } = weights;
  if (isPacked(program, weights) || (blocks.length === 0 && strides[OUTPUTS] === 1 && !isByte(dtype))) return weights;
  if (program.engine.capabilities.schedule !== 'vector') return withoutBlocks(program, weights);
  const packing = packingOf(program.engine, dtype, dtype);
  const layout = convolutionWeightsLayout(program.engine, shape.map(extent.concrete), packing);
  return copyIn(program, weights, layout);
}

/** A temporary with the transform of `count` output channels, from the panel `firstPanel` on. */
export function transformedWeights(
  program: ProgramBuilder,
  tile: WinogradTile,
  weights: View,
  count: Extent = weights.shape[OUTPUTS],
  firstPanel: Extent = 0,
): View {
  const [, , inputs, taps] = weights.shape.map(extent.concrete);
  const [dtype, depth] = isByte(weights.dtype) ? (['s32', inputs / 2] as const) : (['f32', inputs] as const);
  const layout = winogradWeightsLayout(program.engine, tile, [1, extent.concrete(count), depth, taps]);
  const plane = layout.strides[0] + Math.max(PLANE_GAP, program.schedule.panelWidth);
  const { buffer } = program.temporary(dtype, [layout.shape[0], plane]);
  const transformed = { ...viewOf(buffer, layout), dtype, strides: layout.strides.with(0, plane) };
  lowerWinogradWeights(program, tile, weights, transformed, firstPanel);
  return transformed;
}

/** `weights` are floats without blocks, or from `transformableWeights`. `transformed` has the layout above. */
export function lowerWinogradWeights(
  program: ProgramBuilder,
  tile: WinogradTile,
  weights: View,
  transformed: View,
  firstPanel: Extent = 0,
): void {
  const { dtype } = weights;
  const taps = extent.concrete(weights.shape[3]);
  const words = weights.blocks.length > 1 ? wordsOf(weights, INPUTS) : undefined;
  const source = unblock(words ?? weights).physical;
  const target = unblock(transformed).physical;
  const [halves, width] = [words ? 2 : 1, transformed.blocks[0]?.size ?? 1];
  const space = [target.shape[2], source.shape[INPUTS], halves, width];
  const along = (axis: number, offset: Extent = 0): Linear => linear(RANK, { [axis]: 1 }, offset);
  const fixed = (value: number): Linear => linear(RANK, {}, value);
  const lanesIn = (view: View): Linear[] => (view.blocks.length > 0 ? [along(LANE)] : []);

  const output =
    weights.blocks.length > 0
      ? along(PANEL, firstPanel)
      : linear(RANK, { [PANEL]: width, [LANE]: 1 }, extent.multiply(firstPanel, width));
  const half = convert(position(along(HALF)), 's32');
  const tapAt = (row: number, column: number): Expression => {
    const access = locate(source, space, [
      fixed(0),
      output,
      along(STEP),
      fixed(row),
      fixed(column),
      ...lanesIn(weights),
    ]);
    if (!words) return loadFloat(access);
    const word = load(access);
    if (!isByte(dtype)) return unpacked(word, half, dtype);
    return bytePair(apply('select', [apply('eq', [half, 0]), word, apply('shift', [word], -16)]), dtype);
  };
  const values = transformSquare((isByte(dtype) ? BYTE_TRANSFORMS : floatTransforms(tile, taps)).filter, taps, tapAt);
  const place = [linear(RANK, { [STEP]: halves, [HALF]: 1 }), along(PANEL), ...lanesIn(transformed)];
  const stores = values.map((value, point) => ({ value, target: locate(target, space, [fixed(point), ...place]) }));
  program.add({ family: 'map', axes: axesOf(space), stores });
}

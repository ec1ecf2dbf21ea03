// Decides whether a convolution is faster by Winograd's method, with which tile, and in which blocks.
import type { Capabilities, DataType, VectorCapabilities } from '@tsdnn/core';
import { lanesOf } from '../../families/vector/grid.js';
import type { Extent } from '../../problem/extent.js';
import { partSizes } from '../blocks.js';
import { FEW_CHANNELS } from '../convolution.js';
import { dotProductOf } from '../weights.js';
import type { Window } from '../window.js';
import { BYTE_TAPS, BYTE_TILE, MOST_BYTE_CHANNELS } from './bytes.js';
import { directCycles, type Geometry, winogradCycles } from './cost.js';
import { EVALUATIONS, type WinogradTile } from './transforms.js';

/** It takes more memory and a longer kernel, so it must promise a gain. */
const LARGEST_TIME_RATIO = 0.95;

/** The relative L2 error of an f32 sum of random terms is about this, times the root of their number. */
const ERROR_OF_SUM = 2e-8;
/** The transforms' own rounding counts as so many more terms. */
const TERMS_OF_TRANSFORMS = 14;
const LARGEST_ERROR = 8.5e-6;

/** A sum in runs errs like one of a run's terms and a term for each run. Shorter runs cost more than a tile saves. */
const RUN_LENGTHS = [64, 32];

/** In a model, larger tiles make weights that are read from memory larger, and kernels slower to generate. */
const LARGEST_PREPARED_SIDE = 6;

const KERNEL_SIZES = [3, 5];
const FLOAT_TYPES: readonly DataType[] = ['f32', 'bf16', 'f16'];

/** Larger blocks fit no cache, and more rows gain a product nothing. */
const MOST_BLOCK_TILES = 128;
const MOST_BLOCK_VECTORS = 4;

/** With neither kind of block, each stage is a kernel over everything. */
export interface WinogradPlan {
  readonly tile: WinogradTile;
  /** The tiles in a block of a pipeline that transforms its own part of the input. */
  readonly block?: readonly [images: number, rows: number, columns: number];
  /** The output channels, in whole panels, in a block of a pipeline that transforms its own part of the weights. */
  readonly outputs?: number;
  /** Whether each thread transforms for itself what all blocks need, so that nothing passes between cores. */
  readonly isPrivate?: boolean;
  /** If the tile rounds too badly for one long sum: the channels that are summed by themselves. */
  readonly runLength?: number;
}

export interface WinogradRequest {
  /** Of the source and the weights. Default: f32. */
  readonly dtypes?: readonly [src: DataType, weights: DataType];
  /** Whether every plan transforms the weights in each run. Otherwise only one with `outputs` does. */
  readonly transformsWeights?: boolean;
  /** Whether to give a plan even where the direct method is better. */
  readonly isDemanded?: boolean;
}

/** `weights` is [G, O/G, I/G, ...kernel] and `dst` [N, O, ...]. Gives nothing where the method does not apply or pay. */
export function planWinograd(
  capabilities: Capabilities,
  weights: readonly Extent[],
  window: Window,
  dst: readonly Extent[],
  { dtypes = ['f32', 'f32'], transformsWeights = false, isDemanded = false }: WinogradRequest = {},
): WinogradPlan | undefined {
  const [taps] = window.kernel;
  const isDenseSquare =
    window.kernel.length === 2 &&
    window.kernel.every((size, axis) => size === taps && window.strides[axis] === 1 && window.dilations[axis] === 1);
  const isFixed = [...weights, ...dst].every((size) => typeof size === 'number' && size > 0);
  if (!isDenseSquare || !KERNEL_SIZES.includes(taps) || !isFixed || weights[0] !== 1) return undefined;
  if (capabilities.schedule !== 'vector') {
    return isDemanded && dtypes.every((dtype) => dtype === 'f32') ? { tile: 2 } : undefined;
  }
  const [batch, outputs, height, width] = dst as number[];
  // Few channels leave the transforms more to do than the products save.
  if (!isDemanded && Math.min(outputs, weights[2] as number) <= FEW_CHANNELS) return undefined;
  const product = dotProductOf(capabilities, ...dtypes);
  const geometry = { batch, height, width, inputs: weights[2] as number, outputs, taps, product, transformsWeights };

  let best: WinogradPlan | undefined;
  let leastCycles = isDemanded ? Infinity : LARGEST_TIME_RATIO * directCycles(capabilities, geometry);
  for (const method of usableMethods(geometry, dtypes)) {
    for (const plan of plansWith(method, geometry, capabilities)) {
      const cycles = winogradCycles(capabilities, geometry, plan);
      if (cycles < leastCycles) [best, leastCycles] = [plan, cycles];
    }
  }
  return best;
}

function usableMethods(geometry: Geometry, dtypes: readonly DataType[]): WinogradPlan[] {
  const { inputs, outputs, taps, product, transformsWeights } = geometry;
  if (product === 'bytes') {
    const fits = taps === BYTE_TAPS && dtypes[1] === 's8' && inputs % 2 === 0 && inputs <= MOST_BYTE_CHANNELS;
    return fits && outputs > 1 ? [{ tile: BYTE_TILE }] : [];
  }
  if (!dtypes.every((dtype) => FLOAT_TYPES.includes(dtype))) return [];
  return [...EVALUATIONS].flatMap(([side, { growth }]) => {
    if (side <= taps || (!transformsWeights && side > LARGEST_PREPARED_SIDE)) return [];
    const tile = side - taps + 1;
    const isExactEnough = (terms: number): boolean =>
      growth * ERROR_OF_SUM * Math.sqrt(terms + TERMS_OF_TRANSFORMS) <= LARGEST_ERROR;
    if (isExactEnough(inputs)) return [{ tile }];
    const runLength = RUN_LENGTHS.find((length) => isExactEnough(length + inputs / length));
    return runLength ? [{ tile, runLength }] : [];
  });
}

/** A block grows along the columns, then the rows, then the images, so that its pixels lie together. */
function plansWith(method: WinogradPlan, geometry: Geometry, capabilities: VectorCapabilities): WinogradPlan[] {
  const [rows, columns] = [geometry.height, geometry.width].map((size) => Math.ceil(size / method.tile));
  const byTiles = [
    ...partSizes(columns, MOST_BLOCK_TILES).map((count) => [1, 1, count] as const),
    ...partSizes(rows, MOST_BLOCK_TILES / columns).map((count) => [1, count, columns] as const),
    ...partSizes(geometry.batch, MOST_BLOCK_TILES / (rows * columns)).map((count) => [count, rows, columns] as const),
  ].map((block) => ({ ...method, block }));
  const lanes = lanesOf(capabilities);
  const widths = Array.from({ length: MOST_BLOCK_VECTORS }, (_, at) => (at + 1) * lanes);
  const byOutputs = widths.filter((outputs) => outputs < geometry.outputs).map((outputs) => ({ ...method, outputs }));
  const transforming = geometry.transformsWeights ? [...byTiles, ...byOutputs] : byOutputs;
  const privately = capabilities.computeUnits > 1 ? transforming.map((plan) => ({ ...plan, isPrivate: true })) : [];
  return [method, ...byTiles, ...byOutputs, ...privately];
}

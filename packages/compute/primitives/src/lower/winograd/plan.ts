// Decides whether a convolution is faster by Winograd's method, with which tile, and in which blocks.
import type { Capabilities, VectorCapabilities } from '@tsdnn/core';
import type { Extent } from '../../problem/extent.js';
import type { Window } from '../window.js';
import { TAPS, type WinogradTile, winogradTiles } from './transforms.js';

/** It rounds worse and its weights are larger, so it must promise a clear gain. */
const LARGEST_TIME_RATIO = 0.85;

/** For one core. A model's weights come from main memory; transformed tiles that miss level 2 come from nearer. */
const MULTIPLY_ADDS_PER_CYCLE = 2;
const WEIGHT_BYTES_PER_CYCLE = 5;
const SHARED_CACHE_BYTES_PER_CYCLE = 16;
const TRANSFORM_CYCLES_PER_VECTOR = 4;

/** Prefetching overlaps arithmetic with fetching, all but this part of the shorter. */
const UNHIDDEN_PART = 0.3;

/** A register tile with fewer rows waits for its operands. */
const FULL_SPEED_ROWS = 6;

/** What a thread's share of the last-level cache can be relied on to hold, in level 2 caches. */
const SHARED_CACHE_RATIO = 4;

const FLOAT_BYTES = Float32Array.BYTES_PER_ELEMENT;

export interface WinogradPlan {
  readonly tile: WinogradTile;
  /** The rows and columns of tiles in a block of a pipeline. Without it, each stage is a kernel over all tiles. */
  readonly block?: readonly [rows: number, columns: number];
}

interface Geometry {
  readonly batch: number;
  readonly height: number;
  readonly width: number;
  readonly inputs: number;
  readonly outputs: number;
}

/**
 * `weights` is [G, O/G, I/G, ...kernel] and `dst` [N, O, ...]. Gives nothing where the method does not apply, nor,
 * unless it `isDemanded`, where the direct one is better.
 */
export function planWinograd(
  capabilities: Capabilities,
  weights: readonly Extent[],
  window: Window,
  dst: readonly Extent[],
  isDemanded = false,
): WinogradPlan | undefined {
  const isPlain3x3 =
    window.kernel.length === 2 &&
    window.kernel.every((size, axis) => size === TAPS && window.strides[axis] === 1 && window.dilations[axis] === 1);
  const isFixed = [...weights, ...dst].every((size) => typeof size === 'number' && size > 0);
  if (!isPlain3x3 || !isFixed || weights[0] !== 1) return undefined;
  if (capabilities.schedule !== 'vector') return isDemanded ? { tile: winogradTiles[0] } : undefined;
  const [batch, outputs, height, width] = dst as number[];
  const geometry = { batch, height, width, inputs: weights[2] as number, outputs };

  let best: WinogradPlan | undefined;
  let leastCycles = isDemanded ? Infinity : LARGEST_TIME_RATIO * directCycles(capabilities, geometry);
  for (const tile of winogradTiles) {
    const blocks = partSizes(Math.ceil(height / tile)).flatMap((rows) =>
      partSizes(Math.ceil(width / tile)).map((columns) => [rows, columns] as const),
    );
    for (const block of [undefined, ...blocks]) {
      const cycles = winogradCycles(capabilities, geometry, { tile, block });
      if (cycles < leastCycles) [best, leastCycles] = [{ tile, block }, cycles];
    }
  }
  return best;
}

/** Blocks are at most this many tiles a side: larger ones fit no cache. */
const LARGEST_BLOCK_SIDE = 32;

/** The sizes that come from cutting `total` into nearly equal parts. */
function partSizes(total: number): number[] {
  const limits = Array.from({ length: Math.min(total, LARGEST_BLOCK_SIDE) }, (_, at) => at + 1);
  return [...new Set(limits.map((limit) => Math.ceil(total / Math.ceil(total / limit))))];
}

function overlapped(first: number, second: number): number {
  return Math.max(first, second) + UNHIDDEN_PART * Math.min(first, second);
}

function vectorsOf(channels: number, { vectorBytes }: VectorCapabilities): number {
  return Math.ceil((channels * FLOAT_BYTES) / vectorBytes);
}

/** The cycles of all threads together. */
function directCycles(capabilities: VectorCapabilities, { batch, height, width, inputs, outputs }: Geometry): number {
  // Taps that fall in the padding are skipped.
  const terms = batch * Math.max(1, TAPS * height - 2) * Math.max(1, TAPS * width - 2) * inputs;
  const weightBytes = TAPS * TAPS * inputs * outputs * FLOAT_BYTES;
  const arithmetic = (terms * vectorsOf(outputs, capabilities)) / MULTIPLY_ADDS_PER_CYCLE;
  return overlapped(arithmetic, weightBytes / WEIGHT_BYTES_PER_CYCLE);
}

function winogradCycles(capabilities: VectorCapabilities, geometry: Geometry, { tile, block }: WinogradPlan): number {
  const { computeUnits: threads, level2Bytes, localMemoryBytes } = capabilities;
  const { batch, inputs, outputs } = geometry;
  const [rows, columns] = [geometry.height, geometry.width].map((size) => Math.ceil(size / tile));
  const tiles = block ? block[0] * block[1] : batch * rows * columns;
  const blocks = block ? batch * Math.ceil(rows / block[0]) * Math.ceil(columns / block[1]) : 1;
  const points = (tile + TAPS - 1) ** 2;
  const vectors = points * tiles * (vectorsOf(inputs, capabilities) + vectorsOf(outputs, capabilities));
  const tileBytes = vectors * capabilities.vectorBytes;
  const weightBytes = points * inputs * outputs * FLOAT_BYTES;
  if (block && tileBytes > localMemoryBytes / 2) return Infinity;

  const products = points * Math.max(tiles, FULL_SPEED_ROWS) * inputs * vectorsOf(outputs, capabilities);
  const arithmetic = products / MULTIPLY_ADDS_PER_CYCLE;
  const fetching = (bytes: number, footprint: number): number =>
    bytes /
    (footprint <= level2Bytes * SHARED_CACHE_RATIO * threads ? SHARED_CACHE_BYTES_PER_CYCLE : WEIGHT_BYTES_PER_CYCLE);
  const first = overlapped(arithmetic, weightBytes / WEIGHT_BYTES_PER_CYCLE);
  const transforms = vectors * TRANSFORM_CYCLES_PER_VECTOR;
  if (!block) return first + transforms + fetching(2 * tileBytes, tileBytes);

  // Every thread reads all the weights, once for each of its blocks.
  const missed = Math.max(0, 1 - level2Bytes / 2 / tileBytes);
  const later = overlapped(arithmetic, fetching(weightBytes, weightBytes));
  const rounds = Math.ceil(blocks / threads);
  return threads * (first + (rounds - 1) * later + rounds * (transforms + missed * fetching(2 * tileBytes, tileBytes)));
}

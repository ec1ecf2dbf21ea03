// The time of a convolution on a CPU, directly and by Winograd's method, in cycles of all threads together.
import type { VectorCapabilities } from '@tsdnn/core';
import { WORD_BYTES } from '../../families/products.js';
import { MULTIPLY_ADDS_PER_CYCLE } from '../../families/vector/contract-tile.js';
import { CACHE_LINE_BYTES } from '../../families/vector/traffic.js';
import type { WinogradPlan } from './plan.js';

export interface Geometry {
  readonly batch: number;
  readonly height: number;
  readonly width: number;
  readonly inputs: number;
  readonly outputs: number;
  readonly taps: number;
  /** The dot product that the direct method would use. */
  readonly product: 'bytes' | 'bfloats' | undefined;
  readonly transformsWeights: boolean;
}

/**
 * For one core. A model's weights come from main memory; what only misses level 2 comes from nearer, and
 * counts with the part that the processor does not hide.
 */
const MEMORY_BYTES_PER_CYCLE = 5;
const SHARED_CACHE_BYTES_PER_CYCLE = 80;

/** For each vector of a transformed tile or filter, and for storing each vector of sums. */
const TRANSFORM_CYCLES = 3.2;
const SUM_CYCLES = 1.2;

/** What a vector of a transform costs more, for each time as many points as these beyond them, since it spills. */
const LARGEST_LIGHT_POINTS = 64;
const SPILL_CYCLES = 4;

/** Prefetching overlaps arithmetic with fetching, all but this part of the shorter. */
const UNHIDDEN_PART = 0.3;

/** A register tile with fewer rows waits for its operands, and so does one that is a single vector wide. */
const FULL_SPEED_ROWS = 6;
const NARROW_SLOWDOWN = 1.1;

/** What a thread's share of the last-level cache can be relied on to hold, in level 2 caches. */
const SHARED_CACHE_RATIO = 8;

/**
 * For each vector that one kernel leaves to the next, and for one that all threads then read. Between the cores of one
 * die it is next to nothing, and between dies five times this.
 */
const HANDOVER_CYCLES = 3;
const BROADCAST_CYCLES = 8;

/** For a line of the result that two threads write. */
const SHARED_LINE_CYCLES = 60;

const LAUNCH_CYCLES = 2000;

/** The terms in one word of a factor. */
const DIRECT_TERMS = { bytes: 4, bfloats: 2, floats: 1 } as const;
const TRANSFORMED_TERMS = { bytes: 2, bfloats: 1, floats: 1 } as const;

function overlapped(first: number, second: number): number {
  return Math.max(first, second) + UNHIDDEN_PART * Math.min(first, second);
}

function vectorsOf(words: number, { vectorBytes }: VectorCapabilities): number {
  return Math.ceil((words * WORD_BYTES) / vectorBytes);
}

function productCycles(rows: number, depth: number, vectors: number): number {
  const steps = (depth / MULTIPLY_ADDS_PER_CYCLE) * (vectors === 1 ? NARROW_SLOWDOWN : 1);
  return rows * vectors * SUM_CYCLES + Math.max(rows, FULL_SPEED_ROWS) * vectors * steps;
}

/** To move `bytes` between level 2 and where a working set of `footprint` lies. */
function fetchCycles({ level2Bytes, computeUnits }: VectorCapabilities, bytes: number, footprint: number): number {
  if (footprint > level2Bytes * SHARED_CACHE_RATIO * computeUnits) return bytes / MEMORY_BYTES_PER_CYCLE;
  const missed = Math.min(1, Math.max(0, footprint / level2Bytes - 1 / 2));
  return (missed * bytes) / SHARED_CACHE_BYTES_PER_CYCLE;
}

export function directCycles(capabilities: VectorCapabilities, geometry: Geometry): number {
  const { batch, height, width, inputs, outputs, taps, product = 'floats', transformsWeights } = geometry;
  // Taps that fall in the padding are skipped.
  const skipped = (taps ** 2 - 1) / 4;
  const [down, across] = [height, width].map((size) => Math.max(1, taps - skipped / size));
  const words = Math.ceil(inputs / DIRECT_TERMS[product]);
  const arithmetic = productCycles(batch * height * width, down * across * words, vectorsOf(outputs, capabilities));
  const weightBytes = taps ** 2 * words * outputs * WORD_BYTES;
  return overlapped(arithmetic, fetchCycles(capabilities, weightBytes, transformsWeights ? weightBytes : Infinity));
}

export function winogradCycles(capabilities: VectorCapabilities, geometry: Geometry, plan: WinogradPlan): number {
  const { computeUnits: threads, level2Bytes, localMemoryBytes, vectorBytes } = capabilities;
  const { batch, inputs, taps, product = 'floats', transformsWeights } = geometry;
  const { tile, block, outputs = geometry.outputs } = plan;
  const counts = [batch, Math.ceil(geometry.height / tile), Math.ceil(geometry.width / tile)];
  const tiles = (block ?? counts).reduce((all, count) => all * count);
  const points = (tile + taps - 1) ** 2;
  const depth = inputs / TRANSFORMED_TERMS[product];
  const columns = vectorsOf(outputs, capabilities);
  // In vectors, of one block.
  const [sources, filters, sums] = [tiles * vectorsOf(depth, capabilities), depth * columns, tiles * columns].map(
    (vectors) => points * vectors,
  );
  const fetching = (vectors: number, footprint: number): number =>
    fetchCycles(capabilities, vectors * vectorBytes, footprint * vectorBytes);
  const spilling = Math.max(0, points / LARGEST_LIGHT_POINTS - 1) * SPILL_CYCLES;
  // A store that misses the cache waits for its line, as does the load that later takes it.
  const transforming = (vectors: number, footprint: number): number =>
    vectors * (TRANSFORM_CYCLES + spilling) + fetching(vectors, footprint);
  const runs = Math.ceil(depth / (plan.runLength ?? depth));
  const arithmetic = points * runs * productCycles(tiles, depth / runs, columns);
  const launch = threads * LAUNCH_CYCLES;
  const inTurns = (blocks: number): number => threads * Math.ceil(blocks / threads);
  // What all blocks need.
  const common = (vectors: number): number =>
    plan.isPrivate
      ? threads * transforming(vectors, vectors)
      : launch + transforming(vectors, vectors / threads) + vectors * BROADCAST_CYCLES;
  // The products keep some partial sums in local memory too.
  const fits = (own: number, needed: number): boolean =>
    (own + (plan.isPrivate ? needed : 0)) * vectorBytes <= localMemoryBytes - level2Bytes / 2;

  if (plan.outputs) {
    const own = filters + sums;
    if (!fits(own, sources)) return Infinity;
    const multiplying = overlapped(arithmetic, fetching(own + sources, own + sources));
    const blocks = inTurns(Math.ceil(geometry.outputs / outputs));
    const reading = transformsWeights ? 0 : fetching(taps ** 2 * depth * columns, Infinity);
    const shareBytes = ((blocks / threads) * outputs * WORD_BYTES) / DIRECT_TERMS[product];
    const pixels = threads > 1 && shareBytes % CACHE_LINE_BYTES !== 0 ? batch * geometry.height * geometry.width : 0;
    return pixels * SHARED_LINE_CYCLES + common(sources) + blocks * (multiplying + reading + transforming(own, own));
  }
  const preparing = transformsWeights ? common(filters) : 0;
  const firstFetch = transformsWeights ? filters : Infinity;
  const own = sources + sums;
  if (!block) {
    const multiplying = overlapped(arithmetic, fetching(filters, firstFetch) + fetching(own, own));
    return (
      preparing +
      2 * launch +
      own * HANDOVER_CYCLES +
      multiplying +
      transforming(own, own + (transformsWeights ? filters : 0))
    );
  }
  if (!fits(own, filters)) return Infinity;
  // Every thread reads all the weights, once for each of its blocks.
  const blocks = inTurns(counts.reduce((all, count, axis) => all * Math.ceil(count / block[axis]), 1));
  const [first, later] = [firstFetch, filters + own].map((footprint) =>
    overlapped(arithmetic, fetching(filters, footprint) + fetching(own, own)),
  );
  return preparing + threads * first + (blocks - threads) * later + blocks * transforming(own, own + filters / 4);
}

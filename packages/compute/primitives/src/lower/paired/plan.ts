// The cost model of products in pairs: where they pay, and which rows a thread keeps to itself.
import type { Capabilities, VectorCapabilities } from '@tsdnn/core';
import { lanesOf } from '../../families/vector/grid.js';
import * as extent from '../../problem/extent.js';
import { axesWith, type ContractProblem } from '../../problem/problem.js';
import { chooseBlock } from '../blocks.js';
import { isConcrete } from '../contraction/operands.js';
import type { BalancedSizes } from './weights.js';

/** For a vector of multiply-adds: by themselves, and in pairs. */
const PLAIN_CYCLES = 0.5;
const PAIRED_CYCLES = 0.36;

/** What balancing costs a row: by itself, for each vector of its steps, and for each vector of its results. */
const ROW_CYCLES = 30;
const STEPS_CYCLES = 5;
const RESULTS_CYCLES = 0.75;

/** Pairs take longer to compile and to pack, so they must save this share of the time, and this many cycles. */
const LEAST_SAVED_SHARE = 0.08;
const LEAST_SAVED_CYCLES = 25_000;

/** With fewer, the weights' way from memory sets the pace. */
const FEWEST_ROWS = 24;

/** Each block of a pipeline reads all the weights, which fewer rows would not hide. */
const FEWEST_BLOCK_ROWS = 48;

/** Of the level 2 cache, for a block's rows: where all the weights stay there too, and where they pass through. */
const SHARE_BESIDE_WEIGHTS = 1 / 16;
const SHARE_BESIDE_PANELS = 3 / 8;

/** Typical sizes of one product of matrices. Its steps are `depth` for each of the `taps`. */
export interface ProductSizes extends Record<'rows' | 'depth' | 'taps' | 'columns', number> {
  /** Of the terms, those that a plain product does not skip as padding. */
  readonly usefulShare: number;
}

export function takesPairs(capabilities: Capabilities): capabilities is VectorCapabilities {
  return capabilities.schedule === 'vector' && capabilities.separateAdders === true;
}

export function suitsPairs(
  capabilities: Capabilities,
  { rows, depth, taps, columns, usefulShare }: ProductSizes,
): boolean {
  if (!takesPairs(capabilities) || rows < FEWEST_ROWS) return false;
  const [stepVectors, vectors] = [depth, columns].map((size) => Math.ceil(size / lanesOf(capabilities)));
  const plain = depth * taps * vectors * usefulShare * PLAIN_CYCLES;
  const balancing = ROW_CYCLES + taps * stepVectors * STEPS_CYCLES + vectors * RESULTS_CYCLES;
  const saved = plain - depth * taps * vectors * PAIRED_CYCLES - balancing;
  return saved >= plain * LEAST_SAVED_SHARE && saved * rows >= LEAST_SAVED_CYCLES;
}

/** The block of a pipeline along the batch and the rows, if there are enough for each thread to have its own. */
export function chooseRows(
  problem: ContractProblem,
  { computeUnits, level2Bytes, localMemoryBytes }: VectorCapabilities,
  [, panels, steps, lanes]: BalancedSizes<number>,
): number[] | undefined {
  const sizes = axesWith(problem, 'kept', 'row').map((axis) => problem.axes[axis].size);
  if (!isConcrete(sizes)) return undefined;
  const rowBytes = steps * Float32Array.BYTES_PER_ELEMENT;
  const weightsStay = panels * lanes * rowBytes <= level2Bytes / 2;
  const fitting = (level2Bytes * (weightsStay ? SHARE_BESIDE_WEIGHTS : SHARE_BESIDE_PANELS)) / rowBytes;
  const share = Math.ceil(extent.typical(extent.product(sizes)) / computeUnits);
  const wanted = Math.min(share, Math.max(2 * FEWEST_BLOCK_ROWS, fitting));
  if (wanted < FEWEST_BLOCK_ROWS || wanted * rowBytes > localMemoryBytes / 2) return undefined;
  return chooseBlock(sizes as number[], wanted, computeUnits);
}

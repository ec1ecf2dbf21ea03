// The cost model of products in pairs.
import type { Capabilities, VectorCapabilities } from '@tsdnn/core';
import { lanesOf } from '../../families/vector/grid.js';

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

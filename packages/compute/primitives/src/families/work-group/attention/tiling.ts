// How a group's threads and local memory are laid over a block of attention.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import { type Attention, sizeAlong } from '../../../problem/attention.js';
import type { Extent } from '../../../problem/extent.js';
import * as extent from '../../../problem/extent.js';
import { axesWith, sizeOf } from '../../../problem/problem.js';
import { WIDEST_LANES, WORD_BYTES } from '../device.js';

/** The threads that share some rows. It is also the length of a staged run of a sum. */
export const SHARERS = 16;

/** Each thread holds a square of scores: a vector of rows for each of as many keys. */
export const KEYS_PER_STEP: number = SHARERS * WIDEST_LANES;

const ROW_CHOICES = [64, 32, 16];

/** A thread's sums are two vectors of columns at most. Wider values take more groups. */
const MOST_COLUMNS = 2 * KEYS_PER_STEP;

/** Up to this many keys, one launch is quicker than three even if it leaves the device partly idle. */
const FEW_KEYS = 512;

export interface AttentionTiling {
  readonly rows: number;
  readonly columns: number;
  readonly threads: number;
  /** The words from one line of rows to the next in local memory. The extra vector spreads them over the banks. */
  readonly rowPitch: number;
  readonly keyPitch: number;
  /** The words that hold a run of queries and keys, and later one of values. */
  readonly stagedWords: number;
  /** How many groups there are for the batch, the rows and the columns. */
  readonly grid: readonly Extent[];
}

/** The most rows a group that still give every compute unit one. */
export function chooseTiling(attention: Attention, capabilities: WorkGroupCapabilities): AttentionTiling | undefined {
  const [batch, allRows] = (['kept', 'row'] as const).map((role) => sizeOf(attention, axesWith(attention, role)));
  const width = sizeAlong(attention, 'column');
  const columns = [SHARERS, 2 * SHARERS, KEYS_PER_STEP].find((size) => size >= extent.typical(width)) ?? MOST_COLUMNS;
  const tilings = ROW_CHOICES.map((rows): AttentionTiling => {
    const [rowPitch, keyPitch] = [rows + WIDEST_LANES, KEYS_PER_STEP + WIDEST_LANES];
    const stagedWords = SHARERS * Math.max(rowPitch + keyPitch, columns);
    const grid = [batch, extent.ceilDivide(allRows, rows), extent.ceilDivide(width, columns)];
    return { rows, columns, threads: (rows / WIDEST_LANES) * SHARERS, rowPitch, keyPitch, stagedWords, grid };
  }).filter(
    ({ threads, rowPitch, stagedWords }) =>
      threads <= capabilities.maxGroupSize &&
      (stagedWords + (KEYS_PER_STEP + SHARERS) * rowPitch) * WORD_BYTES <= capabilities.localMemoryBytes,
  );
  const fills = ({ rows, grid }: AttentionTiling): boolean =>
    rows < 2 * extent.typical(allRows) && extent.typical(extent.product(grid)) >= capabilities.computeUnits;
  return tilings.find(fills) ?? tilings.at(-1);
}

/**
 * With few rows, as in decoding one token, separate kernels are better: they split the keys over the device, and
 * their scores take little memory.
 */
export function suitsPlainKernel(attention: Attention, capabilities: WorkGroupCapabilities): boolean {
  const tiling = chooseTiling(attention, capabilities);
  if (!tiling) return false;
  const rows = extent.typical(sizeOf(attention, axesWith(attention, 'row')));
  const isBusy = 2 * extent.typical(extent.product(tiling.grid)) >= capabilities.computeUnits;
  return 2 * rows >= tiling.rows && (isBusy || extent.typical(sizeAlong(attention, 'key')) <= FEW_KEYS);
}

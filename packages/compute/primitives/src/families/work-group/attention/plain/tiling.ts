// How a group's threads and local memory are laid over a block of attention.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import { OPTIONAL_FEATURES, WORD_BYTES } from '@tsdnn/kernel/lean';
import { type Attention, sizeAlong } from '../../../../problem/attention.js';
import type { Extent } from '../../../../problem/extent.js';
import * as extent from '../../../../problem/extent.js';
import { axesWith, sizeOf } from '../../../../problem/problem.js';
import { WIDEST_LANES } from '../../device.js';
import { arrangeRows, cutRows, type RowPlan } from '../row-block.js';

/** The threads that share some rows. It is also the length of a staged run of a sum. */
export const SHARERS = 16;

/** Each thread holds a vector of rows for each of four keys. */
export const KEYS_PER_STEP: number = SHARERS * WIDEST_LANES;

/** The rows of a group and of a thread. */
const CHOICES = [
  { rows: 64, lanes: 8 },
  { rows: 64, lanes: 4 },
  { rows: 32, lanes: 4 },
  { rows: 16, lanes: 4 },
];

/** A thread's sums are two vectors of columns at most. Wider values take more groups. */
const MOST_COLUMNS = 2 * KEYS_PER_STEP;

/** Up to this many keys, one launch is quicker than three even if it leaves the device partly idle. */
const FEW_KEYS = 512;

export interface AttentionTiling extends RowPlan {
  /** A thread's rows, which are the lanes of its vectors. */
  readonly lanes: number;
  readonly columns: number;
  readonly threads: number;
  /** Whether the threads that share rows can swap their values. If not, they meet in local memory. */
  readonly swaps: boolean;
  /** The words from one line of rows to the next in local memory. The extra vector spreads them over the banks. */
  readonly rowPitch: number;
  readonly keyPitch: number;
  /** The words that hold a run of queries and keys, and later one of values. */
  readonly stagedWords: number;
  /** How many groups there are for the rows and the columns. */
  readonly grid: readonly Extent[];
}

/** The most rows a group that still give every compute unit enough groups. */
export function chooseTiling(attention: Attention, capabilities: WorkGroupCapabilities): AttentionTiling | undefined {
  const { features, compactKernels, computeUnits, swappingThreads = 1 } = capabilities;
  const arranged = arrangeRows(attention);
  // A function of the softmax may give a hidden key a weight.
  const arrangement = attention.weight ? { ...arranged, scores: { ...arranged.scores, limits: [] } } : arranged;
  const allRows = extent.typical(sizeOf(attention, arrangement.rowAxes));
  const width = sizeAlong(attention, 'column');
  const columns = [SHARERS, 2 * SHARERS, KEYS_PER_STEP].find((size) => size >= extent.typical(width)) ?? MOST_COLUMNS;
  const swaps = swappingThreads >= SHARERS;
  const hasWideVectors = features.includes(OPTIONAL_FEATURES.wideVectors) && !compactKernels;
  const tilings = CHOICES.filter(({ lanes }) => lanes === WIDEST_LANES || hasWideVectors)
    .map(({ rows, lanes }): AttentionTiling => {
      const plan = cutRows(attention, arrangement, rows, KEYS_PER_STEP);
      const [rowPitch, keyPitch] = [rows + WIDEST_LANES, KEYS_PER_STEP + WIDEST_LANES];
      const stagedWords = SHARERS * Math.max(rowPitch + keyPitch, columns);
      const grid = [plan.blocks, extent.ceilDivide(width, columns)];
      return {
        ...plan,
        lanes,
        columns,
        threads: (rows / lanes) * SHARERS,
        swaps,
        rowPitch,
        keyPitch,
        stagedWords,
        grid,
      };
    })
    .filter(
      ({ threads, rowPitch, stagedWords }) =>
        threads <= capabilities.maxGroupSize &&
        (stagedWords + (KEYS_PER_STEP + (swaps ? 0 : SHARERS)) * rowPitch) * WORD_BYTES <=
          capabilities.localMemoryBytes,
    );
  // A group with wider vectors has fewer threads.
  const fills = ({ rows, lanes, grid }: AttentionTiling): boolean =>
    rows < 2 * allRows && extent.typical(extent.product(grid)) >= (computeUnits * lanes) / WIDEST_LANES;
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

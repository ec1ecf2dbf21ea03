// The shapes that a contraction's tiles can have without a matrix unit.
import type { WorkGroupCapabilities } from '@tsdnn/core';
import { WORD_BYTES } from '@tsdnn/kernel/lean';
import { WIDEST_LANES } from '../../device.js';
import type { Factor } from '../factors.js';
import { stagedWords } from './stage.js';

/** Every field is a power of two. */
export interface Tiling {
  /** The sums of a group. */
  readonly height: number;
  readonly width: number;
  /** The terms that are staged in one step. */
  readonly depth: number;
  /** The sums of a thread. */
  readonly threadHeight: number;
  readonly threadWidth: number;
  /** Sets of threads that each have all the group's sums, and take an equal part of each step's terms. */
  readonly slices: number;
}

const SIDES = [8, 16, 32, 64, 128, 256];
const THREAD_TILES = [
  [4, 4],
  [8, 4],
  [8, 8],
];
const GROUP_SIZES = [64, 128, 256];
const SLICE_DEPTHS = [8, 16, 32];

/** The products that one step may write out, which bounds the time that compiling takes. */
const STEP_PRODUCTS = 1024;
const COMPACT_STEP_PRODUCTS = 128;

/** The elements that a thread can hold on their way to local memory. */
const STAGED_ELEMENTS = 32;

/** With more sums in a group's registers, a unit often has room for only one group, and idles at its barriers. */
const GROUP_SUMS = 8192;

/** With fewer threads in a slice, those that run in step would read different terms from the same banks. */
const SMALLEST_SLICE = 16;

export function threadsOf({ height, width, threadHeight, threadWidth, slices }: Tiling): number {
  return (height / threadHeight) * (width / threadWidth) * slices;
}

/** The staged tiles and the sums of the slices use the same words in turn. */
export function localWords(tiling: Tiling, factors: readonly Factor[]): number {
  const { height, width, depth, slices } = tiling;
  const staged = stagedWords(factors[0], height, depth) + stagedWords(factors[1], width, depth);
  return Math.max(staged, slices > 1 ? slices * height * width : 0);
}

function* allTilings(): Generator<Tiling> {
  for (const [height, width] of SIDES.flatMap((first) => SIDES.map((second) => [first, second]))) {
    for (const [threadHeight, threadWidth] of THREAD_TILES) {
      const sliceThreads = (height / threadHeight) * (width / threadWidth);
      if (sliceThreads < SMALLEST_SLICE || height < 2 * threadHeight) continue;
      for (const threads of GROUP_SIZES.filter((size) => size >= sliceThreads)) {
        const slices = threads / sliceThreads;
        if (slices * height * width > GROUP_SUMS) continue;
        for (const terms of SLICE_DEPTHS) {
          const depth = terms * slices;
          if (terms * threadHeight * threadWidth > STEP_PRODUCTS) continue;
          if ((height + width) * depth > STAGED_ELEMENTS * threads) continue;
          yield { height, width, depth, threadHeight, threadWidth, slices };
        }
      }
    }
  }
}

const TILINGS = [...allTilings()];

/** Those in which a thread has the fewest products, and stages at most one vector of each factor. */
const COMPACT_TILINGS = TILINGS.filter(
  (tiling) =>
    tiling.slices === 1 &&
    tiling.depth * tiling.threadHeight * tiling.threadWidth === COMPACT_STEP_PRODUCTS &&
    Math.max(tiling.height, tiling.width) * tiling.depth <= WIDEST_LANES * threadsOf(tiling),
);

/** The tilings that the device has room for. */
export function tilingsFor(factors: readonly Factor[], capabilities: WorkGroupCapabilities): Tiling[] {
  return (capabilities.compactKernels ? COMPACT_TILINGS : TILINGS).filter(
    (tiling) =>
      threadsOf(tiling) <= capabilities.maxGroupSize &&
      localWords(tiling, factors) * WORD_BYTES <= capabilities.localMemoryBytes,
  );
}
